/** Exported GGUF files in the real llama.cpp and Ollama. See docs/development.md. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { nodePlatform } from '../../src/cli/platform.ts';
import { ChatTokenizer } from '../../src/models/pretrained/chat-tokenizer.ts';
import { scratchFolder } from '../support/available.ts';
import { FAMILIES, modelFolder } from '../support/pretrained.ts';
import { gymlet, gymletJson, readJson } from '../support/program.ts';
import { startLlamaCpp, startOllama } from '../support/real-servers.ts';
import { LABELLED_ROWS, trainOnRows } from '../support/rows.ts';

const REAL_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const TEXT = 'Zoë’s café sold 1,204 naïve 🍎s.\n\n\tif (x != 3.5) {  }\r\n東京 is   12';
/** It would end a Modelfile's quotes, and open a template's. */
const INSTRUCTIONS = 'Name the """team""" {{ .Prompt }} \\ for it. PARAMETER temperature 2';

async function post({ url }, path, body) {
  const response = await fetch(url + path, { method: 'POST', body: JSON.stringify(body) });
  expect(response.status, await response.clone().text()).toBe(200);
  return response.json();
}

async function trainAndExport(model, settings) {
  const all = {
    'pretrained.model': model,
    'env.instructions': INSTRUCTIONS,
    'env.validation': 0,
    iterations: 0,
    ...settings,
  };
  const { folder } = await trainOnRows(LABELLED_ROWS, all, 'own-task-smollm');
  const out = scratchFolder();
  const { code, stderr } = await gymlet(['export', folder, '--to', 'gguf', '--out', out]);
  expect(code, stderr).toBe(0);
  const tokenizer = await ChatTokenizer.read(nodePlatform().locate(model), Infinity);
  const { instructions } = readJson(folder, 'adapter/gymlet.json');
  const promptOf = (content) =>
    tokenizer.prompt([
      { role: 'system', content: instructions },
      { role: 'user', content },
    ]);
  return { folder, out, tokenizer, promptOf };
}

async function expectSameTokens(server, { tokenizer, promptOf }) {
  const { prompt } = await post(server, '/apply-template', { messages: [{ role: 'user', content: TEXT }] });
  expect(prompt).toBe(promptOf(TEXT));
  const { tokens } = await post(server, '/tokenize', { content: prompt, add_special: true, parse_special: true });
  expect(tokens).toEqual(tokenizer.encode(prompt));
}

it.each(FAMILIES)('llama.cpp gives a merged %s the same tokens and log-probabilities', async (name) => {
  const model = modelFolder(name);
  const run = await trainAndExport(model, {
    'warmStart.steps': 3,
    'warmStart.learningRate': 0.01,
    'evaluation.episodes': 1,
  });
  const server = await startLlamaCpp(join(run.out, 'model.gguf'));
  onTestFinished(server.close);
  await expectSameTokens(server, run);

  const text = 'the card is blocked, and a dog is an animal';
  const ours = await gymletJson([
    'score',
    '--model',
    model,
    '--adapter',
    run.folder,
    '--text',
    text,
    '--json',
    '--device',
    'cpu',
  ]);
  const theirs = [];
  for (let end = 1; end < ours.tokens.length; end++) {
    // A bias makes it write a plain letter, and leaves the probabilities that it reports alone.
    const request = { prompt: ours.tokens.slice(0, end), n_predict: 1, n_probs: 10_000, logit_bias: [['a', 100]] };
    const [{ top_logprobs: all }] = (await post(server, '/completion', request)).completion_probabilities;
    theirs.push(all.find(({ id }) => id === ours.tokens[end]).logprob);
  }
  expect(theirs).toBeAllClose(ours.logprobs, 0.03);
});

describe('SmolLM2, tuned and exported', () => {
  let run, rows;
  beforeAll(async () => {
    run = await trainAndExport(REAL_MODEL, {
      'warmStart.steps': 25,
      'warmStart.episodes': 4,
      'evaluation.episodes': 10,
    });
    const out = join(scratchFolder(), 'rows.csv');
    const { success } = await gymletJson(['eval', run.folder, '--json', '--device', 'cpu', '--out', out]);
    expect(success).toBeGreaterThan(0.6);
    rows = Papa.parse(readFileSync(out, 'utf8').trim(), { header: true }).data;
  }, 900_000);

  async function expectSameReplies(replyTo) {
    const replies = [];
    for (const { prompt } of rows) replies.push(await replyTo([{ role: 'user', content: prompt }]));
    expect(replies).toEqual(rows.map(({ reply }) => reply));
  }

  it('has a card with its result', () => {
    expect(readFileSync(join(run.out, 'README.md'), 'utf8')).toMatch(
      /succeeded on \d+% of 10 held-out tasks[^]*Card\/PIN/,
    );
  });

  it('gives the same tokens and replies in llama.cpp', async () => {
    const server = await startLlamaCpp(join(run.out, 'model.gguf'));
    onTestFinished(server.close);
    await expectSameTokens(server, run);
    await expectSameReplies(
      async (messages) =>
        (await post(server, '/v1/chat/completions', { messages, temperature: 0, max_tokens: 20 })).choices[0].message
          .content,
    );
  });

  describe('in Ollama', () => {
    let server;
    beforeAll(async () => {
      server = await startOllama();
      await server.create('mine', join(run.out, 'Modelfile'));
    });
    afterAll(() => server?.close());
    // Its threads wait for each other, which is very slow on a busy machine.
    const request = { model: 'mine', stream: false, options: { num_thread: 1 } };

    it('gives the same replies', () =>
      expectSameReplies(
        async (messages) => (await post(server, '/api/chat', { ...request, messages })).message.content,
      ));

    it('reads the same tokens', async () => {
      const { context } = await post(server, '/api/generate', {
        ...request,
        prompt: TEXT,
        options: { num_thread: 1, num_predict: 1 },
      });
      const expected = run.tokenizer.encode(run.promptOf(TEXT));
      expect(context.slice(0, expected.length)).toEqual(expected);
    });
  });
});
