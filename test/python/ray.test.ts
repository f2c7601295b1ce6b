/** On a real Ray cluster of two nodes. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { available, scratchFolder } from '../support/available.ts';
import { press } from '../support/browser.ts';
import { chooseFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { starter } from '../support/plugins.ts';
import { fileWith, gymlet } from '../support/program.ts';
import { QUIET, servePython } from '../support/serving.ts';

const RUNS = ['grpo', 'plugin'].flatMap((method) => [1, 2].map((seed) => `${method}/seed-${seed}`));
const FILES = [
  'results.md',
  'curves.csv',
  ...RUNS.flatMap((run) => [`${run}/metrics.jsonl`, `${run}/model/model.safetensors`]),
];

describe.runIf(available.chromium)('a comparison on Ray', () => {
  let page;
  withEachPage((opened) => (page = opened));

  it('loses no run to a killed worker, equals the local one, and opens in the page', async () => {
    const { child, address } = await servePython('ray_cluster.py');
    const [local, remote] = [scratchFolder(), scratchFolder()];
    const plugin = fileWith(starter('by-step-index'), 'mine.ts');
    const compare = (...flags) =>
      gymlet(
        [
          'compare',
          '--preset',
          'alfworld-quick',
          '--algorithms',
          'grpo,plugin',
          '--plugin',
          plugin,
          '--seeds',
          '1,2',
          '--iterations',
          15,
          '--device',
          'cpu',
          ...flags,
        ],
        { env: QUIET },
      );

    child.stdin.write('kill\n');
    const killed = once(child.stdout, 'data');
    const onRay = await compare('--ray', address, '--out', remote);
    expect([onRay.code, String(await Promise.race([killed, 'nothing'])).trim()], onRay.stderr).toEqual([0, 'killed']);
    expect((await compare('--out', local)).stdout).toBe(onRay.stdout);
    const contents = (folder) => FILES.map((name) => readFileSync(join(folder, name), 'base64'));
    expect(contents(remote)).toEqual(contents(local));

    const failing = await compare(
      '--ray',
      address,
      '--set',
      'model.context=16',
      '--set',
      'rollout.actions=free',
      '--set',
      'rollout.maxReplyTokens=15',
      '--out',
      scratchFolder(),
    );
    expect([failing.code, failing.stderr]).toEqual([
      1,
      expect.stringMatching(/Some runs failed[^]*seed-1: One step needs/),
    ]);

    await openView(page, 'Runs');
    await chooseFolder(page, 'Import a folder', remote);
    for (const run of RUNS) await page.getByRole('checkbox', { name: run.replace('/', ' ') }).check();
    await press(page, 'Compare the ticked');
    const [, success] = /\| grpo +\| (\d+% ± \d+)/.exec(onRay.stdout);
    await page.getByRole('row').filter({ hasText: 'GRPO' }).filter({ hasText: success }).waitFor();
    await expectPresentable(page);
  });
});
