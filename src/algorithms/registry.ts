import { InputError, quote } from '../core/errors.ts';
import { beacon } from './beacon/index.ts';
import type { Estimator } from './credit/estimator.ts';
import {
  dynamicsSection,
  dynamicsWarmStart,
  envrl,
  inverseDynamics,
  statePrediction,
  type DynamicsSettings,
} from './envrl/index.ts';
import { chainOfThought, react, wellWritten } from './fixed-prompts.ts';
import { gigpo } from './gigpo/index.ts';
import { dapo, drgrpo, grpo } from './grpo/index.ts';
import { imitation } from './imitation.ts';
import { langmarl, langmarlGlobal } from './langmarl/index.ts';
import type { AuxiliaryLoss, Method, WeightMethod } from './method.ts';
import { nlac } from './nlac/index.ts';
import { roleWarmStart, roleWordsOf } from './nlac/role-training.ts';
import { PLUGIN_ALGORITHMS } from './plugin.ts';
import { ppo } from './ppo.ts';
import { reflexion } from './reflexion.ts';
import { rft } from './rft.ts';
import { rloo } from './rloo.ts';
import { pessimistic, pg, pgEntropy } from './rosa/baselines.ts';
import { rosa } from './rosa/index.ts';
import { textgrad } from './textgrad.ts';

export const ALGORITHMS: readonly Method[] = [
  beacon,
  gigpo,
  grpo,
  drgrpo,
  dapo,
  rloo,
  ppo,
  rft,
  envrl,
  rosa,
  pg,
  pgEntropy,
  pessimistic,
  nlac,
  imitation,
  langmarl,
  langmarlGlobal,
  textgrad,
  reflexion,
  react,
  chainOfThought,
  wellWritten,
];

/** Any method that trains weights can have these beside its own loss. */
export const AUXILIARY_LOSSES: readonly AuxiliaryLoss<DynamicsSettings>[] = [statePrediction, inverseDynamics];
/** For a tiny model's vocabulary. The config asks for them and not the running method, so compared methods share them. */
export const EXTRA_WORDS = [roleWordsOf];

/** What those two lists add to a config. */
export const AUXILIARY_SECTIONS = { ...dynamicsSection };
export const WARM_START_FIELDS = { ...dynamicsWarmStart, ...roleWarmStart };

/** With those that are offered only beside a plugin. */
export const ALL_ALGORITHMS: readonly Method[] = [...ALGORITHMS, ...PLUGIN_ALGORITHMS];

export function algorithmNamed(name: string, among = ALL_ALGORITHMS): Method {
  const algorithm = among.find((candidate) => candidate.name === name.toLowerCase());
  if (algorithm) return algorithm;
  throw new InputError(
    `There is no algorithm ${quote(name)} here. Use one of: ${among.map((known) => known.name).join(', ')}.`,
  );
}

export const estimatorOf = (method: Method): WeightMethod['estimator'] =>
  method.kind === 'weights' ? method.estimator : undefined;

/** Not one that a plugin supplies. */
export function builtInEstimatorOf(method: Method): Estimator<{ name: string }> | undefined {
  const estimator = estimatorOf(method);
  return estimator && 'part' in estimator ? undefined : estimator;
}

export const needsValueHead = (method: Method): boolean => method.kind === 'weights' && method.needsValueHead === true;
