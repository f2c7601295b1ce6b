import { scoringOf, type Scoring } from '../core/env.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config.ts';
import { judgedScoring } from './judges.ts';

/** Of the rewards that a run learns from, which judges or a plugin may have put in place of the environment's. */
export function runScoring({ env, judges, plugin }: Config): Scoring {
  const scoring = judges.criteria.length ? judgedScoring(judges.criteria) : scoringOf(environmentNamed(env.name), env);
  return plugin?.reward ? { ...scoring, weights: [1] } : scoring;
}
