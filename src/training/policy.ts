/** A policy as data: a tiny model's weights, a pretrained model's adapter, or for a chat model its instructions. */
import type { Policies } from '../algorithms/instructions/revision.ts';
import { algorithmNamed, ALGORITHMS, needsValueHead, EXTRA_WORDS } from '../algorithms/registry.ts';
import { InputError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { WeightLayout, type Architecture } from '../models/architecture.ts';
import { favourShortReplies, initialWeights, shareStems } from '../models/initial-weights.ts';
import { FlatLayout } from '../models/model.ts';
import { PieceTokenizer } from '../models/piece-tokenizer.ts';
import {
  AdapterLayout,
  adapterShape,
  freshAdapter,
  type Adapter,
  type AdapterShape,
} from '../models/pretrained/lora.ts';
import type { Pretrained } from '../models/pretrained/pretrained.ts';
import { WordTokenizer } from '../models/tokenizer.ts';
import { stageConfigs, type Config } from './config/config.ts';
import { policyKind, warmStepsOf } from './config/roles.ts';
import { startingPolicies } from './files/text-policies.ts';

export interface Policy {
  config: Config;
  /** A tiny model's words. */
  vocabulary: readonly string[];
  adapter?: AdapterShape;
  weights: Float32Array;
  policies?: Policies;
}

type Outline = Omit<Policy, 'weights'>;

const hasValueHead = ({ algorithm }: Config): boolean => needsValueHead(algorithmNamed(algorithm.name));

export function architectureOf({ config, vocabulary }: Outline): Architecture {
  return { ...config.model, vocabulary: vocabulary.length, valueHead: hasValueHead(config) };
}

export const adapterLayoutOf = (config: Config, adapter: AdapterShape): AdapterLayout =>
  new AdapterLayout(adapter, hasValueHead(config));

export function layoutOf(policy: Outline): FlatLayout {
  if (policy.adapter) return adapterLayoutOf(policy.config, policy.adapter);
  return policyKind(policy.config) === 'chat' ? new FlatLayout() : new WeightLayout(architectureOf(policy));
}

/** Those of the config's own tasks first, then any that only its curriculum or its warm start needs. */
export function vocabularyFor(config: Config): readonly string[] {
  const views = stageConfigs(config)
    .toReversed()
    .map(({ env }) => environmentNamed(env.name).view(env));
  const words = views.flatMap((view) => view.words);
  const further = EXTRA_WORDS.flatMap((wordsOf) => wordsOf(config));
  return views[0].inPieces
    ? PieceTokenizer.over([...words, ...further.map((word) => ` ${word}`)]).words
    : WordTokenizer.over([...words, ...further]).words;
}

function untrainedTinyPolicy(config: Config, random: Random): Policy {
  const vocabulary = vocabularyFor(config);
  const architecture = architectureOf({ config, vocabulary });
  const weights = initialWeights(architecture, random);
  shareStems(weights, architecture, vocabulary);
  const view = environmentNamed(config.env.name).view(config.env);
  if (view.inPieces && (view.writes || config.rollout.actions === 'free') && warmStepsOf(config) === 0) {
    favourShortReplies(weights, architecture, new Set(new PieceTokenizer(vocabulary).idsOf(view.words)));
  }
  return { config, vocabulary, weights };
}

export function untrainedPolicy(
  config: Config,
  { base, startingAdapter }: { base?: Pretrained; startingAdapter?: Adapter } = {},
): Policy {
  const random = new Random(config.seed, 'weights');
  if (policyKind(config) !== 'chat' && Object.keys(config.policies).length > 0) {
    const readers = ALGORITHMS.filter(({ kind }) => kind === 'prompts').map(({ name }) => name);
    throw new InputError(
      `${config.algorithm.name} trains weights, and reads no policies. Leave them out, or use one of: ${readers.join(', ')}.`,
    );
  }
  switch (policyKind(config)) {
    case 'chat':
      return { config, vocabulary: [], weights: new Float32Array(), policies: startingPolicies(config) };
    case 'pretrained': {
      const start = startingAdapter ?? freshAdapter(adapterShape(config.pretrained, base!.config.shape), random);
      const weights = new Float32Array(adapterLayoutOf(config, start.shape).length);
      weights.set(start.weights);
      return { config, vocabulary: [], adapter: start.shape, weights };
    }
    case 'tiny':
      return untrainedTinyPolicy(config, random);
  }
}
