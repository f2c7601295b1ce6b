/** Against the real `openenv` package, as client and as server. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import '../../src/cli/websocket.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';
import { openEnv } from '../../src/envs/openenv.ts';
import { transport } from '../../src/training/rollout/openenv/socket.ts';
import { RemoteEnvBatch } from '../../src/training/rollout/openenv/batch.ts';
import { playTogether } from '../../src/training/rollout/rollouts.ts';
import { available, scratchFolder } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { downloadFolder, expectPresentable, withEachPage } from '../support/page-checks.ts';
import { expectRefusal, gymletJson, readJson } from '../support/program.ts';
import { PYTHON, QUIET, serveEnv, servePython } from '../support/serving.ts';
import { envOf, playThrough } from '../support/worlds.ts';

it('serves OpenEnv’s client the episode that is played here', async () => {
  const env = envOf({ name: 'alfworld' });
  const { steps: local } = await playThrough(env, alfworld.task(env, 'heldOut', 3));
  const args = ['test/support/openenv_client.py', await serveEnv('alfworld'), ...local.map(({ action }) => action)];
  const { steps, state, refusal, http } = JSON.parse(execFileSync(PYTHON, args, { env: { ...process.env, ...QUIET } }));
  expect(steps.slice(1)).toMatchObject(
    local.map(({ text, reward, done, milestone = null, observation }) => ({
      text,
      reward,
      done,
      milestone,
      state_key: observation.stateKey,
    })),
  );
  expect([steps.at(-1).reward, state, http]).toEqual([
    1,
    { episode_id: 'one', step_count: local.length },
    [local[0].text, 1],
  ]);
  expect(refusal).toMatch(/VALIDATION_ERROR/);
});

it('goes on when OpenEnv’s server drops a client that is too busy to answer its pings', async () => {
  const { address } = await servePython('openenv_server.py', 2, 0.3);
  const env = envOf({ name: 'openenv', url: address, actionField: 'colour', sessions: 2 });
  const opened = vi.spyOn(transport, 'open');
  const envs = await RemoteEnvBatch.open(env);
  const compute = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  const assignments = [0, 1].map((seed) => ({ task: openEnv.task(env, 'train', seed), group: '' }));
  compute();
  const episodes = await playTogether({ envs, settings: env }, assignments, (turns) => {
    if (turns[0].step === 1) compute();
    return turns.map(({ observation }) => ({ action: observation.text.slice(4, -1) }));
  });
  await envs.close();
  expect(episodes.map(({ success }) => success)).toEqual([true, true]);
  expect(opened.mock.calls.length).toBeGreaterThan(2);
});

describe.runIf(available.chromium)('OpenEnv’s server', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const metricsOf = (folder) =>
    readFileSync(join(folder, 'metrics.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  it('trains the page’s model, and through a single session the command line’s alike', async () => {
    const [many, one] = await Promise.all([8, 1].map((sessions) => servePython('openenv_server.py', sessions)));
    await choosePreset(page, 'openenv');
    await page.getByLabel('OpenEnv server').fill(many.address);
    await page.getByLabel('Its action’s field').fill('colour');
    await changeSettings(page, { 'Run/Iterations': 50 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    const folder = await downloadFolder(page, 'Download');
    const { before, after } = readJson(folder, 'summary.json');
    expect(after.success).toBeGreaterThan(before.success + 0.4);
    await expectPresentable(page);

    const out = scratchFolder();
    const args = [
      'train',
      '--preset=openenv',
      '--iterations=10',
      '--device=cpu',
      `--set=env.url=${one.address}`,
      `--out=${out}`,
    ];
    await expectRefusal(args, /refused the action .*colour: Field required/);
    await gymletJson([...args, '--set', 'env.actionField=colour']);
    expect(metricsOf(out)).toEqual(metricsOf(folder).slice(0, 10));
  });
});
