/** On a real Ray cluster of two nodes. */
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Random } from '../../src/core/random.ts';
import { SURVEY_EPISODES } from '../../src/envs/openenv.ts';
import { available, scratchFolder } from '../support/available.ts';
import { press } from '../support/browser.ts';
import { openEnvDouble, send } from '../support/openenv-double.ts';
import { chooseFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { starter } from '../support/plugins.ts';
import { modelFolder } from '../support/pretrained.ts';
import { fileWith, gymlet, readJson } from '../support/program.ts';
import { serveChat, serveHub } from '../support/servers.ts';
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

  it('loses no run to a killed worker, equals the local one, and opens in the page', { timeout: 600_000 }, async () => {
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

function script(text, name) {
  const folder = scratchFolder();
  const path = fileWith(`#!/bin/sh\n${text}`, name, folder);
  chmodSync(path, 0o755);
  return { folder, path };
}

it('gives a worker the secrets and the card of its run, and takes back the files of one that fails', async () => {
  // A double of NVIDIA's tool lists two cards. Only the nodes get these variables.
  const smi = script("printf '0, GPU-a, 00000000:3B:00.0\\n1, GPU-b, 00000000:AF:00.0\\n'", 'nvidia-smi');
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('PATH', smi.folder + delimiter + process.env.PATH);
  vi.stubEnv('GYMLET_CACHE', scratchFolder());
  const { address } = await servePython('ray_cluster.py');
  vi.unstubAllEnvs();
  function compare(out, sets, env, flags = ['--device=cpu']) {
    const small = ['evaluation.episodes=2', 'rollout.tasks=1', 'rollout.groupSize=2', ...sets];
    const plan = ['--preset=openenv', '--algorithms=grpo', '--seeds=1', ...small.map((set) => `--set=${set}`)];
    return gymlet(['compare', ...plan, ...flags, '--ray', address, '--out', out], { env: { ...QUIET, ...env } });
  }

  // It fails in the fourth iteration. Surveys and evaluations have low seeds.
  const trainedOn = new Set();
  function draw(seed) {
    if (seed >= 2 ** 20 + SURVEY_EPISODES) trainedOn.add(seed);
    return new Random(seed);
  }
  const deliver = (frame, request) =>
    send(trainedOn.size > 3 ? { type: 'error', data: { message: 'It broke.' } } : frame, request);
  const url = `env.url=${(await openEnvDouble({ deliver, draw, token: 'sesame' })).url}?token=sesame`;
  const [hub, judge] = [await serveHub(modelFolder()), await serveChat()];
  const sets = [
    ...[url, 'iterations=5', 'pretrained.model=owner/name'],
    ...['judges.criteria=["It won."]', 'chat.provider=openai', 'chat.model=judge', `chat.url=${judge.url}`],
  ];
  const secrets = { HF_ENDPOINT: hub.url, HF_TOKEN: 'hub-token', GYMLET_API_KEY: 'key', GYMLET_CACHE: scratchFolder() };
  const out = scratchFolder();
  const run = join(out, 'grpo/seed-1');
  const failed = await compare(out, sets, secrets);
  expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining('It broke.')]);
  expect(failed.stderr).not.toMatch(/gymlet-\w{8}\b/);
  expect(readFileSync(join(run, 'metrics.jsonl'), 'utf8').trim().split('\n')).toHaveLength(3);
  expect(readdirSync(run)).toContain('checkpoint.safetensors');
  const bearers = ({ requests }) => new Set(requests.map(({ headers }) => headers.authorization));
  expect([bearers(hub), bearers(judge)]).toEqual([new Set(['Bearer hub-token']), new Set(['Bearer key'])]);

  trainedOn.clear();
  const finished = await compare(out, sets, secrets);
  expect([finished.code, readJson(run, 'summary.json').iterations], finished.stderr).toEqual([0, 5]);
  expect(trainedOn.size).toBe(2);

  const telling = script(
    'echo "error: card $CUDA_VISIBLE_DEVICES, $DRI_PRIME, key ${GYMLET_API_KEY-none}" >&2; exit 1',
    'tell',
  );
  const variables = { GYMLET_COMMAND: JSON.stringify([telling.path]), GYMLET_API_KEY: 'key' };
  const onGpu = await compare(scratchFolder(), ['env.name=bandit'], variables, ['--device=gpu']);
  expect(onGpu.stderr).toMatch(/card (0, pci-0000_3b_00_0!|1, pci-0000_af_00_0!), key none/);
});
