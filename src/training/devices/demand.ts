/** What a run or a model asks of its device. Of a pretrained model, only config.json is read. */
import { mean } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Device } from '../../kernels/device.ts';
import { shapeOf } from '../../models/architecture.ts';
import { chatModelName, chatSettingsFor, type ChatSettings } from '../../models/chat/settings.ts';
import { readBaseConfig, type BaseConfig } from '../../models/pretrained/base-config.ts';
import type { Use } from '../../models/pretrained/cost.ts';
import type { ModelFiles } from '../../models/pretrained/model-files.ts';
import type { PrecisionChoice } from '../../models/pretrained/precision.ts';
import type { Config } from '../config/config.ts';
import { chatRoles, policyKind, type Purpose } from '../config/roles.ts';
import { CHARACTERS_PER_TOKEN, checkFit, trainingUse, TURN_TOKENS } from '../cost/cost-estimate.ts';
import { sampleEpisodes } from '../cost/sample-episodes.ts';
import type { Platform } from '../resources.ts';
import { sizeOf, type Work } from './speed.ts';

export interface Demand {
  work: Work;
  fits(device: Device): Promise<boolean>;
}

type Locator = Pick<Platform, 'locate'>;

const SAMPLE_EPISODES = 4;
/** A chat model's usual call. */
const REPLY = { sequences: 1, steps: 1, read: 256, written: 32, updates: 0, epochs: 0, fuses: false };

/** To a power of two, so that runs which differ little share one answer. */
const roughly = (count: number): number => 2 ** Math.round(Math.log2(Math.max(1, count)));

/** From the episodes of one fixed seed, so that every seed of a run gets the same device. */
async function batchOf(config: Config, purpose: Purpose, tokensIn: (text: string, isAction?: boolean) => number) {
  const { rollout, optimizer } = config;
  const episodes = await sampleEpisodes({ ...config, seed: 0 }, SAMPLE_EPISODES);
  const turns = episodes.flat();
  const written = turns.map(({ action }) =>
    rollout.actions === 'free' || action === undefined ? rollout.maxReplyTokens / 2 : tokensIn(action, true),
  );
  const epochs = purpose === 'train' ? optimizer.epochs : 0;
  return {
    sequences: roughly(rollout.tasks * rollout.groupSize),
    steps: roughly(mean(episodes.map(({ length }) => length))),
    read: roughly(mean(turns.map(({ text }) => tokensIn(text)))),
    written: roughly(mean(written)),
    updates: epochs * optimizer.minibatches,
    epochs,
    fuses: config.fusedArithmetic,
  };
}

export async function tinyWork(config: Config, purpose: Purpose): Promise<Work> {
  const view = environmentNamed(config.env.name).view(config.env);
  const wordsIn = (text: string, isAction?: boolean): number =>
    (isAction ? view.actions([text])[0] : view.observation(text)).split(' ').length;
  const shape = shapeOf({ ...config.model, vocabulary: roughly(view.words.length) });
  return { shape, ...(await batchOf(config, purpose, wordsIn)) };
}

export async function loraWork(config: Config, purpose: Purpose, { shape }: BaseConfig): Promise<Work> {
  const { rank, targets } = config.pretrained;
  const batch = await batchOf(
    config,
    purpose,
    (text, isAction) => text.length / CHARACTERS_PER_TOKEN + (isAction ? 0 : TURN_TOKENS),
  );
  return { shape, lora: { rank, targets }, ...batch };
}

function fitting(files: ModelFiles, use: Use, precision: PrecisionChoice): Demand['fits'] {
  return (device) =>
    checkFit(device, files, use, precision).then(
      () => true,
      (error: unknown) => (error instanceof InputError ? false : Promise.reject(error)),
    );
}

/** Of a pretrained model that only reads and writes. */
export async function modelDemand(
  files: ModelFiles,
  context: number,
  precision: PrecisionChoice = 'auto',
): Promise<Demand> {
  const { shape } = await readBaseConfig(files);
  return {
    work: { shape, lora: { rank: 1, targets: [] }, ...REPLY },
    fits: fitting(files, { context, episodes: 1, trainedParameters: 0 }, precision),
  };
}

/** Undefined for a model on a server or in WebLLM. */
export async function chatDemand(settings: ChatSettings, { locate }: Locator): Promise<Demand | undefined> {
  if (settings.provider === 'engine') return modelDemand(locate(chatModelName(settings)), settings.context);
}

async function demandsOf(config: Config, purpose: Purpose, { locate }: Locator): Promise<Demand[]> {
  const demands: Demand[] = [];
  for (const role of chatRoles(config, purpose)) {
    const demand = await chatDemand(chatSettingsFor(config, role), { locate });
    if (demand) demands.push(demand);
  }
  if (policyKind(config) === 'tiny') demands.push({ work: await tinyWork(config, purpose), fits: async () => true });
  if (policyKind(config) === 'pretrained') {
    const files = locate(config.pretrained.model, purpose === 'play');
    const base = await readBaseConfig(files);
    const use = { ...trainingUse(config, base), ...(purpose === 'play' && { trainedParameters: 0 }) };
    demands.push({
      work: await loraWork(config, purpose, base),
      fits: fitting(files, use, config.pretrained.precision),
    });
  }
  return demands;
}

/** Of runs that share a device: the largest work counts, and every model must fit. Undefined if none runs on the device. */
export async function runsDemand(
  configs: readonly Config[],
  purpose: Purpose,
  platform: Locator,
): Promise<Demand | undefined> {
  const demands: Demand[] = [];
  // A comparison has every config with each of its seeds.
  const distinct = configs.filter(({ seed }) => seed === configs[0].seed);
  for (const config of distinct) demands.push(...(await demandsOf(config, purpose, platform)));
  if (demands.length === 0) return;
  return {
    work: demands.map(({ work }) => work).reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a)),
    async fits(device) {
      for (const { fits } of demands) if (!(await fits(device))) return false;
      return true;
    },
  };
}
