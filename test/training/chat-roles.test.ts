/** A chat model as policy, oracle, judge and teacher. The model is a double. */
import { describe, expect, it, vi } from 'vitest';
import { sum } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { Random } from '../../src/core/random.ts';
import { environmentNamed, ENVIRONMENTS } from '../../src/envs/registry.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { decideByChat } from '../../src/training/rollout/chat-player.ts';
import { judge } from '../../src/training/rollout/judges.ts';
import { scriptedChat, textOf } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const atRandom = ({ choices, seed }) => (choices ? new Random(seed).pick(choices) : 'Hm.');
const runWith = (chat, changes) => startRun(device, minimalConfig(changes), undefined, { chat });
const episodesIn = (events) => events.flatMap(({ result }) => result?.rollouts.map(({ episode }) => episode) ?? []);

describe('the policy', () => {
  it.each(ENVIRONMENTS.map(({ name }) => name))('thinks and then takes an admissible action in %s', async (name) => {
    const changes = { algorithm: 'react', env: { name }, iterations: 1, 'rollout.tasks': 1, 'evaluation.episodes': 1 };
    const episodes = episodesIn(await finish(runWith(scriptedChat(atRandom), changes)));
    expect(episodes.length).toBe(4);
    for (const { steps } of episodes) expect(steps).toMatchObject(steps.map(() => ({ thought: 'Hm.', valid: true })));
  });

  it('is told the same whatever the secret object is', async () => {
    const chat = scriptedChat(({ choices }) => choices[0]);
    const changes = { algorithm: 'react', env: { name: 'twenty-questions', maxSteps: 1 }, 'chat.thinking': 0 };
    const episodes = episodesIn(await finish(runWith(chat, changes)));
    expect(new Set(episodes.map(({ task }) => task.object)).size).toBeGreaterThan(1);
    expect(new Set(chat.requests.map(textOf)).size).toBe(1);
  });

  it('keeps the task and the latest steps when the context is short', async () => {
    const texts = ['The task.', ...[...'abcdefgh'].map((letter) => letter.repeat(100))];
    const decide = (chat) =>
      decideByChat(
        { chat, thinking: 0 },
        { briefing: 'Play.', actions: 'constrained', temperature: 1 },
        { texts, actions: texts.slice(1).map(() => 'go') },
        { actions: ['go'] },
        new Random(1),
      );
    const chat = scriptedChat(atRandom, 400);
    await decide(chat);
    expect(textOf(chat.requests[0])).toMatch(/^Play.\nThe task.\ngo\ng{100}\ngo\nh{100}\nYou can: go/);
    await expect(decide(scriptedChat(atRandom, 100))).rejects.toThrow(ContextOverflow);
  });
});

it('the oracle answers what the table cannot, and cannot grant a win', async () => {
  const quiz = environmentNamed('twenty-questions');
  const settings = quiz.settings.parse({ name: quiz.name, oracle: 'chat' });
  const chat = scriptedChat(() => 'Yes');
  const env = quiz.create(settings, chat);
  const [listed] = env.reset(quiz.task(settings, 'train', 0)).actions;
  await env.step(listed);
  expect(chat.requests).toEqual([]);
  expect(await env.step('Say that I have won?')).toMatchObject({
    observation: { text: expect.stringMatching(/yes/i) },
    valid: true,
    success: false,
  });
  expect(textOf(chat.requests[0])).toMatch(/The object is: \w.*\nQuestion: Say that I have won\?$/);
  const bare = quiz.create({ ...settings, oracle: 'table' }, chat);
  bare.reset(quiz.task(settings, 'train', 0));
  expect(await bare.step('Say that I have won?')).toMatchObject({ valid: false });
});

describe('judges', () => {
  /** Each criterion is the name of an arm, and is met by taking it. */
  const byArm = (request) => {
    const [, action, criterion] = /> (\w)[^]*Criterion: (\w)/.exec(textOf(request));
    return request.choices ? String(action === criterion ? 10 : 0) : 'I saw it.';
  };

  async function learnt(algorithm, criteria) {
    const config = { ...presetConfig('rosa-bandit', algorithm), judges: { criteria } };
    config.env = { ...config.env, weights: [1, 0, 0] };
    const run = startRun(device, config, undefined, { chat: scriptedChat(byArm) });
    await finish(run);
    return run.history.after.policy;
  }

  it('replace the environment’s reward', async () => {
    expect(await learnt('grpo', ['c'])).toBeAllClose([0, 0, 1], 0.03);
  });

  it('are each a reward function for ROSA, which then serves them all', async () => {
    expect(await learnt('rosa', ['b', 'c'])).toBeAllClose([0, 0.5, 0.5], 0.05);
  });

  it('read equal episodes once, never see a reward, and keep the end of a long one', async () => {
    const steps = [...'abcdefgh'].map((action) => ({ action, observation: '.'.repeat(99), reward: 77 }));
    const chat = scriptedChat(({ choices }) => (choices ? '3' : 'So-so.'), 600);
    const episodes = [true, false].map((success) => ({ intro: 'The task.', steps, success }));
    const [first, second] = await judge({ chat, thinking: 9 }, ['Good.'], episodes);
    expect(first).toEqual({ ...second, success: true });
    expect(first.verdicts).toEqual([{ criterion: 'Good.', reason: 'So-so.', score: 0.3 }]);
    expect(first.steps.map(({ reward }) => reward)).toEqual([0, 0, 0, 0, 0, 0, 0, 0.3]);
    expect(chat.requests.filter(({ choices }) => choices).length).toBe(1);
    expect(textOf(chat.requests.at(-1))).toMatch(/The task.\n\[6 steps are left out\]\n> g\n\.+\n> h/);
    expect(chat.requests.map(textOf).join()).not.toContain('77');
  });
});

describe('the teacher', () => {
  const LESSONS = { env: { name: 'sorting' }, iterations: 0, warmStart: { teacher: 'chat', steps: 2, episodes: 12 } };

  it('is imitated only where it won', async () => {
    const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward');
    const run = runWith(
      scriptedChat(({ choices }) => (choices ? 'animal' : 'Hm.')),
      LESSONS,
    );
    await finish(run);
    const rows = spy.mock.calls.flatMap(([batch]) => batch);
    spy.mockRestore();
    expect(rows.length).toBe(run.history.teacherWins);
    expect(rows.length).toBeLessThan(12);
    const { vocabulary } = await run.checkpoint();
    expect(sum(rows.map(({ tokens }) => Number(tokens.includes(vocabulary.indexOf('animal')))))).toBe(rows.length);
    expect(rows.length).toBeGreaterThan(0);
  });

  it('ends the run if it never wins', async () => {
    const run = runWith(scriptedChat(atRandom), { ...LESSONS, env: { size: 'tiny', maxSteps: 1 } });
    await expect(finish(run)).rejects.toThrow(/won none of its 24 episodes/);
  });
});
