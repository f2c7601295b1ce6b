/** Each method's mean curve over its seeds, with a band around it. */
import { range } from '../../core/arrays.ts';
import type { Contender } from './results.ts';
import { estimate, interpolate } from './statistics.ts';

/** A 95% confidence interval of the mean, or from the lowest seed to the highest. */
export type Band = 'interval' | 'range';

interface MeanCurve {
  label: string;
  points: { x: number; mean: number; low: number; high: number }[];
}

const SAMPLES = 50;

export const AXIS_TITLES = { steps: 'Environment steps', episodes: 'Episodes' };

export const compactCount = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;

export function meanCurves(contenders: readonly Contender[], band: Band): MeanCurve[] {
  return contenders
    .filter(({ runs }) => runs[0].curve)
    .map(({ label, runs }) => {
      const end = Math.max(...runs.map(({ curve }) => curve!.at(-1)!.x));
      const points = range(SAMPLES + 1).map((i) => {
        const x = (i * end) / SAMPLES;
        const rates = runs.map(({ curve }) => interpolate(curve!, x));
        const { mean, margin = 0 } = estimate(rates);
        return band === 'range'
          ? { x, mean, low: Math.min(...rates), high: Math.max(...rates) }
          : { x, mean, low: Math.max(0, mean - margin), high: Math.min(1, mean + margin) };
      });
      return { label, points };
    });
}
