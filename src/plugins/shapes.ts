/** Checks the numbers that a plugin returns. Each throws the words for what is wrong. */
import type { Credit } from '../algorithms/credit/estimator.ts';
import type { PerStep, Trajectory } from '../core/episode.ts';
import { quote } from '../core/errors.ts';
import { isRecord } from '../core/parse.ts';

/** Squares of larger sums could overflow an f32. */
const LARGEST = 1e9;
const MAX_TERMS = 16;

export class ShapeFault extends Error {}

function describe(value: unknown): string {
  if (value === undefined || value === null) return 'nothing';
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'string') return /^(NaN|-?Infinity)$/.test(value) ? value : `the text ${quote(value)}`;
  return typeof value === 'object' ? 'an object' : String(value);
}

export function checkedNumber(value: unknown, place: string): number {
  if (typeof value === 'number' && Math.abs(value) <= LARGEST) return value;
  const hint = /NaN|Infinity/.test(describe(value)) ? ' Look for a division by 0, or a missing value.' : '';
  throw new ShapeFault(`returned ${describe(value)} for ${place}. Return a number within ±1e9.${hint}`);
}

/** A number for each step, or else one number, which `spread` turns into that. */
export function checkedRow(
  value: unknown,
  steps: number,
  place: string,
  spread: (whole: number, step: number) => number,
): number[] {
  if (!Array.isArray(value)) return Array.from({ length: steps }, (_, t) => spread(checkedNumber(value, place), t));
  if (value.length === steps) return value.map((number, t) => checkedNumber(number, `step ${t + 1} of ${place}`));
  throw new ShapeFault(
    `returned ${describe(value)} for ${place}, which has ${steps} steps. Return a number for each step, or one for the episode.`,
  );
}

function checkedTerm(value: unknown, group: readonly Trajectory[], suffix: string): PerStep {
  if (!Array.isArray(value) || value.length !== group.length) {
    throw new ShapeFault(
      `returned ${describe(value)} for a group of ${group.length} episodes${suffix}. Return a list with an entry for each episode.`,
    );
  }
  return group.map(({ steps }, i) => checkedRow(value[i], steps.length, `episode ${i + 1}${suffix}`, (whole) => whole));
}

/** What a person should know about weights that no returned term takes. */
export function idleWeightsNote(results: readonly unknown[], weights: unknown): string | undefined {
  if (weights === undefined || results.length === 0) return;
  const terms = results.filter(isRecord).flatMap(Object.keys);
  if (terms.length === 0) {
    return 'termWeights has no effect, since estimator returns a plain list. Return named terms, such as { episode: list }.';
  }
  if (!isRecord(weights)) return 'termWeights has no effect. Return a weight for each term, such as { episode: 1 }.';
  const idle = Object.keys(weights).find((name) => !terms.includes(name));
  return idle && `termWeights names ${quote(idle)}, but estimator returns no such term, so that weight has no effect.`;
}

/** From one list, or an object of named ones. They come back weighted. */
export function checkedTerms(value: unknown, weights: unknown, group: readonly Trajectory[]): Credit['terms'] {
  const named = isRecord(value) ? Object.entries(value) : [];
  if (named.length > MAX_TERMS) throw new ShapeFault(`returned ${named.length} terms. Return at most ${MAX_TERMS}.`);
  if (named.length === 0) return { advantage: checkedTerm(value, group, '') };
  return Object.fromEntries(
    named.map(([name, given]) => {
      const term = checkedTerm(given, group, `, in the term ${quote(name)}`);
      const weight = isRecord(weights) && Object.hasOwn(weights, name) ? weights[name] : 1;
      const factor = checkedNumber(weight, `the weight of the term ${quote(name)}`);
      return [name, term.map((row) => row.map((number) => factor * number))];
    }),
  );
}
