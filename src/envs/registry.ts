import type { Environment } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { alfworld } from './alfworld/index.ts';

export const ENVIRONMENTS: readonly Environment[] = [alfworld];

export function environmentNamed(name: string): Environment {
  const environment = ENVIRONMENTS.find((candidate) => candidate.name === name.toLowerCase());
  if (environment) return environment;
  const names = ENVIRONMENTS.map((known) => known.name).join(', ');
  throw new InputError(`There is no environment ${quote(name)}. Use one of: ${names}.`);
}
