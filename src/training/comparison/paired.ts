/** Each method against the baseline, seed by seed, in numbers and in words. */
import { range } from '../../core/arrays.ts';
import type { Contender } from './results.ts';
import { areaUnder, MAX_SEEDS_NEEDED, pairedTest, SIGNIFICANCE, type PairedTest } from './statistics.ts';
import { TUNING_SEED } from './tuning.ts';

export interface PairedDifference {
  method: string;
  baseline: string;
  /** In held-out success at the end, and in its mean over the budget. */
  final: PairedTest;
  area: PairedTest;
}

const MEASURES = { final: 'final success', area: 'the area under the curve' } as const;
type Measure = keyof typeof MEASURES;
const FEWEST_SEEDS = 3;
/** A difference that needs more is usually noise, so no button or flag should start them all. */
const MAX_ADDED_SEEDS = 20;

/** The contenders that were trained. */
export const methodsIn = (contenders: readonly Contender[]): Contender[] =>
  contenders.filter(({ runs }) => runs[0].curve);

/** By default the baseline is the first method. A seed counts only where both have it. */
export function pairedDifferences(contenders: readonly Contender[], baselineLabel?: string): PairedDifference[] {
  const methods = methodsIn(contenders);
  const baseline = methods.find(({ label }) => label === baselineLabel) ?? methods[0];
  const others = methods.filter((method) => method !== baseline);
  return others.flatMap(({ label, runs }) => {
    const pairs = runs.flatMap((run) => {
      const base = baseline.runs.find(({ seed }) => seed === run.seed);
      return base ? { run, base } : [];
    });
    if (pairs.length === 0) return [];
    const test = (valueOf: (run: Contender['runs'][number]) => number): PairedTest =>
      pairedTest(
        pairs.map(({ run, base }) => valueOf(run) - valueOf(base)),
        others.length,
      );
    const final = test(({ measures }) => measures.success);
    return { method: label, baseline: baseline.label, final, area: test(({ curve }) => areaUnder(curve!)) };
  });
}

const points = (share: number): string => Math.abs(100 * share).toFixed(1);
const signedPoints = (share: number): string =>
  `${points(share) === '0.0' ? '' : share < 0 ? '−' : '+'}${points(share)}`;
const pText = (p: number): string => (p < 0.001 ? '< 0.001' : p.toPrecision(2));

export function differenceRows(differences: readonly PairedDifference[]): { header: string[]; rows: string[][] } {
  const cells = ({ difference, low, high, p }: PairedTest): string[] =>
    p === undefined
      ? [signedPoints(difference), '–']
      : [`${signedPoints(difference)} (${signedPoints(low!)} to ${signedPoints(high!)})`, pText(p)];
  return {
    header: [`Against ${differences[0].baseline}`, 'Seeds', 'Final success', 'p', 'Area under the curve', 'p'],
    rows: differences.map(({ method, final, area }) => [method, String(final.pairs), ...cells(final), ...cells(area)]),
  };
}

export function differencesCaption({ length }: readonly PairedDifference[]): string {
  const correction = length > 1 ? ` Each measure has Bonferroni’s correction for ${length} comparisons.` : '';
  return `Differences are in points, paired by seed, with 95% intervals and the p of a t-test. The area is the mean held-out success over the budget.${correction}`;
}

function finding(measure: Measure, { difference, low, high, p, pairsNeeded }: PairedTest): string {
  const name = MEASURES[measure];
  if (p! < SIGNIFICANCE) {
    return `In ${name} it is ${difference > 0 ? 'better' : 'worse'}, by ${points(difference)} points.`;
  }
  if (difference === 0) return `In ${name} no difference is shown: the means are equal.`;
  if (low === high) {
    return `In ${name} every seed gives ${signedPoints(difference)} points. Equal differences count as shown from ${pairsNeeded} seeds.`;
  }
  const needed = Number.isFinite(pairsNeeded) ? `about ${pairsNeeded}` : `over ${MAX_SEEDS_NEEDED}`;
  return `In ${name} no difference is shown. A true one of ${signedPoints(difference)} points would take ${needed} seeds.`;
}

export function verdictOf({ method, baseline, final, area }: PairedDifference): string {
  const opening = `${method} against ${baseline}:`;
  if (final.p === undefined) return `${opening} One seed shows nothing. Use at least ${FEWEST_SEEDS}.`;
  return `${opening} ${finding('final', final)} ${finding('area', area)}`;
}

/** Those that would settle the open differences in final success, as far as that is within reach. */
export function seedsToAdd(differences: readonly PairedDifference[], seeds: readonly number[]): number[] {
  const needed = differences.flatMap(({ final: { p, pairsNeeded } }) =>
    p === undefined ? FEWEST_SEEDS : (pairsNeeded ?? []),
  );
  const count = Math.min(MAX_ADDED_SEEDS, Math.max(0, ...needed.filter(Number.isFinite)) - seeds.length);
  const free = range(seeds.length + MAX_ADDED_SEEDS + 1).map((i) => i + 1);
  return free.filter((seed) => seed !== TUNING_SEED && !seeds.includes(seed)).slice(0, Math.max(0, count));
}
