import { expect, it } from 'vitest';
import { diagnose } from '../../src/algorithms/credit/diagnostics.ts';

/** A step is written as state, action, and `*` for a milestone. */
const episode = (group, score, ...steps) => ({
  group,
  steps: steps.map(([stateKey, action, mark], t) => ({ stateKey, action, milestone: mark, reward: t ? 0 : score })),
});
const BATCH = [episode('g', 1, 'ax', 'bx', 'cx'), episode('g', 0, 'ax*', 'bx', 'cy'), episode('h', 0, 'ax', 'dx')];
const ADVANTAGES = [
  [1, 1, 1],
  [-1, 1e-7, -1],
  [-1, 0],
];

it('counts conflicts only among repeats of a state and action within a group', () => {
  expect(diagnose(BATCH, ADVANTAGES, { floor: 0 })).toEqual({
    zeroAdvantage: 2 / 8,
    contradictoryActions: 2 / 4,
    repeatedSteps: 4,
    sampleUtilisation: 1 / 3,
  });
});

it('has no ratio where nothing repeats', () => {
  expect(diagnose(BATCH.slice(2), ADVANTAGES.slice(2), { floor: 0 }).contradictoryActions).toBeNull();
});

it('counts milestones for a method that reads them, and scores above the floor', () => {
  expect(diagnose(BATCH, ADVANTAGES, { floor: 0, readsMilestones: true }).sampleUtilisation).toBe(2 / 3);
  expect(diagnose(BATCH, ADVANTAGES, { floor: -20 }).sampleUtilisation).toBe(1);
});

it('counts rewards that cancel only for a method that reads each', () => {
  const utilisation = (readsEachReward) =>
    diagnose([{ ...BATCH[2], rewards: [1, -1] }], [[0, 0]], { floor: 0, readsEachReward }).sampleUtilisation;
  expect([utilisation(true), utilisation(false)]).toEqual([1, 0]);
});
