/** Exported runs under the real `accelerate launch`. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { mean } from '../../src/core/arrays.ts';
import { available, scratchFolder } from '../support/available.ts';
import { press } from '../support/browser.ts';
import { chooseFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { starter } from '../support/plugins.ts';
import { modelFolder } from '../support/pretrained.ts';
import { fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { QUIET } from '../support/serving.ts';
import { withTransformers } from '../support/transformers.ts';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `launch` runs the command that the export prints, and ends it when it prints `stopAt`. */
async function exportOf(trainFlags, processes) {
  const [run, folder] = [scratchFolder(), join(scratchFolder(), "it's for TRL")];
  await gymletJson(['train', ...trainFlags, '--iterations', 0, '--device', 'cpu', '--out', run]);
  const { stdout: command } = await gymlet(['export', run, '--to', 'trl', '--out', folder]);
  const env = { ...process.env, ...QUIET, HF_HUB_OFFLINE: '1', CPU: '1', PROCESSES: processes };
  async function launch(flags, stopAt) {
    const options = { env: { ...env, PORT: await freePort() } };
    const ended = promisify(execFile)('sh', ['-c', `exec ${command.trim()} ${flags}`], options);
    ended.child.stdout.on('data', (text) => stopAt?.test(text) && ended.child.kill());
    return ended;
  }
  return { run, folder, launch, trained: join(folder, 'trained') };
}

describe.runIf(available.chromium)('an adapter', () => {
  let page;
  withEachPage((opened) => (page = opened));
  const theirScore = withTransformers();

  it(
    'learns a plugin’s game on two processes that agree, goes on after being killed, and scores alike in the page',
    { timeout: 600_000 },
    async () => {
      const config = {
        algorithm: { name: 'beacon', stepWeight: 10, gamma: 0.5 },
        pretrained: { model: modelFolder() },
        rollout: { tasks: 3, groupSize: 8, temperature: 3 },
        loss: { kl: 0.001 },
        optimizer: { learningRate: 5e-3, minibatches: 2 },
        warmStart: { steps: 0 },
        evaluation: { episodes: 16 },
      };
      const game = fileWith(starter('key-and-door').replace(/places: \[.*]/, "places: ['mat']"), 'door.ts');
      const flags = ['--config', fileWith(config), '--plugin', game, '--set', 'env.maxSteps=2'];
      const { folder, trained, launch } = await exportOf(flags, 2);
      await launch('--iterations 24');
      const { before, after, rewards, checksums, logprobGap } = readJson(trained, 'trl.json');
      console.log(`Rewards under TRL: ${rewards.map((reward) => reward.toFixed(2))}`);
      expect(mean(rewards.slice(-5))).toBeGreaterThan(mean(rewards.slice(0, 5)) + 0.1);
      expect(after.success).toBeGreaterThan(before.success + 0.5);
      expect(checksums).toEqual([checksums[0], checksums[0]]);
      expect(logprobGap).toBeLessThan(1e-3);

      const again = '--iterations 24 --out again';
      await expect(launch(again, /Saved iteration 10/)).rejects.toThrow();
      expect(['trl.json', 'adapter'].map((name) => existsSync(join(folder, 'again', name)))).toEqual([false, true]);
      expect((await launch(again)).stdout).toMatch(/Going on from iteration [12]\d/);
      expect(readJson(folder, 'again/trl.json')).toMatchObject({ rewards, checksums });

      const [text, adapter] = ['lift mat, and unlock door', join(trained, 'adapter')];
      const theirs = await theirScore({ model: modelFolder(), adapter, text });
      await openView(page, 'Chat');
      await chooseFolder(page, 'Choose a folder', modelFolder());
      await chooseFolder(page, 'Load an adapter', adapter);
      await page.getByTestId('adapter').filter({ hasText: 'The adapter is' }).waitFor();
      await page.getByLabel('Text, with no template').fill(text);
      await press(page, 'Score');
      const table = page.getByRole('group', { name: 'Log-probabilities' });
      await table.waitFor();
      const column = async (k) => (await table.locator(`td:nth-of-type(${k})`).allInnerTexts()).slice(1).map(Number);
      expect(await column(2)).toBeAllClose(theirs.logprobs, 2e-3);
      expect(await column(1)).not.toBeAllClose(theirs.logprobs, 0.1);
      await expectPresentable(page);
    },
  );
});

it('trains a tiny model that writes freely, and `gymlet eval` takes it back', async () => {
  const sets = [
    'env.choose=false',
    'warmStart.steps=12',
    'evaluation.episodes=35',
    'evaluation.temperature=0.01',
  ].flatMap((set) => ['--set', set]);
  const { run, trained, launch } = await exportOf(['--preset', 'own-task', ...sets], 1);
  await launch('--iterations 6');
  const { before, after, logprobGap } = readJson(trained, 'trl.json');
  const success = async (folder) => (await gymletJson(['eval', folder, '--device', 'cpu', '--json'])).success;
  // At this temperature both trainers take the likeliest token, so they agree only if they frame the prompt alike.
  expect([await success(run), await success(trained)]).toBeAllClose([before.success, after.success], 0.03);
  expect([before.success > 0.2, logprobGap < 1e-3]).toEqual([true, true]);
});
