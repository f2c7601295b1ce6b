import { runInThisContext } from 'node:vm';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { plainCredit } from '../../src/algorithms/credit/assign.ts';
import { silentShare } from '../../src/algorithms/credit/diagnostics.ts';
import { writtenOut } from '../../src/algorithms/credit/explain.ts';
import { algorithmNamed, ALGORITHMS } from '../../src/algorithms/registry.ts';
import { range, sum } from '../../src/core/arrays.ts';
import { anyGroup, ruleOf } from '../support/credit.ts';

const EXPLAINED = ALGORITHMS.filter(({ explain }) => explain);

const anySettings = fc.record({
  gamma: fc.constantFrom(0, 0.9, 0.995, 1),
  stepWeight: fc.constantFrom(0, 0.25, 1, 10),
  statsOver: fc.constantFrom('steps', 'trajectories'),
  normalizeByStd: fc.boolean(),
  finishersOnly: fc.boolean(),
  whiten: fc.boolean(),
  setFunction: fc.constantFrom('max', 'softmax', 'concave'),
});

it.each(EXPLAINED)(
  'the arithmetic of $name comes to its estimator’s number',
  ({ name, estimator, settings, explain }) => {
    fc.assert(
      fc.property(anyGroup, anySettings, (group, changes) => {
        const params = { ...settings.parse({ name }), ...changes };
        const worked = group.map(({ steps }, i) =>
          steps.map((_, t) => writtenOut(explain(group, params, { i, t })).workings),
        );
        const totals = worked.map((row) => row.map((terms) => sum(terms.map(({ value, weight }) => value * weight))));
        expect(totals).toBeAllClose(plainCredit(ruleOf(estimator, params), group).advantages, 1e-9);
        expect(JSON.stringify(worked)).not.toMatch(/NaN|undefined|Infinity/);
      }),
    );
  },
);

const NUMBER = /−?\d+(?:\.\d+)?(?:e[−+]\d+)?/g;
const read = (text) => Number(text.replaceAll('−', '-'));

function calculated(formula) {
  const signs = { '−': '-', '×': '*', '÷': '/', '^': '**', '√': 'Math.sqrt' };
  return runInThisContext(formula.replace(/[−×÷^√]/g, (sign) => signs[sign]));
}

/** To the last printed digit, and to three digits at least. */
function expectRoundsTo(found, printed, line) {
  const [mantissa, exponent] = Math.abs(read(printed)).toExponential().split('e');
  const digits = Math.max(3, mantissa.replace('.', '').length);
  const unit = read(printed) === 0 ? 0.001 : 10 ** (Number(exponent) + 1 - digits);
  const floatingPoint = 4 * Number.EPSILON * Math.abs(found);
  expect(Math.abs(found - read(printed)), line).toBeLessThanOrEqual(0.501 * unit + floatingPoint);
}

/** Redoes each line from the printed text alone, and returns how many it could. */
function redo({ workings, total }) {
  let list, average;
  let redone = 0;
  for (const shown of [...workings.flatMap(({ lines }) => lines), total]) {
    const line = shown.whole ?? shown;
    const [formula, result] = line.split(' = ').slice(-2);
    const numbers = line.match(NUMBER);
    if (line.startsWith('These ')) {
      expect(list).toHaveLength(read(numbers[0]));
      expectRoundsTo(sum(list), numbers[1], line);
    } else if (line.startsWith('Their squared')) {
      expectRoundsTo(sum(list.map((value) => (value - average) ** 2)), numbers[0], line);
    } else if (line.includes(' over ') && line.startsWith('This episode')) {
      expect(read(numbers[0]) > read(numbers[1])).toBe(!line.includes('not over'));
    } else if (result && /^[−(√\d]/.test(formula)) {
      expectRoundsTo(calculated(formula), result, line);
      if (line.startsWith('mean')) average = read(result);
    } else {
      list =
        line
          .replace(/^.* (have|makes|scored)/, '')
          .match(NUMBER)
          ?.map(read) ?? list;
      continue;
    }
    redone++;
  }
  return redone;
}

/** Rewards that are large and close, or that have no end of digits. */
const anyAwkwardGroup = fc
  .tuple(anyGroup, fc.constantFrom(0, 0.85, 100, -1e5), fc.constantFrom(1, 0.1, 1e-4, 1 / 3, Math.PI / 1e3))
  .map(([group, offset, scale]) =>
    group.map(({ steps, ...episode }, i) => ({
      ...episode,
      steps: steps.map((step, t) => ({
        ...step,
        value: step.value * scale,
        reward: step.reward * scale + (t === steps.length - 1 ? offset + (i % 3) * scale : 0),
      })),
    })),
  );

it.each(EXPLAINED)('each printed line of $name is true of the printed numbers', ({ name, settings, explain }) => {
  let redone = 0;
  fc.assert(
    fc.property(anyAwkwardGroup, anySettings, fc.nat(), fc.nat(), (group, changes, episode, step) => {
      const i = episode % group.length;
      const params = { ...settings.parse({ name }), ...changes };
      redone += redo(writtenOut(explain(group, params, { i, t: step % group[i].steps.length })));
    }),
    { numRuns: 300 },
  );
  expect(redone).toBeGreaterThanOrEqual(300);
});

const episode = (...steps) => ({
  group: '',
  steps: steps.map(([reward, milestone, valid]) => ({ stateKey: '', reward, milestone, valid })),
});

function explained(name, changes, group) {
  const { settings, explain } = algorithmNamed(name);
  return writtenOut(explain(group, settings.parse({ name, ...changes }), { i: 0, t: 0 }));
}

it('works out a good move in a lost episode', () => {
  const group = [episode([0], [0, 'took']), episode([1, 'took']), episode([0])];
  const { workings, total } = explained('beacon', { gamma: 0.5, stepWeight: 2 }, group);
  expect(workings[0].lines).toContain('The episodes’ lengths are 2, 1, 1.');
  expect(workings[1].lines).toEqual([
    'A milestone comes 1 step later.',
    'X = 1 × 0.5^1 = 0.5',
    'The steps with 0 milestones behind them have 0.5, 1, 1, 0.',
    'These 4 values add up to 2.5.',
    'mean = 2.5 ÷ 4 = 0.625',
    '0.5 − 0.625 = −0.125',
  ]);
  expect(total).toBe('A = (−0.25) + 2 × (−0.125) = −0.5');
  expect(silentShare(0.18, 2)).toBeAllClose(0.7048, 1e-9);
});

it('prints no more digits than close scores need', () => {
  const group = [100.4, 100.2, 99.9].map((reward) => episode([reward]));
  expect(explained('drgrpo', {}, group).workings[0].lines.at(-1)).toBe('100.4 − 100.167 = 0.233');
});

it('has the penalty in the list', () => {
  const { lines } = explained('drgrpo', {}, [episode([0]), episode([0, undefined, false])]).workings[0];
  expect(lines.join('\n')).toMatch(/invalid actions number 0, 1\.[^]*makes 0, −0.01\.[^]*−0.01 ÷ 2 = −0.005/);
});

it('keeps a long list whole behind its tally', () => {
  const group = range(40).map((reward) => episode([reward]));
  const { brief, whole } = explained('rloo', {}, group).workings[0].lines[1];
  expect([brief, whole]).toEqual([expect.stringContaining('28 and 28 more'), range(40).join(', ')]);
});
