import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { adapterFolder, copyOf, edited, expectedOf, modelFolder, REAL_SHAPES } from '../support/pretrained.ts';
import { expectRefusal, gymlet, gymletJson, INTERRUPTED, launch, readJson } from '../support/program.ts';
import { COMMIT, serve, serveChat, serveHub } from '../support/servers.ts';

const sets = (settings) => Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${value}`]);
const newFolder = () => join(scratchFolder(), 'new');
const BRIEF = { 'rollout.tasks': 2, 'evaluation.episodes': 6, 'rollout.temperature': 4, iterations: 2 };
const trainLora = (model, ...flags) => [
  ...['train', '--preset', 'smollm-lora', '--device', 'cpu'],
  ...sets({ ...BRIEF, 'pretrained.model': model }),
  ...flags,
];

const expected = expectedOf('qwen2');
const score = (model, ...flags) =>
  gymletJson(['score', '--model', model, '--text', expected.text, '--json', '--device', 'cpu', ...flags]);

/** Of the last three tokens, from the logits that the fixture keeps for the last four places. */
function referenceLogprobs(key) {
  const logits = expected.values(key);
  return range(3).map((i) => {
    const row = logits.subarray((i * logits.length) / 4, ((i + 1) * logits.length) / 4);
    return row[expected.tokens.at(i - 3)] - Math.log(row.reduce((total, logit) => total + Math.exp(logit), 0));
  });
}

describe('gymlet score and merge', () => {
  it('rounds the weights to the precision that is asked for', async () => {
    const model = modelFolder('qwen2');
    const [exact, rounded] = [await score(model), await score(model, '--precision', '8')];
    expect(rounded.logprobs).toBeAllClose(exact.logprobs, 0.1);
    expect(rounded.logprobs).not.toBeAllClose(exact.logprobs, 1e-3);
    await expectRefusal(['score', '--model', model, '--text', 'a', '--precision', '6'], /16, 8, 4 or auto/);
  });

  it('agree with transformers and PEFT', async () => {
    const [model, adapter, out] = [modelFolder('qwen2'), adapterFolder('qwen2'), newFolder()];
    const { tokens, logprobs, ...rest } = await score(model);
    expect([tokens, logprobs.length, rest]).toEqual([expected.tokens, tokens.length - 1, {}]);
    expect(logprobs.slice(-3)).toBeAllClose(referenceLogprobs('logits'), 1e-4);
    expect((await gymlet(['merge', adapter, '--model', model, '--out', out])).code).toBe(0);
    for (const adapted of [await score(model, '--adapter', adapter), await score(out)]) {
      expect(adapted.logprobs.slice(-3)).toBeAllClose(referenceLogprobs('adapted'), 1e-4);
    }
    await expectRefusal(['merge', adapter, '--model', model, '--out', out], /not an empty folder/);
  });

  it('read a tiny model’s run too', async () => {
    const run = newFolder();
    await gymletJson(['train', '--preset', 'rosa-bandit', '--iterations', 1, '--device', 'cpu', '--out', run]);
    const { tokens, logprobs } = await gymletJson(['score', '--model', run, '--text', '<s> <act> a', '--json']);
    expect([tokens.length, logprobs.length]).toEqual([3, 2]);
  });

  it.each([
    [['--model', 'no such model', '--text', 'a'], /neither a folder nor a Hugging Face id/],
    [['--model', modelFolder(), '--text', ''], /--text has no tokens/],
    [['--model', modelFolder(), '--text', '7'.repeat(2000)], /the context of .* is 1024/],
    [['--model', modelFolder(), '--adapter', adapterFolder('qwen3'), '--text', 'a'], /model that it was trained on/],
  ])('refuse %#', (flags, message) => expectRefusal(['score', ...flags], message));
});

describe('training with LoRA', () => {
  it('downloads once, resumes offline to the same adapter, and lists and deletes the download', async () => {
    const hub = await serveHub(modelFolder('llama3'));
    const options = { env: { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder(), HF_TOKEN: 'hf_secret' } };
    const [whole, parts] = [newFolder(), newFolder()];
    const first = await gymlet(trainLora('owner/name', '--out', whole), options);
    expect(first.stderr).toMatch(/owner\/name@c{40} fits: .* of memory\. An iteration takes roughly/);
    await gymlet(trainLora('owner/name', '--set', 'iterations=1', '--out', parts), options);
    await gymlet(['train', '--resume', parts, '--iterations', 2], options);
    const shards = hub.requests.map(({ url }) => url).filter((url) => /-of-\d+\.safetensors$/.test(url));
    expect(shards).toHaveLength(3);
    const adapterOf = (run) => readFileSync(join(run, 'adapter/adapter_model.safetensors'));
    expect(adapterOf(parts)).toEqual(adapterOf(whole));
    expect(readJson(whole, 'adapter/adapter_config.json').base_model_name_or_path).toBe('owner/name');
    expect(everythingIn(whole) + first.stderr).not.toContain('hf_secret');

    const models = async (...flags) => JSON.parse((await gymlet(['models', '--json', ...flags], options)).stdout);
    expect(await models()).toEqual([{ id: 'owner/name', bytes: expect.any(Number), whole: true, commits: [COMMIT] }]);
    expect(await models('--delete', 'owner/name')).toEqual([]);
  });

  it('says whether a model fits from its config alone, and downloads none that does not', async () => {
    const folder = scratchFolder();
    const hub = await serveHub(folder);
    const options = { env: { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder() } };
    writeFileSync(join(folder, 'config.json'), JSON.stringify(REAL_SHAPES['Qwen2.5-0.5B']));
    const { stdout } = await gymlet(trainLora('owner/small', '--dry-run'), options);
    expect(stdout).toMatch(/fits: 494M parameters in 989 MB of files, and up to 1\.9 GB of memory/);

    const huge = { ...REAL_SHAPES['Llama-3.2-1B'], num_hidden_layers: 200 };
    writeFileSync(join(folder, 'config.json'), JSON.stringify(huge));
    const out = newFolder();
    await expectRefusal(
      trainLora('owner/huge', '--out', out),
      /needs about \d+.* GB at 4 bits, which .* cannot give/,
      options,
    );
    expect([
      hub.requests.filter(({ method }) => method === 'GET').map(({ url }) => url.split('/').at(-1)),
      existsSync(out),
    ]).toEqual([['config.json', 'config.json'], false]);
  });

  it('stops at once in a download', async () => {
    const hub = await serveHub(modelFolder(), { cutAfter: 100, hangs: true });
    const env = { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder() };
    const { stop, ended } = launch(trainLora('owner/name', '--out', newFolder()), { env });
    await vi.waitUntil(() => hub.requests.at(-1)?.url.endsWith('.safetensors'), 200_000);
    stop();
    expect(await ended).toMatchObject({ code: INTERRUPTED, stderr: expect.stringContaining('Stopped while loading') });
  });

  it('goes on from a PEFT adapter, and needs its model named', async () => {
    const out = newFolder();
    const adapter = ['--set', `pretrained.adapter=${adapterFolder('qwen2')}`, '--set', 'iterations=0', '--out', out];
    await expectRefusal(trainLora('""', ...adapter), /Set pretrained.model too/);
    await gymletJson(trainLora(modelFolder('qwen2'), ...adapter));
    const { logprobs } = await score(modelFolder('qwen2'), '--adapter', out);
    expect(logprobs.slice(-3)).toBeAllClose(referenceLogprobs('adapted'), 1e-4);
  });

  it('refuses an unsupported architecture by name', () => {
    const folder = edited(modelFolder(), 'config.json', { model_type: 'gpt2', architectures: ['GPT2LMHeadModel'] });
    return expectRefusal(trainLora(folder, '--out', newFolder()), /"GPT2LMHeadModel"/);
  });
});

function everythingIn(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.includes('.'));
  return files.map((name) => readFileSync(join(folder, name), 'latin1')).join();
}

describe('a chat model', () => {
  const KEY = { env: { GYMLET_API_KEY: 'sk-secret' } };
  const onServer = ({ url }) => sets({ 'chat.provider': 'openai', 'chat.url': url, 'chat.retries': 0 });
  const briefly = sets({ iterations: 1, 'evaluation.episodes': 2, 'env.maxSteps': 2 });

  it.each(['webllm-policy', 'webllm-critic'])('serves %s from a server, whose key is kept nowhere', async (preset) => {
    const [server, out] = [await serveChat(), newFolder()];
    const train = ['train', '--preset', preset, '--device', 'cpu', '--out', out, ...briefly];
    await expectRefusal(train, /WebLLM runs only in the page/);
    const { code, stdout, stderr } = await gymlet([...train, ...onServer(server)], KEY);
    expect([code, server.requests[0].headers.authorization], stderr).toEqual([0, 'Bearer sk-secret']);
    expect(everythingIn(out) + stdout + stderr).not.toContain('sk-secret');
    expect(await gymletJson(['eval', out, '--json'])).toMatchObject({ episodes: 2 });
  });

  it('ends with one line when its server fails', async () => {
    const server = await serve((_, response) => response.writeHead(500).end('sk-secret is broke'));
    const train = ['train', '--preset', 'webllm-policy', '--out', newFolder(), ...onServer(server)];
    expect(await gymlet(train, KEY)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/\nerror: .*failed once \(status 500, "\[key\] is broke"\).*\n$/),
    });
  });

  it('runs in our engine as the oracle of a game played by hand', async () => {
    const oracle = sets({ 'env.oracle': 'chat', 'chat.provider': 'engine', 'chat.model': modelFolder() });
    const { stdout } = await gymlet(['play', 'twenty-questions', '--json', ...oracle], { input: 'Is it shy?\n' });
    expect(JSON.parse(stdout.trim().split('\n')[1]).observation).toMatch(/(Yes|No)\.$/);
  });
});

describe('a stored run of format 2', () => {
  it('with an adapter is measured as it was, and goes on', async () => {
    const hub = await serveHub(modelFolder());
    const options = { env: { HF_ENDPOINT: hub.url, GYMLET_CACHE: scratchFolder() } };
    const folder = copyOf(fixture('lora-format-2'));
    const { after } = readJson(folder, 'summary.json');
    expect(JSON.parse((await gymlet(['eval', folder, '--json', '--device', 'cpu'], options)).stdout)).toMatchObject(
      after,
    );
    const { stdout } = await gymlet(['train', '--resume', folder, '--iterations', 3], options);
    expect(JSON.parse(stdout).iterations).toBe(3);
  });

  it('of a chat model is measured as it was', async () => {
    const folder = fixture('react-format-2');
    const flags = ['--json', '--device', 'cpu', '--set', `chat.model=${modelFolder()}`];
    expect(await gymletJson(['eval', folder, ...flags])).toMatchObject(readJson(folder, 'summary.json').after);
  });
});
