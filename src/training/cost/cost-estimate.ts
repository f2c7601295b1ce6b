/** Whether a pretrained model fits a device and how fast it will train, from its config.json alone. */
import { algorithmNamed } from '../../algorithms/registry.ts';
import { mean, sum } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { bytesText, duration } from '../../core/format.ts';
import { isRecord } from '../../core/parse.ts';
import type { Watch } from '../../core/progress.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Device } from '../../kernels/device.ts';
import { longestOnGpu } from '../../models/passes.ts';
import { readBaseConfig, type BaseConfig } from '../../models/pretrained/base-config.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import { downloadBytes, memoryBytes, secondsPerToken, type Use } from '../../models/pretrained/cost.ts';
import { keepsF32 } from '../../models/pretrained/frozen.ts';
import { AdapterLayout, adapterShape } from '../../models/pretrained/lora.ts';
import { readOptionalJson, type ModelFiles } from '../../models/pretrained/model-files.ts';
import { PRECISIONS, type Precision, type PrecisionChoice } from '../../models/pretrained/precision.ts';
import { loadPretrained, type Pretrained } from '../../models/pretrained/pretrained.ts';
import { parametersOf } from '../../models/pretrained/tensor-names.ts';
import { listActions } from '../../prompting/free-replies.ts';
import type { Config } from '../config/config.ts';
import { auxiliaryLossesOf } from '../config/roles.ts';
import { heldOutCount } from '../rollout/batches.ts';
import { sampleEpisodes, type SampleTurn } from './sample-episodes.ts';

export const CHARACTERS_PER_TOKEN = 3.5;
/** A template's markers around one turn. */
export const TURN_TOKENS = 9;
const SAMPLE_EPISODES = 8;
const TINY_MODEL_END = '</act>';

interface CostEstimate {
  /** Why it cannot run here, if it cannot. */
  misfit?: string;
  parameters: number;
  downloadBytes: number;
  memoryBytes: number;
  secondsPerIteration: number;
  precision: Precision;
  roundsWeights: boolean;
}

export function trainingUse(config: Config, { shape }: BaseConfig): Use {
  const { pretrained, rollout, evaluation } = config;
  const method = algorithmNamed(config.algorithm.name);
  return {
    furtherCopies: method.kind === 'weights' ? method.furtherCopies : 0,
    context: pretrained.context,
    episodes: Math.max(rollout.tasks * rollout.groupSize, heldOutCount(config) * evaluation.samples),
    trainedParameters: new AdapterLayout(adapterShape(pretrained, shape)).length,
  };
}

/** A run that has begun stores a precision under 16, so its `auto` has come to 16. */
export function precisionOf({ pretrained: { precision } }: Config, hasBegun: boolean): PrecisionChoice {
  return precision === 'auto' && hasBegun ? 16 : precision;
}

/** The most exact that the choice allows and that fits, or else the smallest, with the reason why it does not. */
async function fit(
  device: Device,
  name: string,
  base: BaseConfig,
  use: Use,
  choice: PrecisionChoice,
): Promise<{ precision: Precision; misfit?: string }> {
  for (const precision of choice === 'auto' ? PRECISIONS : [choice]) {
    if (await device.canHold(memoryBytes(device, base, use, precision))) {
      return { precision, misfit: limitPassed(device, name, base, use) };
    }
  }
  const precision = choice === 'auto' ? 4 : choice;
  const bytes = bytesText(memoryBytes(device, base, use, precision));
  const remedies =
    precision > 4 ? 'a smaller model, a shorter context or a lower precision' : 'a smaller model, or a shorter context';
  return {
    precision,
    misfit: `${name} needs about ${bytes} at ${precision} bits, which ${device.description} cannot give. Choose ${remedies}.`,
  };
}

function limitPassed(device: Device, name: string, base: BaseConfig, use: Use): string | undefined {
  const longest = longestOnGpu(base.shape);
  if (!device.fitsOneTensor(use.trainedParameters)) {
    return `An adapter of ${Math.round(use.trainedParameters / 1e6)}M parameters is larger than ${device.description} can hold in one piece. Choose a lower rank, fewer projections, or the device "cpu".`;
  }
  if (device.kind === 'gpu' && Math.min(use.context, base.shape.context) > longest) {
    return `On a GPU, ${name} can read at most ${longest} tokens at once. Choose a shorter context, or the device "cpu".`;
  }
}

/** A tiny model reads its environment's words without a chat template, so under LoRA it would have lost what it learned. */
export async function checkAdaptable(files: ModelFiles): Promise<void> {
  const settings = await readOptionalJson(files, 'tokenizer_config.json');
  if (!isRecord(settings) || settings.eos_token !== TINY_MODEL_END) return;
  throw new InputError(
    `${files.name} is a tiny model from a Gymlet run, which LoRA cannot go on from. ` +
      'Go on with `gymlet train --resume RUN --iterations N`, or import the run in the page’s Runs view.',
  );
}

/** Refuses a model that does not fit, before its weights are downloaded. */
export async function checkFit(
  device: Device,
  files: ModelFiles,
  use: Use,
  choice: PrecisionChoice,
): Promise<Precision> {
  const { precision, misfit } = await fit(device, files.name, await readBaseConfig(files), use, choice);
  if (misfit) throw new InputError(misfit);
  return precision;
}

/** For one sequence at a time, and no training. It says so if `auto` has to round the weights. */
export async function loadForReplies(
  device: Device,
  files: ModelFiles,
  context: number,
  watch: Watch,
  choice: PrecisionChoice = 'auto',
  tokenizer?: ChatTokenizer,
): Promise<Pretrained> {
  const precision = await checkFit(device, files, { context, episodes: 1, trainedParameters: 0 }, choice);
  if (choice === 'auto' && precision < 16) {
    watch.note?.(`To fit, the weights of ${files.name} are rounded to ${precision} bits.`);
  }
  return loadPretrained(device, files, watch, precision, tokenizer);
}

/** A group shares the opening. */
async function episodeTokens(config: Config): Promise<{ opening: number; rest: number }> {
  const { env, rollout, pretrained } = config;
  const tokensIn = (text: string): number => text.length / CHARACTERS_PER_TOKEN;
  const read = ({ text, actions }: SampleTurn): number =>
    TURN_TOKENS + tokensIn(text) + (pretrained.listActions ? tokensIn(listActions(actions)) : 0);
  const written = ({ action }: SampleTurn): number =>
    rollout.actions === 'free' || action === undefined ? rollout.maxReplyTokens : tokensIn(action) / 2;
  const episodes = await sampleEpisodes(config, SAMPLE_EPISODES);
  const briefing = tokensIn(environmentNamed(env.name).briefing(env)) / rollout.tasks;
  return {
    opening: briefing + mean(episodes.map(([first]) => read(first))),
    rest: mean(episodes.map((turns) => sum([...turns.slice(1).map(read), ...turns.map(written)]))),
  };
}

export async function estimateCost(
  device: Device,
  files: ModelFiles,
  config: Config,
  hasBegun = false,
): Promise<CostEstimate> {
  const base = await readBaseConfig(files);
  const use = trainingUse(config, base);
  const { rollout, optimizer, loss } = config;
  const { opening, rest } = await episodeTokens(config);
  const tokens = rollout.tasks * (opening + rollout.groupSize * rest);
  const trainingPasses = 1 + auxiliaryLossesOf(config).length;
  // A training pass goes forward, forward again where activations were not kept, and back.
  const passes = 1 + optimizer.epochs * (2.5 * trainingPasses + Number(loss.kl > 0));
  const { precision, misfit } = await fit(device, files.name, base, use, precisionOf(config, hasBegun));
  return {
    misfit,
    precision,
    parameters: parametersOf(base),
    downloadBytes: downloadBytes(base),
    memoryBytes: memoryBytes(device, base, use, precision),
    secondsPerIteration: tokens * passes * (await secondsPerToken(device, base)),
    roundsWeights: precision === 16 && base.storedInF32 && !keepsF32(base),
  };
}

export function describeCost(name: string, { misfit, parameters, secondsPerIteration, ...rest }: CostEstimate): string {
  if (misfit) return misfit;
  const seconds = Math.max(1, Number(secondsPerIteration.toPrecision(2)));
  return (
    `${name} fits: ${(parameters / 1e6).toFixed(parameters < 1e7 ? 2 : 0)}M parameters in ${bytesText(rest.downloadBytes)} of files, ` +
    `and up to ${bytesText(rest.memoryBytes)} of memory. An iteration takes roughly ${duration(seconds)}.` +
    (rest.precision < 16 ? ` Its frozen weights are rounded to ${rest.precision} bits.` : '') +
    (rest.roundsWeights ? ' Its f32 weights are rounded to f16.' : '')
  );
}
