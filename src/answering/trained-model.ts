/** A trained model that answers prompts, from the files of its `model` or `adapter` folder. */
import pLimit from 'p-limit';
import { InputError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { inTrainedForm, PROMPT_VIEWS } from '../envs/prompt-forms.ts';
import type { Device } from '../kernels/device.ts';
import { MAX_TINY_CONTEXT, tinyNetwork } from '../models/architecture.ts';
import { readTinyModel } from '../models/hugging-face.ts';
import { DeviceLearner } from '../models/learner.ts';
import { tokenizerOf } from '../models/piece-tokenizer.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { openInference } from '../models/pretrained/inference.ts';
import type { ModelFiles } from '../models/pretrained/model-files.ts';
import { ADAPTER_CONFIG_FILE, namedBaseOf, readAdapter } from '../models/pretrained/peft.ts';
import { loadPretrained } from '../models/pretrained/pretrained.ts';
import { drawReply, weighChoices } from '../prompting/answers.ts';
import { ChatPrompter } from '../prompting/chat-prompter.ts';
import type { Prompter } from '../prompting/prompter.ts';
import { WordPrompter } from '../prompting/word-prompter.ts';
import { readManifest, type Manifest } from './manifest.ts';

/** A new prompt may be longer than any that the model was trained on. */
const PRETRAINED_CONTEXT = 2048;
const MAX_CHARACTERS = 100_000;

export interface Reply {
  reply: string;
  /** By label, where it chooses. */
  probabilities?: Record<string, number>;
}

export interface Host {
  /** `base` is the model that an adapter needs. The trained model closes the device. */
  openDevice(base?: ModelFiles): Promise<Device>;
  /** A hub's id or a folder. */
  locate(name: string): ModelFiles | Promise<ModelFiles>;
  /** In place of the model that an adapter names. */
  baseModel?: string;
}

interface Parts {
  device: Device;
  learner: DeviceLearner;
  prompter: Prompter;
}

async function openTiny(files: ModelFiles, manifest: Manifest, host: Host): Promise<Parts> {
  const { architecture, vocabulary, weights } = await readTinyModel(files);
  const device = await host.openDevice();
  return {
    device,
    learner: new DeviceLearner(device, tinyNetwork({ ...architecture, context: MAX_TINY_CONTEXT }), weights),
    prompter: new WordPrompter(PROMPT_VIEWS[manifest.form], tokenizerOf(vocabulary), manifest),
  };
}

async function openAdapted(files: ModelFiles, manifest: Manifest, host: Host): Promise<Parts> {
  const baseFiles = await host.locate(host.baseModel ?? (await namedBaseOf(files)));
  const { shape } = await readBaseConfig(baseFiles);
  const adapter = await readAdapter(files, shape);
  const device = await host.openDevice(baseFiles);
  try {
    const base = await loadPretrained(device, baseFiles, {}, manifest.precision === 'auto' ? 16 : manifest.precision);
    const context = Math.min(shape.context, Math.max(manifest.context, PRETRAINED_CONTEXT));
    return {
      device,
      learner: openInference(device, base, context, adapter),
      prompter: new ChatPrompter(base.tokenizer.forAdapter(adapter.shape), manifest.instructions, manifest),
    };
  } catch (error) {
    device.close();
    throw error;
  }
}

export class TrainedModel {
  /** It takes one question at a time. */
  readonly #inTurn = pLimit(1);
  #isClosed = false;

  private constructor(
    private readonly manifest: Manifest,
    private readonly parts: Parts,
  ) {
    parts.device.fuses = manifest.fusedArithmetic;
  }

  /** The files must include a manifest. */
  static async open(files: ModelFiles, host: Host): Promise<TrainedModel> {
    const manifest = (await readManifest(files))!;
    const open = (await files.open(ADAPTER_CONFIG_FILE)) ? openAdapted : openTiny;
    return new TrainedModel(manifest, await open(files, manifest, host));
  }

  /** A choice is greedy. The same text always gets the same reply. An adapter's probabilities take far longer than its reply. */
  ask(text: string, withProbabilities = true): Promise<Reply> {
    return this.#inTurn(() => this.#answer(text, withProbabilities));
  }

  /** After the questions that it has been given. */
  close(): Promise<void> {
    return this.#inTurn(() => {
      if (!this.#isClosed) this.parts.device.close();
      this.#isClosed = true;
    });
  }

  async #answer(text: string, withProbabilities: boolean): Promise<Reply> {
    if (this.#isClosed) throw new InputError('The model is closed. Load it again.');
    if (typeof text !== 'string' || !text.trim()) throw new InputError('There is nothing to answer. Give some text.');
    const { form, preface, choices, temperatures } = this.manifest;
    const { learner, prompter } = this.parts;
    const tooLong = new InputError(
      `The text and its reply need more than the model’s ${learner.context} tokens. Shorten the text.`,
    );
    if (text.length > MAX_CHARACTERS) throw tooLong;
    const seen = { text: preface + inTrainedForm(form, text.trim()), actions: choices };
    const question = prompter.ask(prompter.begin(Infinity), seen);
    const { prompt, reply } = question;
    const chooses = 'choices' in reply;
    const room = chooses ? Math.max(...reply.choices.map(({ length }) => length)) : reply.maxTokens;
    if (prompt.length + room > learner.context) throw tooLong;

    const { action } = await drawReply(
      learner,
      question,
      chooses ? 0 : temperatures.writing,
      new Random('ask', seen.text),
    );
    const weighed = withProbabilities ? await weighChoices(learner, question, temperatures.choosing) : undefined;
    const probabilities = weighed && Object.fromEntries(weighed.map((some) => [some.action, some.probability]));
    return { reply: action.trim(), ...(probabilities && { probabilities }) };
  }
}
