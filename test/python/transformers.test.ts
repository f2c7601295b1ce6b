/** The program against `transformers` and PEFT, on a run's exports and on the real SmolLM2. */
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { nodePlatform } from '../../src/cli/platform.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { ownTask } from '../../src/envs/own-task/index.ts';
import { tokenizerOf } from '../../src/models/piece-tokenizer.ts';
import { ChatTokenizer } from '../../src/models/pretrained/chat-tokenizer.ts';
import { ChatPrompter } from '../../src/prompting/chat-prompter.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';
import { available, scratchFolder } from '../support/available.ts';
import { FAMILIES, modelFolder } from '../support/pretrained.ts';
import { fileWith, gymlet, gymletJson } from '../support/program.ts';
import { COPYING_ROWS, LABELLED_ROWS, trainOnRows } from '../support/rows.ts';
import { MINIMAL } from '../support/runs.ts';
import { withTransformers } from '../support/transformers.ts';

const REAL_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const TEXT = 'Zoë’s café sold 1,204 naïve 🍎s.\n\n\tif (x != 3.5) {  }\r\n東京 <|im_end|> is the capital of Japan';

const theirs = withTransformers();
const ours = (model, text, ...flags) => gymletJson(['score', '--model', model, '--text', text, '--json', ...flags]);

const largestGap = (a, b) => Math.max(...a.logprobs.map((logprob, i) => Math.abs(logprob - b.logprobs[i])));

function expectSame(label, found, expected, tolerance) {
  console.log(`${label}: the largest gap is ${largestGap(found, expected).toExponential(1)}`);
  expect(expected, label).toMatchObject({ tokens: found.tokens, unmatched: [] });
  expect(found.logprobs, label).toBeAllClose(expected.logprobs, tolerance);
}

/** Two steps of imitation, large enough to tell the adapter from none. */
async function trainAdapter(model) {
  const folder = scratchFolder();
  const config = {
    iterations: 0,
    env: 'sorting',
    pretrained: { model },
    warmStart: { steps: 2, episodes: 1, learningRate: 2e-3 },
    evaluation: { episodes: 1 },
  };
  await gymletJson(['train', '--config', fileWith(config), '--device', 'cpu', '--out', folder]);
  return join(folder, 'adapter');
}

it('transformers cuts any text into the pieces of a tiny model, as Gymlet does', async () => {
  const folder = scratchFolder();
  const config = {
    ...MINIMAL,
    iterations: 0,
    env: { ...MINIMAL.env, view: 'whole' },
    model: { ...MINIMAL.model, context: 256 },
  };
  await gymletJson(['train', '--config', fileWith(config), '--device', 'cpu', '--out', folder]);
  const text = `You arrive at cabinet 12. On the cabinet 120, you see a eggs 2, and a ${TEXT}`;
  const found = await theirs({ model: join(folder, 'model'), text });
  expect(found.tokens).toEqual(tokenizerOf(new RunFolder(folder).readPolicy().vocabulary).encode(text));
  expectSame('Pieces', await ours(folder, text), found, 1e-4);
});

describe('an exported model answers by itself', () => {
  const ODD = ['a\u00a0b\u3000c', 'ΟΔΟΣ İstanbul: "Zoë’s" (card)\nis 2:30-ish, 東京で🍎', '  my PIN  '];
  const askEach = (folder, questions) =>
    Promise.all(questions.map(async (text) => (await gymletJson(['ask', folder, '--text', text, '--json'])).reply));

  it.each([
    ['labels', LABELLED_ROWS.map((row) => ({ ...row, system: 'Sort "this" {{ mail }}.' })), {}],
    ['fields', COPYING_ROWS, { 'warmStart.steps': 300 }],
  ])('if it is a tiny model of %s', async (_, rows, settings) => {
    const { folder } = await trainOnRows(rows, { iterations: 2, ...settings });
    const questions = rows.filter((_, i) => i % Math.floor(rows.length / 6) === 0).map(({ prompt }) => prompt);
    const { prompts, replies } = await theirs({ model: join(folder, 'model'), questions: [...ODD, ...questions] });
    expect(replies.slice(ODD.length)).toEqual(await askEach(folder, questions));

    const { config, vocabulary } = new RunFolder(folder).readPolicy();
    const prompter = new WordPrompter(ownTask.view(config.env), tokenizerOf(vocabulary), config.rollout);
    const { preface } = ownTask.asking(config.env);
    const promptOf = (text) =>
      prompter.ask(prompter.begin(Infinity), { text: preface + text.trim(), actions: [] }).prompt;
    expect(prompts).toEqual([...ODD, ...questions].map(promptOf));
  });

  it.each(FAMILIES)('if it is merged into %s, whose template then brings the instructions', async (name) => {
    const instructions = 'Say "which" {{ team }}\\n, it’s urgent.';
    const settings = { 'pretrained.model': modelFolder(name), 'env.instructions': instructions, 'env.choose': false };
    const short = { 'warmStart.steps': 10, iterations: 0, 'evaluation.episodes': 1, 'env.validation': 0 };
    const { folder } = await trainOnRows(LABELLED_ROWS, { ...settings, ...short }, 'own-task-smollm');
    const merged = scratchFolder();
    expect((await gymlet(['merge', folder, '--out', merged])).code).toBe(0);
    const text = LABELLED_ROWS[0].prompt;
    const { prompts } = await theirs({ model: merged, questions: [text], limit: 1 });
    const tokenizer = await ChatTokenizer.read(nodePlatform().locate(modelFolder(name)), Infinity);
    const prompter = new ChatPrompter(tokenizer, instructions, { actions: 'constrained', maxReplyTokens: 1 });
    expect(prompts).toEqual([prompter.ask(prompter.begin(Infinity), { text, actions: [] }).prompt]);
  });
});

it('transformers loads a tiny model, and agrees on tokens and log-probabilities', async () => {
  const text = '<s> heat egg fridge <act> cabinet 12 closed <act> open cabinet 12 zeppelin </act>';
  const folder = scratchFolder();
  await gymletJson(['train', '--config', fileWith(MINIMAL), '--device', 'cpu', '--out', folder]);
  expectSame('Tiny', await ours(folder, text), await theirs({ model: join(folder, 'model'), text }), 1e-4);
});

it.each(FAMILIES)('PEFT loads an adapter trained on %s, and transformers the merged model', async (name) => {
  const model = modelFolder(name);
  const merged = scratchFolder();
  const adapter = await trainAdapter(model);
  const adapted = await ours(model, TEXT, '--adapter', adapter);
  expect(largestGap(adapted, await ours(model, TEXT))).toBeGreaterThan(0.01);
  expectSame(`${name} in PEFT`, adapted, await theirs({ model, adapter, text: TEXT }), 1e-4);
  await gymlet(['merge', adapter, '--out', merged]);
  expectSame(`${name} merged`, adapted, await theirs({ model: merged, text: TEXT }), 1e-4);
});

describe(REAL_MODEL, () => {
  const user = (content) => ({ role: 'user', content });
  const EPISODE = [
    { role: 'system', content: 'Play.' },
    user('A room.'),
    { role: 'assistant', content: 'go to desk 1' },
    user('A desk.'),
  ];
  const CONVERSATIONS = [EPISODE, [user(' Without a system message,\nand {{ braces }} ')]];
  const model = REAL_MODEL;
  let expected;

  beforeAll(async () => {
    // This downloads the model. If that fails, so does the suite: no other model can stand in for the real one.
    const { code, stderr } = await gymlet(['score', '--model', model, '--text', 'a']);
    expect(code, stderr).toBe(0);
    expected = await theirs({ model, text: TEXT, conversations: CONVERSATIONS });
  }, 900_000);

  it.each(available.gpu ? ['cpu', 'gpu'] : ['cpu'])(
    'has the same ids and log-probabilities on the %s',
    async (device) => {
      expectSame(`${model} on the ${device}`, await ours(model, TEXT, '--device', device), expected, 2e-3);
    },
  );

  it('has the same chat prompts, also when an episode builds one turn by turn', async () => {
    const tokenizer = await ChatTokenizer.read(nodePlatform().locate(model), 49152);
    const texts = CONVERSATIONS.map((messages) => tokenizer.prompt(messages));
    expect(texts.map((text) => ({ text, tokens: tokenizer.encode(text) }))).toEqual(expected.prompts);

    const [system, first, action, second] = EPISODE.map(({ content }) => content);
    const prompter = new ChatPrompter(tokenizer, system, { actions: 'constrained' });
    const transcript = prompter.begin(512);
    transcript.answer(prompter.ask(transcript, { text: first, actions: [action] }).replyFor(action));
    expect(prompter.ask(transcript, { text: second, actions: [action] }).prompt).toEqual(expected.prompts[0].tokens);
  });

  it('gives the same log-probabilities in PEFT with an adapter trained here', async () => {
    const adapter = await trainAdapter(model);
    const adapted = await ours(model, TEXT, '--adapter', adapter, '--device', 'cpu');
    expect(largestGap(adapted, expected)).toBeGreaterThan(0.05);
    expectSame(`${model} in PEFT`, adapted, await theirs({ model, adapter, text: TEXT }), 2e-3);
  });
});
