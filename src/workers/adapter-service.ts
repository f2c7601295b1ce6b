/** What the page does with a base model and an adapter: chat with both, save them, and hand them to WebLLM. */
import { standingPromptOf } from '../answering/standing-prompt.ts';
import type { ChatModel } from '../core/chat.ts';
import { InputError } from '../core/errors.ts';
import { bytesText } from '../core/format.ts';
import type { Watch } from '../core/progress.ts';
import { zipFiles, zipOf } from '../core/zip.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { Device } from '../kernels/device.ts';
import { EngineChat } from '../models/chat/engine-chat.ts';
import { chatModelName, type ChatSettings } from '../models/chat/settings.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { downloadBytes } from '../models/pretrained/cost.ts';
import { scoreTokens } from '../models/pretrained/inference.ts';
import { adapterShape, type Adapter } from '../models/pretrained/lora.ts';
import { mergedFiles, MergedModel } from '../models/pretrained/merge.ts';
import { listModels, splitId } from '../models/pretrained/model-cache.ts';
import { missing, readOptional, type ModelFiles } from '../models/pretrained/model-files.ts';
import { adapterFiles, baseOfAdapter, readAdapter, readPeftConfig } from '../models/pretrained/peft.ts';
import type { PrecisionChoice } from '../models/pretrained/precision.ts';
import type { Pretrained } from '../models/pretrained/pretrained.ts';
import { parametersOf } from '../models/pretrained/tensor-names.ts';
import { listWebLlmModels, storeMerged } from '../models/webllm/cache.ts';
import type { PlainRequest } from '../models/webllm/requests.ts';
import { WebLlmChat } from '../models/webllm/webllm-chat.ts';
import { libraryModelOf } from '../models/webllm/weights.ts';
import { loadForReplies } from '../training/cost/cost-estimate.ts';
import { modelDemand } from '../training/devices/demand.ts';
import { ggufOfRun } from '../training/files/model-export.ts';
import { manifestOf } from '../training/files/trained-model.ts';
import type { Platform } from '../training/resources.ts';
import { browserCache } from './browser-cache.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice } from './browser-resources.ts';
import { LoadedModel } from './loaded-model.ts';
import { lastCheckpointOf, type RunHandle } from './run-store/run-reader.ts';
import { askWebLlm, spawnWebLlm } from './webllm-worker.ts';

/** A larger one would need Zip64, which not every system unpacks. */
const MAX_ZIP_BYTES = 4e9;
const MAX_SCORED_TOKENS = 256;

export interface Subject {
  model: string;
  /** A run's, or the name of a PEFT adapter. */
  adapter?: Adapter | string;
  /** That whose adapter it is. */
  run?: RunHandle;
  /** That of the run, if there is one. */
  precision?: PrecisionChoice;
  device: DeviceChoice;
  access: Access;
  settings: ChatSettings;
}

export interface ScoredText {
  pieces: string[];
  /** The log-probabilities of all pieces but the first: under the base model, and with the adapter if there is one. */
  columns: number[][];
}

export type Responder = 'base' | 'adapted' | 'webllm';

type Report = Watch['report'];

/** A run's adapter needs the very commit of the model that it was trained on. */
const baseFiles = ({ model, adapter }: Subject, platform: Platform): ModelFiles =>
  platform.locate(model, typeof adapter === 'object');

async function adapterOf(subject: Subject, platform: Platform): Promise<Adapter> {
  const { model, adapter } = subject;
  const { shape } = await readBaseConfig(baseFiles(subject, platform));
  if (typeof adapter === 'string') return readAdapter(platform.locate(adapter), shape);
  if (!adapter) throw new InputError('There is no adapter. Train one with the preset smollm-lora, or load one.');
  if (JSON.stringify(adapterShape(adapter.shape, shape)) === JSON.stringify(adapter.shape)) return adapter;
  throw new InputError(`The run's adapter does not fit ${model}. Name the model that it was trained on.`);
}

async function checkZipSize(files: ModelFiles, bytesPerWeight: number, command: string): Promise<void> {
  const bytes = bytesPerWeight * parametersOf(await readBaseConfig(files));
  if (bytes <= MAX_ZIP_BYTES) return;
  throw new InputError(
    `Merged, it is ${bytesText(bytes)}, and the page saves at most 4 GB. Save the adapter or the run, and use \`${command}\`.`,
  );
}

/** It does one thing at a time. */
export class AdapterService {
  readonly #base = new LoadedModel<{ device: Device; base: Pretrained }>();
  #webLlm?: ChatModel;
  #work = new AbortController();

  /** Undefined if the model is here already, or on a server. WebLLM's list does not give every size. */
  async downloadFor(
    chosen: Pick<ChatSettings, 'provider' | 'model'>,
    access: Access,
  ): Promise<{ model: string; bytes?: number } | undefined> {
    const name = chatModelName(chosen);
    if (chosen.provider === 'openai' || access.folders.has(name)) return;
    const model = splitId(name).repository;
    const stored = await (chosen.provider === 'webllm' ? listWebLlmModels() : listModels(browserCache));
    if (stored.some(({ id, whole }) => whole && id === model)) return;
    if (chosen.provider === 'engine') {
      return { model, bytes: downloadBytes(await readBaseConfig(browserPlatform(access).locate(name))) };
    }
    const catalogue = await askWebLlm((engine) => engine.catalogue());
    return { model, bytes: catalogue.find(({ id }) => id === model)?.downloadBytes };
  }

  /** The model that a PEFT adapter names. */
  async baseOf(adapter: string, access: Access): Promise<string | undefined> {
    const files = browserPlatform(access).locate(adapter);
    const { base_model_name_or_path: name } = await readPeftConfig(files);
    return name ? baseOfAdapter(name, files) : undefined;
  }

  /** `hear` gets the exact prompt and its number of tokens, and then the reply as it grows. */
  async reply(
    subject: Subject,
    responder: Responder,
    request: PlainRequest,
    report: Report,
    hear: (part: { prompt?: string; tokens?: number; text?: string }) => void,
  ): Promise<string> {
    const platform = this.#begin(subject, report);
    const streamed = { ...request, signal: platform.signal, onText: (text: string) => void hear({ text }) };
    if (responder === 'webllm') return this.#webLlm!.reply(streamed);

    const adapter = responder === 'adapted' ? await adapterOf(subject, platform) : undefined;
    const { device, base } = await this.#load(subject, platform);
    const prompt = base.tokenizer.forAdapter(adapter?.shape).prompt(request.messages);
    hear({ prompt, tokens: base.tokenizer.encode(prompt).length });
    const chat = new EngineChat(device, base, subject.settings.context, adapter);
    return chat.reply(streamed).finally(() => chat.close());
  }

  async score(subject: Subject, text: string, report: Report): Promise<ScoredText> {
    const platform = this.#begin(subject, report);
    const adapters = [undefined, ...(subject.adapter ? [await adapterOf(subject, platform)] : [])];
    const { device, base } = await this.#load(subject, platform);
    const tokens = base.tokenizer.encode(text);
    const most = Math.min(MAX_SCORED_TOKENS, base.config.shape.context);
    if (tokens.length < 2 || tokens.length > most) {
      throw new InputError(`That is ${tokens.length} tokens. Give a text of 2 to ${most}.`);
    }
    const columns = [];
    for (const adapter of adapters) columns.push(await scoreTokens(device, base, tokens, adapter));
    return { pieces: tokens.map((token) => base.tokenizer.decode([token])), columns };
  }

  async zipAdapter(subject: Subject, report: Report): Promise<Blob> {
    return zipOf(adapterFiles(await adapterOf(subject, this.#begin(subject, report)), subject.model));
  }

  async zipMerged(subject: Subject, report: Report): Promise<Blob> {
    const platform = this.#begin(subject, report);
    const files = baseFiles(subject, platform);
    await checkZipSize(files, 4, 'gymlet merge');
    const manifest = subject.run && manifestOf((await lastCheckpointOf(subject.run)).config);
    const merging = { dtype: 'float32', watch: platform, prompt: manifest && standingPromptOf(manifest) } as const;
    return zipFiles(await mergedFiles(files, await adapterOf(subject, platform), merging));
  }

  /** Only for a run's adapter. */
  async zipGguf(subject: Subject, report: Report): Promise<Blob> {
    const platform = this.#begin(subject, report);
    const files = baseFiles(subject, platform);
    await checkZipSize(files, 2, 'gymlet export --to gguf');
    return zipFiles(await ggufOfRun(await lastCheckpointOf(subject.run!), () => files, platform));
  }

  /** Afterwards the responder `webllm` can reply. */
  async startWebLlm(subject: Subject, report: Report): Promise<void> {
    const platform = this.#begin(subject, report);
    const files = baseFiles(subject, platform);
    const id = libraryModelOf(await readBaseConfig(files));
    const library = await askWebLlm((engine) => engine.recordOf(id));
    const merged = await MergedModel.open(files, await adapterOf(subject, platform), platform);
    // Only the weights show a head that is not tied, which no library can run.
    libraryModelOf(merged.config);
    const tokenizer = await readOptional(files, 'tokenizer.json');
    if (!tokenizer) throw missing(files, 'tokenizer.json');
    this.rest();
    this.#webLlm = await WebLlmChat.open(
      spawnWebLlm,
      await storeMerged(merged, tokenizer, library),
      subject.settings,
      platform,
    );
  }

  cancel(): void {
    this.#work.abort();
  }

  /** Gives back the device's memory. WebLLM loads again from its cache when it is next asked. */
  rest(): void {
    this.#base.release();
    this.#webLlm?.close();
  }

  #begin({ access }: Subject, report: Report): Platform {
    this.#work = new AbortController();
    return browserPlatform(access, { report, signal: this.#work.signal });
  }

  #load(subject: Subject, platform: Platform): Promise<{ device: Device; base: Pretrained }> {
    const { model, adapter, precision, device: choice, access, settings } = subject;
    const versions = access.folders.get(model)?.map(({ size, lastModified }) => [size, lastModified]);
    const demand = () => modelDemand(baseFiles(subject, platform), settings.context, precision);
    return this.#base.get(JSON.stringify([model, precision, choice, versions, typeof adapter === 'object']), (use) =>
      withBrowserDevice({ choice, demand }, async (device) => {
        const files = baseFiles(subject, platform);
        return use({ device, base: await loadForReplies(device, files, settings.context, platform, precision) });
      }),
    );
  }
}
