/** A policy as data: a tiny model's weights, a pretrained model's adapter, or for a chat model its instructions. */
import type { Policies } from '../algorithms/instructions/revision.ts';
import { algorithmNamed, ALGORITHMS, needsValueHead } from '../algorithms/registry.ts';
import { InputError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { initialWeights, WeightLayout, type Architecture } from '../models/architecture.ts';
import { FlatLayout } from '../models/model.ts';
import { AdapterLayout, adapterShape, freshAdapter, type AdapterShape } from '../models/pretrained/lora.ts';
import { WordTokenizer } from '../models/tokenizer.ts';
import type { Config } from './config/config.ts';
import { policyKind, warmStartTasksOf } from './config/roles.ts';
import { startingPolicies } from './files/text-policies.ts';
import type { Resources } from './resources.ts';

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

export function untrainedPolicy(config: Config, { base, startingAdapter }: Partial<Resources> = {}): Policy {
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
    case 'tiny': {
      const { words } = environmentNamed(config.env.name).view(config.env);
      const vocabulary = WordTokenizer.over([
        ...words,
        ...warmStartTasksOf(config).flatMap((task) => task.words),
      ]).words;
      return { config, vocabulary, weights: initialWeights(architectureOf({ config, vocabulary }), random) };
    }
  }
}
