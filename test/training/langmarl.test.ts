/** The methods that learn in text. The chat model is a double. */
import { describe, expect, it } from 'vitest';
import { account } from '../../src/algorithms/instructions/account.ts';
import { creditEpisode, readNotes } from '../../src/algorithms/langmarl/critic.ts';
import { range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { estimateCalls } from '../../src/training/cost/call-estimate.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { readPolicies } from '../../src/training/files/text-policies.ts';
import { plantedMistake, scriptedChat, textOf } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const FIRST = 'Do what brings the goal nearer.';
const teamConfig = (algorithm = {}, changes = {}) =>
  minimalConfig({
    algorithm: { name: 'langmarl', validation: 3, ...algorithm },
    env: { name: 'maths', agents: 2 },
    iterations: 2,
    'rollout.tasks': 1,
    ...changes,
  });

async function trained(answer, algorithm, changes) {
  const chat = scriptedChat(answer);
  const run = startRun(device, teamConfig(algorithm, changes), undefined, { chat });
  await finish(run);
  return { ...run.history, policies: run.agent.policies, chat, run };
}

it('credits a planted mistake to its agent, and changes that policy alone', async () => {
  const { revisions, policies, before, after, metrics, chat } = await trained(plantedMistake);
  expect(revisions[0].credits.map(({ notes }) => notes.map(({ agent, verdict }) => `${agent} ${verdict}`))).toEqual(
    Array(4).fill(['Ada helped', 'Ben hurt']),
  );
  expect(policies).toEqual({ Ada: FIRST, Ben: 'Copy the number that you hear.' });
  expect(revisions.map(({ kept, validation }) => [kept, validation])).toEqual([
    [true, { before: 0, after: 1 }],
    [false, undefined],
  ]);
  expect([before.success, after.success]).toEqual([0, 1]);
  // Validation is charged to the budget, and is no part of the success curve.
  expect(metrics.map(({ episodes, success }) => [episodes, success])).toEqual([
    [10, 0],
    [4, 1],
  ]);
  expect(
    chat.requests
      .map(textOf)
      .filter((text) => text.includes('You are Ada'))
      .join(),
  ).not.toContain('Copy');
});

it('changes everybody under one global critique', async () => {
  const { revisions, policies } = await trained(plantedMistake, { name: 'langmarl-global' });
  expect([Object.keys(revisions[0].advice), policies.Ada]).toEqual([['Team'], 'Copy the number that you hear.']);
});

it('lets Reflexion keep its latest lessons, from each agent’s own view', async () => {
  const { policies, chat } = await trained((request) => plantedMistake(request, 'Try harder.'), {
    name: 'reflexion',
    lessons: 2,
  });
  expect(policies.Ben).toBe(`${FIRST}\nLesson: Try harder.\nLesson: Try harder.`);
  const adas = chat.requests.map(textOf).filter((text) => /You are Ada. In one/.test(text));
  expect([adas.length > 0, adas.join().includes('999')]).toEqual([true, false]);
});

it.each([
  [3, 'Copy it.'],
  [0, 'Mumble.'],
])('with %i validation episodes, a harmful rewrite leaves the policy "%s"', async (validation, expected) => {
  const blaming = '{"Ada": "Bad.", "Ada verdict": "hurt", "Ben": "Good.", "Ben verdict": "helped"}';
  const answer = (request) => (request.fields ? blaming : plantedMistake(request, 'Mumble.'));
  const { policies } = await trained(answer, { validation }, { policies: { ada: 'Copy it.', Ben: 'Copy it.' } });
  expect(policies.Ada).toBe(expected);
});

describe('the critic', () => {
  it.each([
    [
      'Sure!\n```json\n{"ada ": " Fine. ", "ADA VERDICT": "Helped"}\n```',
      [{ agent: 'Ada', verdict: 'helped', note: 'Fine.' }],
    ],
    ['{"Ada": "Fine.", "Ada verdict": "great"}', undefined],
    ['{"Ada": " ...", "Ada verdict": "hurt"}', undefined],
    ['{"Ada": "Fine.", "Ada verd', undefined],
    ['Ada did well.', undefined],
  ])('is read from %j', (reply, notes) => expect(readNotes(reply, ['Ada'])).toEqual(notes));

  it('is retried, and then fails in the open, giving nobody credit', async () => {
    const { revisions, metrics, policies, chat } = await trained((request) =>
      request.fields ? 'All did badly.' : plantedMistake(request),
    );
    expect(revisions[0].credits).toEqual(Array(4).fill({ score: 0, notes: [], failure: 'All did badly.' }));
    expect([metrics[0].creditsParsed, policies]).toEqual([0, { Ada: FIRST, Ben: FIRST }]);
    expect(new Set(chat.requests.filter(({ fields }) => fields).map(({ seed }) => seed)).size).toBe(2 * 4 * 3);
  });

  it('reads a long episode condensed, with its events and every agent', async () => {
    const agents = range(8).map((i) => `P${i}`);
    const steps = range(4000).map((t) => ({
      agent: t % 8,
      action: 'up',
      observation: `Seen ${t}.`,
      reward: 0,
      valid: true,
    }));
    steps[1234].milestone = 'a goal';
    const episode = { intro: 'Go.', steps };
    const chat = scriptedChat(plantedMistake, 1500);
    const { notes } = await creditEpisode({ agents, briefing: '', chatFor: () => chat }, episode, {
      credited: agents,
      retries: 0,
      seed: 1,
    });
    expect(notes.length).toBe(8);
    expect(textOf(chat.requests[0])).toMatch(
      /P2 did: up \(then: a goal\)[^]*steps are left out[^]*P7, in all: up ×500/,
    );
    expect(new Set(account(episode, agents, range(4000), 48).match(/P\d did/g)).size).toBe(8);
  });
});

describe('calls', () => {
  it('are counted, and never more than was estimated', async () => {
    const wordy = (request) =>
      request.fields ? plantedMistake(request).replaceAll('helped', 'hurt') : (request.seed % 1000) + ' is it.';
    const { metrics, run, chat } = await trained(wordy, {}, { 'evaluation.every': 1 });
    const { perIteration, inAll } = await estimateCalls(run.config);
    expect([metrics[1].calls, run.ledger.calls]).toEqual([perIteration, inAll]);
    expect(chat.requests.length).toBe(run.ledger.calls - run.ledger.cached);
  });

  it('are not paid for twice when a run is cut short and resumed, wherever that happens', async () => {
    const whole = await trained(plantedMistake, {}, { 'evaluation.every': 1 });
    for (let limit = 1; limit < whole.chat.requests.length; limit += 5) {
      const failing = scriptedChat((request) =>
        failing.requests.length > limit ? Promise.reject(new Error('cut')) : plantedMistake(request),
      );
      const first = startRun(device, whole.run.config, undefined, { chat: failing });
      await expect(finish(first)).rejects.toThrow('cut');
      const chat = scriptedChat(plantedMistake);
      const resumed = startRun(
        device,
        whole.run.config,
        decodeCheckpoint(encodeCheckpoint(await first.checkpoint()), 'test'),
        { chat },
      );
      await finish(resumed);
      expect([resumed.history.metrics, resumed.history.revisions]).toEqual([whole.metrics, whole.revisions]);
      expect(limit + chat.requests.length).toBe(whole.chat.requests.length);
    }
  });
});

it.each([
  { name: 'overcooked', horizon: 12 },
  { name: 'pistonball', agents: 20, rounds: 2 },
  { name: 'twenty-questions', maxSteps: 2 },
])('runs on $name', async (env) => {
  const answer = (request) =>
    request.choices
      ? new Random(request.seed).pick(request.choices)
      : request.fields
        ? plantedMistake(request).replaceAll('helped', 'hurt')
        : 'Go on.';
  const { revisions } = await trained(answer, { validation: 0 }, { env, iterations: 1 });
  expect(new Set(Object.values(revisions[0].after))).toEqual(new Set(['Go on.']));
  expect(sum(revisions[0].credits.map(({ notes }) => notes.length))).toBe(4 * Object.keys(revisions[0].after).length);
});

it('reads policies with or without their wrapping, and refuses those of strangers', async () => {
  expect(
    ['{"Ada": " Add. "}', '{"format": 1, "policies": {"Ada": "Add."}}'].map((text) => readPolicies(text, 'f')),
  ).toEqual(Array(2).fill({ Ada: 'Add.' }));
  expect(() => readPolicies('{"format": 2, "policies": {}}', 'f')).toThrow(/Update Gymlet/);
  await expect(trained(plantedMistake, {}, { policies: { Blue: 'Cook.' } })).rejects.toThrow(
    /"Blue", who does not play here. Use: Ada, Ben/,
  );
});
