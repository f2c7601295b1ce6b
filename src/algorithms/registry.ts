import { InputError, quote } from '../core/errors.ts';
import { beacon } from './beacon/index.ts';
import { envrl } from './envrl/index.ts';
import { gigpo } from './gigpo/index.ts';
import { dapo, drgrpo, grpo } from './grpo/index.ts';
import { imitation } from './imitation.ts';
import { langmarl, langmarlGlobal } from './langmarl/index.ts';
import type { Algorithm } from './method.ts';
import { nlac } from './nlac/index.ts';
import { PLUGIN_ALGORITHMS } from './plugin.ts';
import { ppo } from './ppo.ts';
import { react } from './react.ts';
import { reflexion } from './reflexion.ts';
import { rft } from './rft.ts';
import { rloo } from './rloo.ts';
import { pessimistic, pg, pgEntropy } from './rosa/baselines.ts';
import { rosa } from './rosa/index.ts';

export const ALGORITHMS: readonly Algorithm[] = [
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
  reflexion,
  react,
];

/** With those that are offered only beside a plugin. */
export const ALL_ALGORITHMS: readonly Algorithm[] = [...ALGORITHMS, ...PLUGIN_ALGORITHMS];

export function algorithmNamed(name: string, among = ALL_ALGORITHMS): Algorithm {
  const algorithm = among.find((candidate) => candidate.name === name.toLowerCase());
  if (algorithm) return algorithm;
  throw new InputError(
    `There is no algorithm ${quote(name)} here. Use one of: ${among.map((known) => known.name).join(', ')}.`,
  );
}
