import fc from 'fast-check';
import { expect, it } from 'vitest';
import { plainCredit } from '../../src/algorithms/credit/assign.ts';
import { silentShare } from '../../src/algorithms/credit/diagnostics.ts';
import { totalLine } from '../../src/algorithms/credit/explain.ts';
import { algorithmNamed, ALGORITHMS } from '../../src/algorithms/registry.ts';
import { sum } from '../../src/core/arrays.ts';
import { anyGroup, ruleOf } from '../support/credit.ts';

const anySettings = fc.record({
  gamma: fc.constantFrom(0, 0.9, 1),
  stepWeight: fc.constantFrom(0, 1, 10),
  statsOver: fc.constantFrom('steps', 'trajectories'),
  normalizeByStd: fc.boolean(),
  finishersOnly: fc.boolean(),
  whiten: fc.boolean(),
  setFunction: fc.constantFrom('max', 'softmax', 'concave'),
});

it.each(ALGORITHMS.filter(({ explain }) => explain))(
  'the arithmetic of $name comes to its estimator’s number',
  ({ name, estimator, settings, explain }) => {
    fc.assert(
      fc.property(anyGroup, anySettings, (group, changes) => {
        const params = { ...settings.parse({ name }), ...changes };
        const worked = group.map(({ steps }, i) => steps.map((_, t) => explain(group, params, { i, t })));
        const totals = worked.map((row) => row.map((terms) => sum(terms.map(({ value, weight }) => value * weight))));
        expect(totals).toBeAllClose(plainCredit(ruleOf(estimator, params), group).advantages, 1e-9);
        expect(JSON.stringify(worked)).not.toMatch(/NaN|undefined|Infinity/);
      }),
    );
  },
);

it('works out a good move in a lost episode', () => {
  const episode = (...steps) => ({
    group: '',
    steps: steps.map(([reward, milestone]) => ({ stateKey: '', reward, milestone })),
  });
  const group = [episode([0], [0, 'took']), episode([1, 'took']), episode([0])];
  const params = algorithmNamed('beacon').settings.parse({ name: 'beacon', gamma: 0.5, stepWeight: 2 });
  const workings = algorithmNamed('beacon').explain(group, params, { i: 0, t: 0 });
  expect(workings[1].lines).toEqual([
    'A milestone comes 1 step later.',
    'X = 1 × 0.5^1 = 0.5',
    'The steps with 0 milestones behind them have 0.5, 1, 1, 0.',
    'Their mean is 0.625.',
    '0.5 − 0.625 = −0.125',
  ]);
  expect(totalLine(workings)).toBe('A = (−0.25) + 2 × (−0.125) = −0.5');
  expect(silentShare(0.18, 2)).toBeAllClose(0.7048, 1e-9);
});
