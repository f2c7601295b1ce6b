/** Whole runs of a small pretrained model with LoRA. */
import { describe, expect, it } from 'vitest';
import { ALGORITHMS } from '../../src/algorithms/registry.ts';
import { ChatPrompter } from '../../src/prompting/chat-prompter.ts';
import { readDecision } from '../../src/prompting/free-replies.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { onEachDevice, open } from '../support/devices.ts';
import { loadFixture } from '../support/pretrained.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const loraConfig = (changes) =>
  minimalConfig({
    iterations: 2,
    env: { name: 'twenty-questions', objects: 2, maxSteps: 2 },
    pretrained: { model: 'fixture', rank: 2 },
    rollout: { tasks: 1, groupSize: 4 },
    warmStart: { steps: 1, episodes: 2 },
    evaluation: { episodes: 2, every: 0 },
    'optimizer.learningRate': 0.01,
    ...changes,
  });

const rolloutsOf = (events) => events.flatMap(({ result }) => result?.rollouts ?? []);

onEachDevice('a run with LoRA', (on) => {
  const methods = ALGORITHMS.filter(({ kind }) => kind === 'weights').map(({ name }) => name);

  // The other methods add no kernel on a GPU that these do not use with an adapter.
  it.each(on.kind === 'cpu' ? methods : ['beacon', 'ppo', 'envrl'])('changes the adapter under %s', async (name) => {
    const { base } = await loadFixture(on.device);
    // In its head start, NLAC changes only the critic.
    const algorithm = name === 'nlac' ? { name, headStart: 0, backups: 4, refinements: 4, futures: 2 } : name;
    const [env, rollout] = [
      { name: 'bandit', weights: [1], emptyArms: 2 },
      { tasks: 8, groupSize: 4, temperature: 4 },
    ];
    const warmStart = { steps: 0, observations: 0, inverse: 0 };
    const config = loraConfig({ algorithm, env, rollout, warmStart, iterations: 1, 'loss.kl': 0, 'chat.thinking': 2 });
    const run = startRun(on.device, config, undefined, { base });
    await finish(run);
    const { weights, copies } = await run.checkpoint();
    const updates = run.actor.learner.layout.updates.flat();
    const isMoved = (flat) => updates.map(({ up }) => flat.subarray(up.offset, up.offset + up.length).some(Boolean));
    expect([isMoved(copies.reference), isMoved(weights)]).toEqual([Array(21).fill(false), Array(21).fill(true)]);
    expect(run.history.metrics[0].logprobGap).toBeLessThan(1e-4);
  });
});

describe('a run with LoRA', async () => {
  const device = await open('cpu');
  const { base, adapter } = await loadFixture(device);
  const { tokenizer } = base;

  it.each([
    ['by choice', {}],
    ['in free text', { 'rollout.actions': 'free', 'rollout.maxReplyTokens': 12 }],
  ])('trains on what it sampled when the context runs out, %s', async (_, changes) => {
    const { base } = await loadFixture(device, 'qwen2');
    const short = { 'env.maxSteps': 8, 'env.objects': 30, 'pretrained.context': 240, 'rollout.groupSize': 2 };
    const run = startRun(device, loraConfig({ ...short, ...changes, iterations: 1 }), undefined, { base });
    const sequences = rolloutsOf(await finish(run)).map(({ sequences }) => sequences);
    expect(Math.max(...sequences.map(({ length }) => length))).toBeGreaterThan(1);
    expect(Math.max(...sequences.flat().map(({ tokens }) => tokens.length))).toBeLessThanOrEqual(240);
    expect(run.history.metrics[0].logprobGap).toBeLessThan(1e-4);
  });

  it('ends the same whether or not it is saved and restored after every step', async () => {
    const config = loraConfig({ algorithm: 'ppo', 'pretrained.targets': ['q_proj', 'down_proj'] });
    const straight = startRun(device, config, undefined, { base });
    await finish(straight);
    let restored = startRun(device, config, undefined, { base });
    while (restored.phase !== 'finished') {
      await restored.advance();
      const saved = decodeCheckpoint(encodeCheckpoint(await restored.checkpoint()), 'saved');
      restored = startRun(device, config, saved, { base });
    }
    const [one, other] = [await straight.checkpoint(), await restored.checkpoint()];
    expect({ ...other, history: other.history.metrics }).toEqual({ ...one, history: one.history.metrics });
    const { base: another } = await loadFixture(device, 'qwen3');
    expect(() => startRun(device, config, one, { base: another })).toThrow(
      /not the model that this run was trained on/,
    );
  });

  it('starts from a given adapter, and learns', async () => {
    const changes = { env: { name: 'bandit', weights: [0, 0, 1] }, algorithm: 'grpo', 'loss.kl': 0, iterations: 30 };
    const config = loraConfig({ ...changes, 'warmStart.steps': 0, 'rollout.groupSize': 32 });
    const run = startRun(device, config, undefined, { base, startingAdapter: adapter });
    expect((await run.checkpoint()).weights).toEqual(adapter.weights);
    await finish(run);
    expect(run.history.before.policy[2]).toBeLessThan(0.7);
    expect(run.history.after.policy[2]).toBeGreaterThan(0.95);
  });

  const OBSERVATIONS = ['A room.', 'A desk.'].map((text) => ({ text, actions: ['go', 'go on'] }));
  const promptOf = (system, ...texts) =>
    tokenizer.prompt([
      { role: 'system', content: system },
      ...texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content })),
    ]);

  it('writes an episode as the chat template would', () => {
    const prompter = new ChatPrompter(tokenizer, 'Play.', { actions: 'constrained', listActions: true });
    const transcript = prompter.begin(200);
    transcript.answer(prompter.ask(transcript, OBSERVATIONS[0]).replyFor('go on'));
    expect(prompter.ask(transcript, OBSERVATIONS[1]).prompt).toEqual(
      tokenizer.encode(promptOf('Play.', 'A room.\nYou can: go; go on', 'go on', 'A desk.\nYou can: go; go on')),
    );
  });

  it('keeps the sampled ids of a free reply, however the tokenizer would split its text, and closes it', () => {
    const prompter = new ChatPrompter(tokenizer, 'Play.', { actions: 'free', maxReplyTokens: 40 });
    const [transcript, text] = [prompter.begin(300), 'the desk is near\nAction: go'];
    const letters = [...text].flatMap((letter) => tokenizer.encode(letter));
    expect(letters).not.toEqual(tokenizer.encode(text));
    const { prompt, decisionOf } = prompter.ask(transcript, OBSERVATIONS[0]);
    const start = prompt.length;
    expect(decisionOf({ tokens: letters })).toEqual({ thought: 'the desk is near', action: 'go' });
    transcript.answer({ tokens: letters, targets: [] });
    const next = prompter.ask(transcript, OBSERVATIONS[1]).prompt;
    expect(next.slice(start, start + letters.length + 1)).toEqual([...letters, tokenizer.endOfTurn]);
  });
});

it.each([
  ['It is near.\nAction: go to desk 1', 'It is near.', 'go to desk 1'],
  ['**Action:** "Go to Desk 1".\nThen I look.', undefined, 'go to desk 1'],
  ['My last action: look.\r\nACTION: go to desk 1\r\n', 'My last action: look.', 'go to desk 1'],
  ['Hm <action>go to desk 1</action>', 'Hm', 'go to desk 1'],
  ['I wonder.\ndance', 'I wonder.', 'dance'],
  ['', undefined, ''],
])('reads the decision in %j', (text, thought, action) => {
  expect(readDecision(text, ['look', 'go to desk 1'])).toEqual({ thought, action });
});
