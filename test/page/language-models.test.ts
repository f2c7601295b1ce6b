/** The hub is answered from fixtures, and any other host fails to resolve. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { available, scratchFolder } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import {
  chooseFolder,
  downloadFile,
  downloadFolder,
  expectAccessible,
  openView,
  withEachPage,
} from '../support/page-checks.ts';
import { adapterFolder, edited, modelFolder } from '../support/pretrained.ts';
import { gymletJson, readJson } from '../support/program.ts';
import { COMMIT, serveChat } from '../support/servers.ts';
import { CHAT_CONFIG, indexOf } from '../support/webllm.ts';

let page;
const MISSING_FILES = { expected: /Failed to load resource/ };

/** Returns the files that have been downloaded. */
async function answerHub(folder) {
  const asked = [];
  await page.context().route('https://huggingface.co/**', (route) => {
    const file = route.request().url().split('/').at(-1);
    const json = { 'tensor-cache.json': indexOf(), 'mlc-chat-config.json': CHAT_CONFIG }[file];
    if (!json && !(folder && existsSync(join(folder, file)))) return route.fulfill({ status: 404 });
    if (route.request().method() === 'GET') asked.push(file);
    if (json) return route.fulfill({ json });
    const headers = { 'x-repo-commit': COMMIT, 'access-control-expose-headers': 'x-repo-commit' };
    return route.fulfill({ path: join(folder, file), headers });
  });
  return asked;
}

async function train(changes) {
  if (changes) await changeSettings(page, changes);
  await press(page, 'Train');
  await page.waitForURL(/#run$/);
  await progressReads(page, /Finished|Failed/);
}

async function ask(message) {
  await page.getByRole('textbox', { name: 'Message', exact: true }).fill(message);
  await press(page, 'Ask');
  await page.getByRole('button', { name: 'Ask', exact: true, disabled: false }).waitFor();
  return page
    .getByRole('list', { name: 'Conversation' })
    .getByRole('listitem')
    .last()
    .getByTestId('reply')
    .allInnerTexts();
}

const reads = (id, text) => page.getByTestId(id).filter({ hasText: text }).waitFor();
const alerts = (text) => page.getByRole('alert').filter({ hasText: text }).waitFor();
const BRIEFLY = { 'Run/Iterations': 1, 'Evaluation/Episodes': 2 };

describe.runIf(available.chromium)('a pretrained model in the page', () => {
  withEachPage((opened) => (page = opened), MISSING_FILES);

  it('has its cost estimated, is downloaded once, trained, compared with its base, saved and deleted', async () => {
    const asked = await answerHub(modelFolder());
    await choosePreset(page, 'smollm-lora');
    await reads('cost-estimate', /SmolLM2-135M-Instruct fits: .* An iteration takes roughly/);
    expect(asked).toEqual(['config.json']);
    await train({ 'Run/Iterations': 3, 'Rollouts/Temperature': 4, 'Optimiser/Learning rate': 0.05 });
    const fetched = asked.length;

    await page.getByRole('link', { name: 'Try its agent' }).click();
    await page.getByLabel('Your question').fill('dog');
    await press(page, 'Ask');
    const cards = ['This run', 'Base model'].map((name) => page.getByRole('group', { name }));
    const odds = await Promise.all(cards.map((card) => card.getByRole('list').innerText()));
    expect(odds[0]).not.toBe(odds[1]);
    expect(await cards[0].locator('pre').textContent()).toMatch(/system\nSort each word as one of: animal[^]*"dog"/);
    await expectAccessible(page);
    const zip = await downloadFile(page, 'Save for PEFT');

    await openView(page, 'Chat');
    expect(await ask('Sort the word "dog".')).toEqual(Array(2).fill(expect.stringMatching(/^[a-z]{4,8}$/)));
    await press(page, 'Clear');
    await press(page, 'Let them write freely');
    await page.getByLabel('System message').fill('');
    const [base, adapted] = await ask('<i>Hello');
    expect(adapted).not.toBe(base);
    await page.getByText('The exact prompt').first().click();
    expect(await page.locator('pre:visible').innerText()).toBe('<|start|>user\n<i>Hello<|end|>\n<|start|>assistant\n');

    const score = async (...flags) => (await gymletJson(['score', '--text', 'Hello', '--json', ...flags])).logprobs;
    const adapter = await downloadFolder(page, 'Save for PEFT');
    expect(readJson(adapter, 'adapter_config.json').revision).toBe(COMMIT);
    const withAdapter = await score('--model', modelFolder(), '--adapter', adapter);
    expect(await score('--model', await downloadFolder(page, 'Save merged'))).toBeAllClose(withAdapter, 1e-4);
    const gguf = await downloadFolder(page, 'Save as GGUF');
    const head = readFileSync(join(gguf, 'model.gguf'), 'latin1');
    expect([head.slice(0, 4), head.includes('blk.0.attn_q.weight')]).toEqual(['GGUF', true]);
    expect(readFileSync(join(gguf, 'Modelfile'), 'utf8')).toContain('FROM ./model.gguf');
    expect(await score('--model', modelFolder())).not.toBeAllClose(withAdapter, 1e-2);
    expect(asked.length).toBe(fetched);

    await chooseFolder(page, 'Load an adapter zip', zip);
    await reads('adapter', 'gymlet-adapter.zip');
    await page.reload();
    await reads('adapter', 'gymlet-adapter.zip');
    expect(await ask('<i>Hello')).toEqual([base, adapted]);
    await expectAccessible(page);
    await openView(page, 'Ask');
    await press(page, 'Save for PEFT');
    await openView(page, 'Chat');
    await reads('adapter', 'that of run');

    await press(page, 'Delete HuggingFaceTB/SmolLM2-135M-Instruct');
    await page.getByText('None yet.').waitFor();
    await openView(page, 'Ask');
    await page.getByLabel('Your question').fill('cat');
    await press(page, 'Ask');
    await page.getByText(/SmolLM2-135M-Instruct, a download of about [\d.]+ [kM]B/).waitFor();
    expect(asked.slice(fetched)).toEqual(['config.json']);
    await press(page, 'Download it');
    await page.getByText('Sort the word "cat".', { exact: true }).waitFor();
  });

  it('comes from a folder, and is refused by name if it is of another kind', async () => {
    await choosePreset(page, 'smollm-lora');
    await reads('cost-estimate', /Cannot download/);
    await chooseFolder(page, 'Choose a folder', edited(modelFolder(), 'config.json', { model_type: 'phi3' }));
    await reads('cost-estimate', /"phi3", which Gymlet does not support/);
    await chooseFolder(page, 'Choose a folder', modelFolder('llama3'));
    await reads('cost-estimate', /llama3 fits/);
    await chooseFolder(page, 'Go on from an adapter', adapterFolder('llama3'));
    await train(BRIEFLY);
    await progressReads(page, 'Finished');
    await expectAccessible(page);

    await openView(page, 'Ask');
    await page.reload();
    await chooseFolder(page, 'Choose its folder', modelFolder('llama3'));
    await page.getByLabel('Your question').fill('dog');
    await press(page, 'Ask');
    await page.getByRole('group', { name: 'Base model' }).waitFor();
  });

  it('is stepped in the microscope, and goes on after a reload from its download', async () => {
    await answerHub(modelFolder());
    await choosePreset(page, 'smollm-lora');
    await changeSettings(page, { ...BRIEFLY, 'Run/Iterations': 2, 'Rollouts/Temperature': 4 });
    await press(page, 'Train one iteration');
    await progressReads(page, 'Paused');
    await page.getByRole('link', { name: 'Examine its credit' }).click();
    await press(page, 'Step one update');
    await page.getByText('last checkpoint, of iteration 1').waitFor();
    await openView(page, 'Progress');
    page.on('dialog', (dialog) => dialog.accept());
    await page.reload();
    await press(page, 'Resume');
    await progressReads(page, /Finished|Failed/);
    expect(await page.getByTestId('progress').innerText()).toBe('of 2 · Finished');
  });

  it('sends a key to no server that a link names', async () => {
    const [mine, theirs] = [await serveChat('Hm.'), await serveChat('Hm.')];
    await choosePreset(page, 'webllm-policy');
    await page.getByLabel('The policy runs on').selectOption('openai');
    await page.getByLabel('Address', { exact: true }).fill(theirs.url);
    await changeSettings(page, BRIEFLY);
    await press(page, 'Share');
    const link = await page.getByLabel('Link', { exact: true }).inputValue();
    await page.getByLabel('Address', { exact: true }).fill(mine.url);
    await page.getByLabel('Key', { exact: true }).fill('sk-secret');
    await page.goto(link);
    await page.getByText('From the link').waitFor();
    await reads('calls', /Expect up to about \d+ calls/);
    await train();
    expect(new Set(theirs.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  });

  it('has a server play, and keeps its key out of the run, the link and storage', async () => {
    const { url, requests } = await serveChat('<b>Hm.');
    await choosePreset(page, 'webllm-policy');
    await reads('webllm-fit', /needs WebGPU/);
    await page.getByLabel('The policy runs on').selectOption('openai');
    await page.getByLabel('Address', { exact: true }).fill(url);
    await page.getByLabel('Key', { exact: true }).fill('sk-secret');
    await train(BRIEFLY);
    expect(await page.getByRole('list', { name: 'Steps' }).innerText()).toContain('<b>Hm.');
    expect(requests[0].headers.authorization).toBe('Bearer sk-secret');
    const run = await downloadFolder(page, 'Download');
    const files = ['config.json', 'checkpoint.safetensors'].map((file) => readFileSync(join(run, file), 'utf8'));
    const kept = JSON.stringify([files, page.url(), await page.context().storageState({ indexedDB: true })]);
    expect([kept.includes(url), kept.includes('sk-secret')]).toEqual([true, false]);
  });
});

describe.runIf(available.chromium)('WebLLM in the page', () => {
  let fetches, double;
  function middleware(request, response, next) {
    if (!request.url.includes('webllm.worker')) return next();
    fetches++;
    return double ? response.setHeader('content-type', 'text/javascript').end(double) : next();
  }
  beforeEach(() => void ([fetches, double] = [0, undefined]));
  withEachPage((opened) => (page = opened), { ...MISSING_FILES, webgpu: true, middleware });

  it('is fetched on demand, lists its own catalogue, and explains a refused download', async () => {
    await page.waitForLoadState('networkidle');
    expect(fetches).toBe(0);

    const asked = await answerHub();
    await choosePreset(page, 'webllm-policy');
    await reads('webllm-fit', /has the features that it needs: about \d+ MB to download, \d\.\d GB of GPU memory/);
    expect(fetches).toBeGreaterThan(0);
    expect(await page.getByLabel('WebLLM model').getByRole('option').count()).toBeGreaterThan(100);
    await train({ 'Chat model/Retries': 0 });
    await alerts(/WebLLM failed once .* Check that huggingface.co and raw.githubusercontent.com can be reached/);
    // Only the real engine asks for this.
    expect(asked).toContain('mlc-chat-config.json');
    await expectAccessible(page);
  });

  describe('with a double of its engine', () => {
    const outDir = available.chromium && scratchFolder();
    beforeAll(() => {
      const lib = {
        entry: join(import.meta.dirname, '../support/webllm-double.worker.ts'),
        formats: ['es'],
        fileName: 'worker',
      };
      return build({ configFile: false, logLevel: 'error', publicDir: false, build: { outDir, lib, minify: false } });
    });

    async function useDouble(preset) {
      double = readFileSync(join(outDir, 'worker.js'));
      await answerHub();
      await choosePreset(page, preset);
    }

    it.each(['alfworld', 'twenty-questions'])('plays %s', async (env) => {
      await useDouble('webllm-policy');
      await page.getByLabel('It plays').selectOption(env);
      await train(BRIEFLY);
      expect(await page.getByRole('list', { name: 'Steps' }).innerText()).toContain('<b>Let me see.');
    });

    it('is timed in the benchmark, and one reply is in the report', async () => {
      await useDouble('webllm-policy');
      await openView(page, 'Benchmark');
      for (const name of ['matmul', 'train-tiny', 'advantages', 'Profile an iteration']) {
        await page.getByLabel(name).uncheck();
      }
      for (const name of ['rollout', 'Cut the work down', 'With WebLLM']) await page.getByLabel(name).check();
      await press(page, 'Measure');
      expect(await page.getByRole('group', { name: 'Figures' }).innerText()).toMatch(/WebLLM, unchecked [1-9]/);
      expect(readFileSync(await downloadFile(page, 'Save as Markdown'), 'utf8')).toMatch(
        /Model: SmolLM2.*\s+Prompt: .*\s+Reply: "<b>Let me see\."\s+Speed: [\d.]+ tokens\/s/,
      );
    });

    it('judges the episodes of a tiny agent', async () => {
      await useDouble('webllm-critic');
      await train(BRIEFLY);
      expect(await page.getByRole('list', { name: 'Verdicts' }).innerText()).toMatch(/^\d\.\d[^]*<b>Let me see\./);
      await expectAccessible(page);
    });
  });
});
