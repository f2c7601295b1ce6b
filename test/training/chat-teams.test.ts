/** Passphrase, a team on one's own file, and the check of a model's roles. The chat model is a double. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { deal } from '../../src/envs/passphrase/cards.ts';
import { createEnv, scriptedPlayerOf } from '../../src/envs/registry.ts';
import { checkConfig } from '../../src/training/config/check-config.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { checkPlayers } from '../../src/training/config/roles.ts';
import { estimateCalls } from '../../src/training/cost/call-estimate.ts';
import { checkRoles, describeCheck } from '../../src/training/inspect/role-check.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { ablePlayer, scriptedChat, textOf } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const envOf = (env) => parseConfig({ env }, 'test').env;

async function trained(config, answer) {
  const chat = scriptedChat(answer);
  const run = startRun(device, config, undefined, { chat });
  const events = await finish(run);
  return { ...run.history, chat, run, events };
}

describe('Passphrase', () => {
  const CARDS = [
    ['red', 'Paris', 'fox', '2'],
    ['cat', '12', 'green', 'Tokyo'],
  ];

  it.each([
    ['mistakes', ['"paris".', 'I say GREEN'], 1, 'Ada was right: Ada must say the city. Ben was right'],
    ['mistakes', ['Paris', '12'], 0.5, 'Ben was wrong: Ben must say the colour.'],
    ['mistakes', ['red Paris fox 2', 'greenish'], 0, 'Ada was wrong'],
    ['passphrase', ['Paris', 'cat'], 0.5, 'The passphrase was: Paris, green.'],
  ])('with the feedback %s, pays %j %d', (feedback, words, reward, ending) => {
    const env = createEnv(envOf({ name: 'passphrase', feedback }));
    env.reset({ cards: CARDS });
    const last = words.map((word) => env.step(word)).at(-1);
    expect([last.reward, last.success, last.done]).toEqual([reward, reward === 1, true]);
    expect(last.observation.text).toContain(ending);
  });

  it('shows an agent its own card alone, and is lost by any one mistake', () => {
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 20 }), fc.nat(), fc.nat(), (agents, seed, at) => {
        const settings = envOf({ name: 'passphrase', agents });
        const [env, script, task] = [createEnv(settings), scriptedPlayerOf(settings), deal(agents, 'train', seed)];
        let last = { observation: env.reset(task) };
        for (const [i, card] of task.cards.entries()) {
          expect(last.observation.text.split(': ')[1]).toBe(`${card.join(', ')}.`);
          const right = script(last.observation);
          last = env.step(i === at % agents ? card.find((word) => word !== right) : right);
        }
        expect([last.success, last.reward]).toEqual([false, (agents - 1) / agents]);
      }),
    );
  });

  it('holds out 200 different deals, of words that training never shows', () => {
    const [train, heldOut] = ['train', 'heldOut'].map((split) => range(200).map((i) => deal(2, split, i).cards));
    expect(new Set(heldOut.map(String)).size).toBe(200);
    expect(heldOut.flat(2).filter((word) => train.flat(2).includes(word))).toEqual([]);
  });

  const passphrase = (algorithm, agents) =>
    withSettings(presetConfig('langmarl-passphrase', algorithm), [
      ['env.agents', agents],
      ['evaluation.episodes', 20],
    ]);

  it.each([
    ['langmarl', 2],
    ['langmarl', 20],
    ['textgrad', 20],
    ['well-written', 20],
  ])('is learned by %s with an able model and %i agents', async (algorithm, agents) => {
    const { before, after, metrics } = await trained(passphrase(algorithm, agents), ablePlayer);
    expect([before.success < 0.3, after.success]).toEqual([true, 1]);
    expect(metrics[0].roleDivergence).toBeGreaterThan(0.1);
  });

  it('is not learned from a critic who says nothing of use', async () => {
    const useless = (request) => ablePlayer(request).replace(request.fields ? /must say the \w+/g : /$^/, 'erred');
    const { before, after } = await trained(passphrase('langmarl', 2), useless);
    expect(after).toEqual(before);
  });

  it('has a chain of thought before each word, though the preset has no thinking', async () => {
    const config = passphrase('cot', 2);
    const { chat, run } = await trained(config, ablePlayer);
    expect(chat.requests[0]).toMatchObject({ maxTokens: 64 });
    expect(textOf(chat.requests[1])).toMatch(/Think step by step\.\nHm\.\nGive your answer/);
    expect(run.ledger.calls).toBe((await estimateCalls(config)).inAll);
  });
});

describe('a team on one’s own file', () => {
  const CODE = '```js\nfunction f() {\n  return 1;\n}\n```';
  const row = (prompt) => ({ row: 1, kind: 'all', prompt, answer: 'yes' });
  const tasks = { source: 'f', notes: [], train: [row('Is it\nso?')], heldOut: [row('Is it\nnot?')] };
  const env = { name: 'own-task', agents: 3, choose: false, validation: 0, tasks };

  it('passes on whole speeches, and scores the last agent’s answer', async () => {
    const config = minimalConfig({ algorithm: 'react', env, iterations: 1, 'chat.thinking': 0 });
    const { chat, after } = await trained(config, (request) => (/You are Cleo/.test(textOf(request)) ? 'yes' : CODE));
    expect(after.success).toBe(1);
    expect(textOf(chat.requests[2])).toContain(`Is it\nnot?\nAda said: ${CODE}\nBen said: ${CODE}\nYou give the final`);
    expect(chat.requests.slice(0, 3).map(({ maxTokens }) => maxTokens)).toEqual([512, 512, 512]);
  });

  it('has its last agent choose among the labels', async () => {
    const config = minimalConfig({ algorithm: 'react', env: { name: 'own-task', agents: 2 }, iterations: 1 });
    const { events } = await trained(config, ({ choices }) => choices?.[0] ?? 'Perhaps.');
    const { steps } = events.find(({ result }) => result).result.rollouts[0].episode;
    expect(steps.map(({ action, thought }) => [action === 'Perhaps.', thought])).toEqual([
      [true, undefined],
      [false, 'Perhaps.'],
    ]);
  });

  it('is refused where weights are trained, as well-written instructions are where there are none', () => {
    expect(() => checkPlayers(minimalConfig({ env }))).toThrow(/set env.agents=1/);
    expect(() => checkPlayers(minimalConfig({ env, algorithm: 'well-written' }))).toThrow(/your own as policies/);
  });
});

describe('the check of a model', () => {
  const judging = (verdictOf) => (request) =>
    request.fields
      ? JSON.stringify(Object.fromEntries(request.fields.map(({ name }) => [name, verdictOf(name)])))
      : ablePlayer(request);
  const deaf = (request) => (request.choices ? new Random(textOf(request)).pick(request.choices) : ablePlayer(request));

  it.each([
    ['is able', ablePlayer, true, 10, /can play both/],
    ['ignores instructions', deaf, false, 10, /Give the policy a/],
    ['blames everybody', judging(() => 'wrong'), true, 0, /Give the critic a/],
    ['blames the first agent', judging((name) => (name.startsWith('Ada') ? 'wrong' : 'right')), true, 4, /critic a/],
    ['writes no JSON', (request) => (request.fields ? 'Fine.' : ablePlayer(request)), true, 0, /critic a/],
  ])('knows one that %s', async (_, answer, isActor, found, advice) => {
    const chat = scriptedChat(answer);
    const resources = { device, envs: new LocalEnvBatch(), chats: { policy: chat, critic: chat } };
    const result = await checkRoles(resources, checkConfig());
    expect([result.actor.passed, result.critic.found, result.critic.passed]).toEqual([isActor, found, found === 10]);
    expect(describeCheck(result).advice).toMatch(advice);
  });
});
