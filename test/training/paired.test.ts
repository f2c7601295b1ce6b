import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { pairedDifferences, seedsToAdd, verdictOf } from '../../src/training/comparison/paired.ts';
import { plainName, reportOf } from '../../src/training/comparison/report.ts';
import { areaUnder, pairedTest } from '../../src/training/comparison/statistics.ts';
import { planTrials, withTunedValue } from '../../src/training/comparison/tuning.ts';
import { minimalConfig } from '../support/runs.ts';

const curveTo = (y) => [
  { iteration: 0, x: 0, y: 0 },
  { iteration: 1, x: 10, y },
];
const method = (label, successes) => ({
  label,
  runs: Object.entries(successes).map(([seed, success]) => ({
    seed: +seed,
    measures: { success },
    curve: curveTo(success),
  })),
});
const BASE = method('base', { 1: 0.2, 2: 0.5, 3: 0.8 });
const STEADY = method('steady', { 3: 0.9, 1: 0.31, 2: 0.59, 4: 0 });
const NOISY = method('noisy', { 1: 0.3, 2: 0.48, 3: 0.9 });

describe('a paired difference', () => {
  it('shows a steady gain that the seeds’ own intervals would hide, from the seeds that both have', () => {
    const [found] = pairedDifferences([{ label: 'warm start', runs: [{ seed: 1, measures: {} }] }, BASE, STEADY]);
    expect([found.final.pairs, found.final.difference, found.area.difference]).toBeAllClose([3, 0.1, 0.05], 1e-9);
    expect(verdictOf(found)).toBe(
      'steady against base: In final success it is better, by 10.0 points. In the area under the curve it is better, by 5.0 points.',
    );
    expect(verdictOf(pairedDifferences([BASE, STEADY], 'steady')[0])).toContain('it is worse, by 10.0');
    expect(seedsToAdd([found], [1, 2, 3])).toEqual([]);
  });

  it('says how many seeds an open one would take', () => {
    const found = pairedDifferences([BASE, NOISY]);
    expect(verdictOf(found[0])).toContain(
      'no difference is shown. A true one of +6.0 points would take about 13 seeds',
    );
    expect(seedsToAdd(found, [1, 2, 5])).toEqual([3, 4, 6, 7, 8, 9, 10, 11, 12, 13]);
    expect(seedsToAdd(pairedDifferences([BASE, method('one', { 1: 1 })]), [1])).toEqual([2, 3]);
  });

  it('is corrected for the number of methods', () => {
    const [alone, among] = [[], [NOISY, method('third', { 1: 0 })]].map(
      (others) => pairedDifferences([BASE, STEADY, ...others])[0].final,
    );
    expect(among.p).toBeAllClose(3 * alone.p, 1e-12);
    expect(among.low).toBeLessThan(alone.low);
  });

  it('is not shown by a few equal differences', () => {
    expect(pairedTest([0.3 - 0.2, 0.1, 0.8 - 0.7])).toMatchObject({ p: 0.25, pairsNeeded: 6 });
    expect(pairedTest([0, 0, 0])).toMatchObject({ p: 1, pairsNeeded: Infinity });
    expect(verdictOf(pairedDifferences([BASE, method('ahead', { 1: 0.3, 2: 0.6, 3: 0.9 })])[0])).toContain(
      'In final success every seed gives +10.0 points. Equal differences count as shown from 6 seeds.',
    );
  });

  it('is shown by chance in about 5% of families', () => {
    const random = new Random('no effect');
    const isFalseAlarm = () =>
      range(3).some(
        () =>
          pairedTest(
            range(5).map(() => random.normal()),
            3,
          ).p < 0.05,
      );
    expect(range(1000).filter(isFalseAlarm).length / 1000).toBeAllClose(0.05, 0.02);
  });

  it('weighs each part of a curve by its share of the budget', () => {
    expect(areaUnder([...curveTo(1), { x: 40, y: 1 }])).toBe(0.875);
  });
});

describe('tuning', () => {
  const runs = [1e-3, 3e-3].map((rate, i) => ({
    label: 'ab'[i],
    config: minimalConfig({ 'optimizer.learningRate': rate }),
  }));
  const path = 'optimizer.learningRate';

  it('gives every method three rates around its own, on another seed, and keeps the best in training', () => {
    const trials = planTrials(runs, { path });
    expect(trials.map(({ config }) => config.optimizer.learningRate)).toEqual([1e-3, 33e-5, 3e-3, 3e-3, 1e-3, 9e-3]);
    expect(new Set(trials.map(({ config }) => config.seed))).toEqual(new Set([1000]));
    const finished = trials.map((trial, i) => ({
      ...trial,
      history: {
        after: { success: Number(i === 0) },
        metrics: [{ success: Number(i === 2) }, { success: Number(i === 1) }],
      },
    }));
    const tuned = runs.map((run) => withTunedValue(run, finished, path).config);
    expect(tuned.map(({ seed, optimizer }) => [seed, optimizer.learningRate])).toEqual([
      [1, 33e-5],
      [1, 3e-3],
    ]);
  });

  it.each([
    [{ path: 'algorithm.lambda' }, /a has no algorithm.lambda/],
    [{ path: 'env.maxSteps', values: [5, 50] }, /cannot be tuned equally/],
    [{ path: 'optimizer.schedule' }, /Say which values/],
    [{ path, values: ['fast'] }, /optimizer.learningRate/],
  ])('refuses %j', (tuning, message) => expect(() => planTrials(runs, tuning)).toThrow(message));
});

describe('a report', () => {
  it('keeps a label as text in LaTeX, Markdown and CSV', () => {
    const label = '=a_b & \\input{x} | <i>';
    const runs = [{ label, config: minimalConfig(), history: { metrics: [] } }];
    const report = reportOf({ runs, contenders: [BASE, { ...NOISY, label }] });
    expect(report['results.tex']).toContain('=a\\_b \\& \\textbackslash{}input\\{x\\} \\textbar{} $<$i$>$ & 3 & +6.0');
    expect(report['results.tex']).toMatch(/^[ -~\n]+$/);
    expect(report['results.md']).toContain('=a_b & \\\\input{x} \\| \\<i> against base');
    expect(report['differences.csv']).toMatch(
      /^method,baseline,difference,low,high,p,.*\n"'=a_b.*",base,0.0[56]\d*,-0\./,
    );
  });

  it('names its files safely', () => {
    expect(['GRPO + my gspo.ts', '../$(x)', '好', 'grpo'].map((text) => plainName(text, ['GRPO']))).toEqual([
      'GRPO+my-gspo',
      'x',
      'own',
      'grpo-2',
    ]);
  });
});
