import fc from 'fast-check';
import { assignCredit } from '../../src/algorithms/credit/assign.ts';
import { algorithmNamed } from '../../src/algorithms/registry.ts';

/** Under rewards of which a failure earns none. */
export const ruleOf = (estimator, params) => ({
  estimator,
  params,
  scoring: { floor: 0, weights: params.weights ?? [1] },
});

export async function advantages(device, name, params, trajectories) {
  const { estimator, settings } = algorithmNamed(name === 'gae' ? 'ppo' : name);
  const parsed = settings.parse({ name: name === 'gae' ? 'ppo' : name, ...params });
  return (await assignCredit(ruleOf(estimator, parsed), trajectories, { device })).advantages;
}

const step = fc.record({
  stateKey: fc.constantFrom('a', 'b', 'c'),
  action: fc.constantFrom('left', 'right'),
  observation: fc.constant('seen'),
  reward: fc.constantFrom(0, 0, 0, 1, -0.5),
  milestone: fc.constantFrom(undefined, undefined, 'found'),
  valid: fc.constantFrom(true, true, true, false),
  value: fc.constantFrom(0, 0.25, 0.7),
});

/** Episodes of one task. */
export const anyGroup = fc.array(
  fc.record({
    group: fc.constant('g'),
    intro: fc.constant('task'),
    steps: fc.array(step, { minLength: 1, maxLength: 6 }),
  }),
  { minLength: 1, maxLength: 5 },
);
