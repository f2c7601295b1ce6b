/** What an export for TRL holds, how it starts, and whether its model reads what Gymlet's does. */
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { BYTE_WORDS } from '../../src/core/words.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { readSafetensors } from '../../src/models/safetensors.ts';
import { WordTokenizer } from '../../src/models/tokenizer.ts';
import { createAgent } from '../../src/training/agent.ts';
import { heldOutBatch } from '../../src/training/rollout/batches.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { open } from '../support/devices.ts';
import { copyOf, modelFolder } from '../support/pretrained.ts';
import { fileWith, gymlet, PROGRAM, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';
import { COMMIT, serveHub } from '../support/servers.ts';
import { PYTHON, QUIET } from '../support/serving.ts';

const run = promisify(execFile);

async function exported(config, env) {
  const [from, folder] = [scratchFolder(), scratchFolder()];
  const settings = fileWith({ warmStart: { steps: 0 }, iterations: 0, ...config });
  const trained = await gymlet(['train', '--config', settings, '--device=cpu', '--out', from], { env });
  expect(trained.code, trained.stderr).toBe(0);
  expect((await gymlet(['export', from, '--to=trl', '--out', folder], { env })).code).toBe(0);
  return { from, folder };
}

it('holds a copy of a model’s folder, and no path that names the user', async () => {
  const model = copyOf(modelFolder());
  const home = dirname(dirname(resolve(PROGRAM)));
  const config = { env: 'sorting', pretrained: { model }, evaluation: { episodes: 1 } };
  const { folder } = await exported(config, { HOME: home });
  const naming = readdirSync(folder, { recursive: true }).filter((name) => {
    const path = join(folder, name);
    return statSync(path).isFile() && [dirname(model), home].some((part) => readFileSync(path).includes(part));
  });
  expect(naming).toEqual([]);
  const copy = join(folder, readJson(folder, 'config.json').pretrained.model);
  expect(readFileSync(join(copy, 'model.safetensors'))).toEqual(readFileSync(join(model, 'model.safetensors')));
});

it('starts a process for each GPU that can take a share, and hides the rest', async () => {
  const folder = scratchFolder();
  await gymlet(['export', fixture('run-format-1'), '--to=trl', '--out', folder]);
  const config = readJson(folder, 'config.json');
  const batch = { rollout: { tasks: 2, groupSize: 8 }, optimizer: { minibatches: 2 } };
  fileWith({ ...config, ...batch }, 'config.json', folder);
  // These two stand in for a machine with GPUs, and for Accelerate.
  const doubles = scratchFolder();
  fileWith('import os\nclass cuda:\n  device_count = lambda: os.environ["GPUS"]', 'torch.py', doubles);
  mkdirSync(join(doubles, 'accelerate/commands'), { recursive: true });
  fileWith('', '__init__.py', join(doubles, 'accelerate'));
  fileWith('import sys\nprint(*sys.argv[1:])', 'launch.py', join(doubles, 'accelerate/commands'));
  const launch = (variables) =>
    run('sh', [join(folder, 'launch.sh')], {
      env: { PATH: process.env.PATH, GYMLET_PYTHON: PYTHON, PYTHONPATH: doubles, ...variables },
    }).then(
      ({ stdout, stderr }) => stderr + stdout,
      ({ stderr }) => stderr,
    );

  expect(await launch({ GPUS: 4 })).toMatch(/^--quiet --num_processes=4 .*--gpu_ids=0,1,2,3 --multi_gpu -m \S+ \.\n/);
  expect(await launch({ GPUS: 3 })).toMatch(/^Using 2 of 3 GPUs[^]*--num_processes=2 .*--gpu_ids=0,1 /);
  expect(await launch({ GPUS: 2, PROCESSES: 1, CUDA_VISIBLE_DEVICES: '5,7' })).toMatch(/=1 .*--gpu_ids=5 -m/);
  expect(await launch({ GPUS: 4, CPU: 1 })).toMatch(/^--quiet --num_processes=1 .*=no -m .* --cpu\n/);
  expect(await launch({ GPUS: 2, PROCESSES: 3 })).toMatch(/this machine shows 2 GPUs/);
});

it('reads the tokens that Gymlet does, from the run’s commit, with its date and within its context', async () => {
  const model = copyOf(modelFolder('llama3'));
  const template = join(model, 'chat_template.jinja');
  const dated = "{{ date_string if date_string is defined else strftime_now('%d %b %Y') }}";
  writeFileSync(template, dated + readFileSync(template, 'utf8'));
  // In the cache of `transformers`, the repository's main branch has moved on to another model.
  const cache = join(scratchFolder(), 'models--owner--name');
  const later = 'd'.repeat(40);
  cpSync(model, join(cache, 'snapshots', COMMIT), { recursive: true });
  cpSync(modelFolder('qwen2'), join(cache, 'snapshots', later), { recursive: true });
  mkdirSync(join(cache, 'refs'));
  fileWith(later, 'main', join(cache, 'refs'));

  const { from, folder } = await exported(
    {
      algorithm: { name: 'rft', threshold: -9 },
      env: { name: 'twenty-questions', objects: 4, maxSteps: 8 },
      pretrained: { model: `owner/name@${COMMIT}`, context: 320 },
      rollout: { tasks: 1, groupSize: 4, temperature: 5 },
      optimizer: { minibatches: 1 },
      evaluation: { episodes: 2, samples: 3, temperature: 0 },
    },
    { HF_ENDPOINT: (await serveHub(model)).url, GYMLET_CACHE: scratchFolder() },
  );
  const { stdout } = await run(PYTHON, [resolve('test/support/trl_replay.py')], {
    cwd: folder,
    env: {
      ...process.env,
      ...QUIET,
      HF_HUB_OFFLINE: '1',
      HF_HUB_CACHE: dirname(cache),
      PYTHONPATH: '.',
      GYMLET_COMMAND: JSON.stringify([process.execPath, PROGRAM]),
    },
  });

  const policy = new RunFolder(from).readPolicy();
  const device = await open('cpu');
  const base = await loadPretrained(device, folderFiles(model));
  const tasks = heldOutBatch({ ...policy.config, evaluation: { episodes: 2, samples: 1 } });
  const rollouts = await createAgent({ device, base, envs: new LocalEnvBatch() }, policy).play(tasks, 0);
  device.close();
  const expected = rollouts.map(({ sequences }) => sequences.map(({ tokens }) => tokens));
  expect(expected.some(({ length }) => length > 1)).toBe(true);
  expect(JSON.parse(stdout.trim().split('\n').at(-1))).toEqual(expected);

  const { before, logprobGap } = readJson(folder, 'trained/trl.json');
  const { success } = readJson(from, 'summary.json').before;
  expect(before).toEqual({ success, tasks: 2, samples: 3, passAtK: { 1: success, 2: success, 3: success } });
  expect(logprobGap).toBeLessThan(1e-3);
  expect(readJson(folder, 'trained/adapter/adapter_config.json').revision).toBe(COMMIT);
  const { tensors } = readSafetensors(readFileSync(join(folder, 'trained/adapter/adapter_model.safetensors')), 'test');
  expect([...tensors].some(([name, { values }]) => name.includes('lora_B') && values.some(Boolean))).toBe(true);
});

const TOKENIZE = `
import json, sys
from gymlet.prompters import WordTokenizer
words, texts = json.load(sys.stdin.buffer)
tokenizer = WordTokenizer({word: token for token, word in enumerate(words)})
print(json.dumps([[tokenizer.encode_prompt(text), tokenizer.decode(tokenizer.encode(text))] for text in texts]))`;

it.each([false, true])('cuts a tiny model’s text as Gymlet does, with every byte among its words: %s', (hasBytes) => {
  const known = ['go', 'left', '##s', 'แมว', 'แมวน้ำ', 'กิน', '猫'];
  const tokenizer = WordTokenizer.over([...known, ...(hasBytes ? BYTE_WORDS : [])]);
  const pieces = fc.array(fc.constantFrom(...known, ' ', ' ', '\n', 'ปลา', 'é', '7', '🐈'), { maxLength: 12 });
  const texts = fc.sample(pieces, { seed: 1, numRuns: 300 }).map((some) => some.join(''));
  const printed = execFileSync(PYTHON, ['-c', TOKENIZE], {
    cwd: 'python',
    input: JSON.stringify([tokenizer.words, texts]),
  });
  expect(JSON.parse(printed)).toEqual(
    texts.map((text) => [tokenizer.encodePrompt(text), tokenizer.decode(tokenizer.encode(text))]),
  );
});

it.each([
  ['labels', { name: 'own-task' }],
  ['a game’s whole text', { size: 'tiny', view: 'whole', maxSteps: 3 }],
])('reads and chooses in the pieces that Gymlet does, for %s', async (_, env) => {
  const { from, folder } = await exported({
    env,
    algorithm: 'grpo',
    model: { ...MINIMAL.model, context: 512 },
    rollout: { tasks: 1, groupSize: 4 },
    optimizer: { minibatches: 1 },
    evaluation: { episodes: 2, temperature: 0 },
  });
  const variables = { PYTHONPATH: '.', GYMLET_COMMAND: JSON.stringify([process.execPath, PROGRAM]) };
  const options = { cwd: folder, env: { ...process.env, ...QUIET, HF_HUB_OFFLINE: '1', ...variables } };
  const { stdout } = await run(PYTHON, [resolve('test/support/trl_replay.py')], options);

  const policy = new RunFolder(from).readPolicy();
  const agent = createAgent({ device: await open('cpu'), envs: new LocalEnvBatch() }, policy);
  const rollouts = await agent.play(heldOutBatch(policy.config), 0);
  const expected = rollouts.map(({ sequences }) => sequences.map(({ tokens }) => tokens));
  expect(JSON.parse(stdout.trim().split('\n').at(-1))).toEqual(expected);
});
