import { describe, expect, it } from 'vitest';
import { plainCredit } from '../../src/algorithms/credit/assign.ts';
import { writtenOut } from '../../src/algorithms/credit/explain.ts';
import { algorithmNamed } from '../../src/algorithms/registry.ts';
import { readGroups } from '../../src/training/files/episode-lines.ts';
import { groupToShow } from '../../src/training/inspect/sample-group.ts';
import { runLabels } from '../../src/ui/microscope/run-labels.ts';
import { tellingStep, whatToSee } from '../../src/ui/microscope/telling-step.ts';
import { ruleOf } from '../support/credit.ts';
import { onEachDevice } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const read = (...lines) => readGroups(lines.map((line) => JSON.stringify(line)).join('\n'), 'f');
const rewardsIn = (group) => group.map(({ steps }) => steps.map(({ reward }) => reward));

describe('imported episodes', () => {
  it('share no state that the file does not describe', () => {
    const line = { steps: [{ reward: 0 }, { reward: 1 }] };
    const keys = (group) => new Set(group.flatMap(({ steps }) => steps.map(({ stateKey }) => stateKey)));
    expect(keys(read(line, line)[0]).size).toBe(4);
    expect(keys(read({ ...line, intro: 'a' }, { ...line, intro: 'a' })[0]).size).toBe(3);
  });

  it.each([{ steps: [{ reward: 1 }] }, { reward: 1 }, { prompt: 'p', completion: 'c', reward: 1 }])(
    'keep the groups of a group_id (%j)',
    (line) => {
      const names = (...ids) => read(...ids.map((id) => ({ ...line, ...id }))).map(([{ group }]) => group);
      expect(names({ group_id: 'a' }, { group_id: 7 }, { group_id: 'a' })).toEqual(['a', '7']);
      expect(names({ group_id: 'caf\u00e9' }, { group_id: 'cafe\u0301' })).toEqual(['café']);
      expect(names({ group_id: 0, step: 1 }, { group_id: 0, step: 2 })).toEqual(['0, step 1', '0, step 2']);
    },
  );

  it('take an episode’s reward once', () => {
    const [group] = read(
      { reward: 1, steps: [{}, {}] },
      { Score: 2, steps: [{ reward: 0 }, { reward: 0 }] },
      { reward: 0.3, steps: [{ reward: 0.1 }, { reward: 0.2 }] },
      { reward: null, steps: [{}] },
    );
    expect(rewardsIn(group)).toEqual([[0, 1], [0, 2], [0.1, 0.2], [null]]);
  });

  it.each([
    [{ steps: [{ reward: 0 }, {}] }, /step 2 has no "reward". Give every step one, or give the episode/],
    [{ reward: 1, steps: [{ reward: 0.5 }] }, /reward is 1, but its steps’ rewards add up to 0.5/],
    [{ reward: 'high', steps: [{}] }, /at reward: use a number/],
  ])('are refused where a reward is in doubt (%#)', (line, message) => expect(() => read(line)).toThrow(message));
});

it('finds the good move that one estimator punishes, and says why', () => {
  const [group] = read(
    { steps: [{ action: 'wait' }, { action: 'wait' }, { action: 'take', milestone: true }], reward: 1 },
    { steps: [{ action: 'take', milestone: true }, { action: 'wait' }], reward: 0 },
    { steps: [{ action: 'wait' }, { action: 'wait' }], reward: 0 },
  );
  const panels = ['grpo', 'beacon'].map((name) => {
    const { title, estimator, settings, explain } = algorithmNamed(name);
    const params = { ...settings.parse({ name }), stepWeight: 10, gamma: 0.5 };
    const { advantages } = plainCredit(ruleOf(estimator, params), group);
    return { title, advantages, explain: (cell) => writtenOut(explain(group, params, cell)) };
  });
  const cell = tellingStep(group, panels);
  expect(whatToSee(group, panels, cell)).toEqual({
    step: 'Step 1 of episode 2: “take” reaches a milestone',
    verdicts: [
      'GRPO (−0.577) pushes it down, because its episode’s score is below the group’s mean.',
      'BEACON (+4.99) pushes it up, because it does better than the mean of the steps with 0 milestones behind them.',
    ],
  });
});

it('lists no two runs under one name', () => {
  const runs = ['c', 'b', 'a'].map((id) => ({ id, name: 'GRPO', experiment: id }));
  const experiments = Object.entries({ a: 'Sweep', b: 'Sweep', c: 'Other' }).map(([id, name]) => ({ id, name }));
  expect(runLabels(runs, experiments).map(({ label }) => label)).toEqual([
    'GRPO, in Other',
    'GRPO, in Sweep (2)',
    'GRPO, in Sweep',
  ]);
});

onEachDevice('the kept group', (on) => {
  it.each([
    [{ algorithm: { name: 'beacon' }, 'rollout.tasks': 1, 'rollout.groupSize': 64 }, 64],
    [{ algorithm: { name: 'ppo', whiten: false } }, 1],
  ])('gives back what trained (%j)', async (changes, size) => {
    const config = minimalConfig({ iterations: 1, ...changes });
    const run = startRun(on.device, config);
    const group = await groupToShow(run, (await finish(run)).find(({ result }) => result).result);
    const rule = ruleOf(algorithmNamed(config.algorithm.name).estimator, config.algorithm);
    expect(group).toHaveLength(size);
    expect(group[0].steps[0].value !== undefined).toBe(config.algorithm.name === 'ppo');
    expect(plainCredit(rule, group).advantages).toBeAllClose(
      group.map(({ advantages }) => advantages),
      1e-4,
    );
  });
});
