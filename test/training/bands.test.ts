import { describe, expect, it } from 'vitest';
import { curvesSvg, isInterpolated, meanCurves } from '../../src/training/comparison/chart.ts';

const method = (...curves) => [
  { label: 'A', runs: curves.map((points) => ({ curve: points.map(([x, y]) => ({ x, y })) })) },
];
const measuredAt = (xs, ys) => xs.map((x, i) => [x, ys[i]]);

describe('a band', () => {
  it('joins the measured intervals where the seeds cross between them, in a file too', () => {
    const crossing = method(...[0.45, 0.5, 0.55].map((y) => measuredAt([0, 10], [y, 1 - y])));
    const [{ points }] = meanCurves(crossing, 'interval');
    expect(points.map(({ x }) => x)).toEqual([0, 10]);
    expect(points.map(({ low, high }) => high - low)).toBeAllClose([0.2484, 0.2484], 1e-4);
    expect(/<polygon points="([^"]*)"/.exec(curvesSvg(crossing, 'episodes', 'interval'))[1].split(' ')).toHaveLength(4);
    expect(isInterpolated(crossing)).toBe(false);
  });

  it('follows the seed with the fewest evaluations where they differ, and ends on the final results', () => {
    const uneven = method(measuredAt([0, 4, 8, 12], [0, 0.2, 0.4, 0.9]), measuredAt([0, 6, 11], [0, 0.5, 0.7]));
    const [{ points }] = meanCurves(uneven, 'range');
    expect(points.flatMap(({ x, low, high }) => [x, low, high])).toBeAllClose(
      [0, 0, 0, 6, 0.3, 0.5, 12, 0.7, 0.9],
      1e-9,
    );
    expect(isInterpolated(uneven)).toBe(true);
  });
});
