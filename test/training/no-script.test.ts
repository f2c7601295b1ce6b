import { expect, it } from 'vitest';
import { environmentNamed } from '../../src/envs/registry.ts';
import { businessOf } from '../../src/envs/tau-bench/index.ts';
import { contendersOf, scriptedKey, scriptedOutcome } from '../../src/training/comparison/contenders.ts';
import { warmStepsOf } from '../../src/training/config/roles.ts';
import { minimalConfig } from '../support/runs.ts';

const generated = minimalConfig({ env: { name: 'tau-bench', maxSteps: 16 }, 'evaluation.episodes': 10 });

/** The generated tasks, as if they had been read from τ-bench's files. */
function loaded() {
  const { domain, database, policy } = businessOf(generated.env);
  const tasks = (split) => [0, 1, 2].map((seed) => environmentNamed('tau-bench').task(generated.env, split, seed));
  const data = {
    source: 'retail',
    notes: [],
    domain,
    database,
    policy,
    train: tasks('train'),
    heldOut: tasks('heldOut'),
  };
  return { ...generated, env: { ...generated.env, data } };
}

async function rowsOf(config) {
  const outcome = await scriptedOutcome(config);
  const history = { before: outcome, after: outcome, metrics: [], seconds: 0 };
  const rows = contendersOf(
    [{ label: 'grpo', config, history }],
    'episodes',
    new Map([[scriptedKey(config), outcome]]),
  );
  return { labels: rows.map(({ label }) => label), success: outcome.success };
}

it('neither imitates nor reports the script on τ-bench’s own tasks', async () => {
  expect([warmStepsOf(generated), warmStepsOf(loaded())]).toEqual([3, 0]);
  expect(await rowsOf(generated)).toEqual({ labels: ['warm start', 'grpo', 'scripted player'], success: 1 });
  const { labels, success } = await rowsOf(loaded());
  expect(labels).toEqual(['untrained', 'grpo', 'random']);
  expect(success).toBeLessThan(0.7);
});

it('still learns from a chat teacher', () => {
  const config = loaded();
  const stepsWith = (changes) => warmStepsOf({ ...config, warmStart: { ...config.warmStart, ...changes } });
  expect([stepsWith({ teacher: 'chat' }), stepsWith({ teacher: 'script' })]).toEqual([3, 0]);
});

it('keeps the warm start of a plugin’s run that was stored before players were noted', () => {
  const stepsFor = (described) => warmStepsOf(minimalConfig({ env: { name: 'plugin', described } }));
  expect([stepsFor({ words: ['a'] }), stepsFor({ words: ['a'], hasPlayer: false })]).toEqual([3, 0]);
});
