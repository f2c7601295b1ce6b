/** The program against `transformers` and PEFT, on a run's exports and on the real SmolLM2. */
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { nodePlatform } from '../../src/cli/platform.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { tokenizerOf } from '../../src/models/piece-tokenizer.ts';
import { ChatTokenizer } from '../../src/models/pretrained/chat-tokenizer.ts';
import { ChatPrompter } from '../../src/prompting/chat-prompter.ts';
import { available, scratchFolder } from '../support/available.ts';
import { FAMILIES, modelFolder } from '../support/pretrained.ts';
import { fileWith, gymlet, gymletJson } from '../support/program.ts';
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
