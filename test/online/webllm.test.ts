/**
 * The real WebLLM. By default it uses the internet and a GPU. With GYMLET_WEBLLM_PACKAGE and GYMLET_WEBLLM_LIBRARY it runs
 * an older release on random weights, and no request leaves this machine. See docs/development.md.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { build, preview } from 'vite';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { QUIET_FLAGS } from '../../scripts/find-chromium.ts';
import { wasmKernels } from '../../scripts/wasm-plugin.ts';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { nodePlatform } from '../../src/cli/platform.ts';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { openInference } from '../../src/models/pretrained/inference.ts';
import { AdapterLayout, adapterShape } from '../../src/models/pretrained/lora.ts';
import { readOptional } from '../../src/models/pretrained/model-files.ts';
import { adapterFiles } from '../../src/models/pretrained/peft.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { MODULES } from '../../src/models/pretrained/tensor-names.ts';
import { available, scratchFolder } from '../support/available.ts';
import { LOOPBACK_ONLY } from '../support/browser.ts';
import { open } from '../support/devices.ts';
import { REAL_SHAPES, writeRandomModel } from '../support/pretrained.ts';
import { CHAT_CONFIG } from '../support/webllm.ts';

const { GYMLET_WEBLLM_PACKAGE: olderRelease, GYMLET_WEBLLM_LIBRARY: library } = process.env;
const HOUR = 3_600_000;
const TOKENS = [1, 300, 12, 77, 250];
const CANDIDATES = range(100).map((i) => 4 * i);
const ACTIONS = ['go to desk', 'say "hi"'];

async function modelFolder() {
  if (olderRelease) return writeRandomModel(REAL_SHAPES['Qwen2.5-0.5B']);
  const [folder, files] = [scratchFolder(), nodePlatform().locate('HuggingFaceTB/SmolLM2-135M-Instruct')];
  for (const name of ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'model.safetensors']) {
    writeFileSync(join(folder, name), await readOptional(files, name, Infinity));
  }
  return folder;
}

/**
 * Two changes make release 0.2.79 load weights as ours does: the index has its present name, and a raw tensor goes straight
 * to the GPU, because copies of a 519 MB embedding do not fit its Wasm heap. A third makes it wait for its prompt, as ours does.
 */
const moderniseLoader = () => ({
  name: 'modernise-loader',
  transform: (code) =>
    code
      .replaceAll('ndarray-cache.json', 'tensor-cache.json')
      .replace('this.ctx.arrayDecodeStorage(cpu_arr, new Uint8Array(recSource), rec.format, rec.dtype);', '')
      .replace('= this.getInputData()', '= yield this.getInputData()')
      .replace('gpu_arr.copyFrom(cpu_arr);', 'gpu_arr.copyFromRawBytes(new Uint8Array(recSource));'),
});

let server, browser, page, expected;

beforeAll(async () => {
  const [folder, device, random] = [await modelFolder(), await open('cpu'), new Random('adapter')];
  const base = await loadPretrained(device, folderFiles(folder));
  const shape = adapterShape({ rank: 2, alpha: 2, targets: MODULES }, base.config.shape);
  const adapter = {
    shape,
    weights: Float32Array.from({ length: new AdapterLayout(shape).length }, () => 0.04 * random.normal()),
  };
  for (const [name, bytes] of Object.entries(adapterFiles(adapter, 'base'))) writeFileSync(join(folder, name), bytes);
  const rows = CANDIDATES.map((token) => ({ tokens: [...TOKENS, token], targets: [{ position: TOKENS.length }] }));
  const scoreWith = (used) => openInference(device, base, 16, used).score(rows, 1);
  expected = { adapted: (await scoreWith(adapter)).flat(), base: (await scoreWith()).flat() };

  const plugins = () => [wasmKernels(), olderRelease && moderniseLoader()];
  const site = {
    configFile: false,
    logLevel: 'error',
    root: join(import.meta.dirname, 'harness'),
    resolve: { alias: olderRelease ? { '@mlc-ai/web-llm': olderRelease } : {} },
    build: { outDir: scratchFolder(), minify: false },
  };
  await build({ ...site, plugins: plugins(), worker: { format: 'es', plugins } });
  server = await preview({ ...site, preview: { port: 0 } });
  // A profile on disk, because a private one has too little storage.
  browser = await chromium.launchPersistentContext(scratchFolder(), {
    executablePath: available.chromium,
    args: [
      ...QUIET_FLAGS,
      '--enable-unsafe-webgpu',
      '--disable-gpu-watchdog',
      ...(olderRelease ? [LOOPBACK_ONLY] : []),
    ],
  });
  if (olderRelease) {
    await browser.route('**/mlc-chat-config.json', (route) => route.fulfill({ json: CHAT_CONFIG }));
    await browser.route('**/*-webgpu.wasm', (route) => route.fulfill({ path: library }));
  }
  page = await browser.newPage();
  await page.goto(server.resolvedUrls.local[0]);
  await page.locator('input').setInputFiles(folder);
}, HOUR);

afterAll(async () => {
  await browser?.close();
  await server?.close();
});

const call = (name, ...args) => page.evaluate(([name, args]) => window.harness[name](...args), [name, args]);
const largestGap = (a, b) => Math.max(...a.map((value, i) => Math.abs(value - b[i])));

it('gives a merged adapter the log-probabilities that our engine does', { timeout: HOUR }, async () => {
  expect(await call('convert')).toBe(true);
  const logprobs = await call('logprobs', TOKENS, CANDIDATES);
  console.log(
    `Largest gap: ${largestGap(logprobs, expected.adapted)}; to the bare base: ${largestGap(logprobs, expected.base)}`,
  );
  expect(logprobs).toBeAllClose(expected.adapted, 2e-3);
  expect(largestGap(logprobs, expected.base)).toBeGreaterThan(0.1);
});

const MODELS = [
  ['the merged model', undefined],
  ...(olderRelease ? [] : [['a model of its catalogue', 'SmolLM2-360M-Instruct-q4f32_1-MLC']]),
];

it.each(MODELS)('takes an action under a grammar, and gives a verdict, with %s', { timeout: HOUR }, async (_, id) => {
  await call('open', id);
  const decision = await call('act', 'You see a desk.', ACTIONS);
  console.log(decision);
  expect(ACTIONS).toContain(decision.action);
  const verdict = await call(
    'judge',
    { intro: 'Look.', steps: [{ action: 'look', observation: 'You see a desk.' }] },
    'It looked.',
  );
  console.log(verdict);
  expect(range(11).map((score) => score / 10)).toContain(verdict.score);
});
