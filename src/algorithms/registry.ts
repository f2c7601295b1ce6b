import { InputError, quote } from '../core/errors.ts';
import { beacon } from './beacon.ts';
import { gigpo } from './gigpo.ts';
import { grpo } from './grpo.ts';
import { imitation } from './imitation.ts';
import type { Algorithm } from './types.ts';

export const ALGORITHMS: readonly Algorithm[] = [beacon, gigpo, grpo, imitation];

export function algorithmNamed(name: string, among = ALGORITHMS): Algorithm {
  const algorithm = among.find((candidate) => candidate.name === name.toLowerCase());
  if (algorithm) return algorithm;
  throw new InputError(
    `There is no algorithm ${quote(name)} here. Use one of: ${among.map((known) => known.name).join(', ')}.`,
  );
}
