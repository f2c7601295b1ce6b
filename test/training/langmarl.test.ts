/** The methods that learn in text. The chat model is a double. */
import { describe, expect, it } from 'vitest';
import { namesAgent } from '../../src/algorithms/textgrad.ts';
import { accountsOf } from '../../src/algorithms/instructions/account.ts';
import { adoptIfBetter, roleDivergence } from '../../src/algorithms/instructions/adoption.ts';
import { consult } from '../../src/algorithms/instructions/revision.ts';
import { creditEpisode, readNotes } from '../../src/algorithms/langmarl/critic.ts';
import { createTeam } from '../../src/api/team.ts';
import { range, sum } from '../../src/core/arrays.ts';
import { ContextOverflow, withoutThought } from '../../src/core/chat.ts';
import { deriveSeed, Random } from '../../src/core/random.ts';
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

it('advises an agent that helped too, from the rules, its own turns and its note', async () => {
  const { chat, revisions } = await trained(plantedMistake, {}, { iterations: 1 });
  expect(revisions[0].advice).toEqual({ Ada: 'Go on.', Ben: 'Stop making up numbers.' });
  const asked = chat.requests.map(textOf).find((text) => text.includes('what should Ada do'));
  expect(asked).toMatch(/Add the numbers[^]*Ada saw: What is[^]*Ada did: \d+\n[^]*Do what brings[^]*Ada was right/);
  expect(asked).not.toContain('999');
});

it('gives each role its budget of tokens, and adopts every rewrite by default', async () => {
  const budgets = { noteTokens: 101, adviceTokens: 102, policyTokens: 103, validation: undefined };
  const { chat, revisions } = await trained(plantedMistake, budgets, { iterations: 1, 'chat.thinking': 104 });
  const budgetsOf = (pattern) => [
    ...new Set(chat.requests.filter((one) => pattern.test(textOf(one))).map(({ maxTokens }) => maxTokens)),
  ];
  expect([/Judge each/, /By this note/, /Rewrite/, /You are/].map(budgetsOf)).toEqual([[101], [102], [103], [104]]);
  expect([revisions[0].kept, revisions[0].validation]).toEqual([true, undefined]);
  expect(
    chat.requests
      .filter((one) => /You are/.test(textOf(one)))
      .map(textOf)
      .join(),
  ).not.toMatch(/brief/i);
});

it.each([
  [0, 0, false],
  [0.5, 0.25, false],
  [0.25, 0.5, true],
])('with validation scores of %d and then %d, keeping the rewrite is %s', async (before, after, kept) => {
  const context = { policies: { Ada: 'Old.' }, validate: async ({ Ada }) => (Ada === 'Old.' ? before : after) };
  const { revision } = await adoptIfBetter(context, { credits: [], advice: {}, after: { Ada: 'New.' } }, 8);
  expect(revision.kept).toBe(kept);
});

it.each([
  [{ Ada: 'Ada should add.', Ben: 'Ben should ADD' }, 0],
  [{ Ada: 'Add.', Ben: 'Check.' }, 1],
  [{ Ada: 'Say the city.', Ben: 'Say the colour.', Cleo: 'Say the city.' }, 1 / 3],
  [{ Ada: '', Ben: '' }, 0],
  [{ Agent: 'Add.' }, undefined],
])('measures the divergence of %j', (policies, expected) => expect(roleDivergence(policies)).toBe(expected));

describe('a coach’s reply', () => {
  const consulting = (answer, tokens = 400) =>
    consult({ agents: [], briefing: '', chatFor: () => scriptedChat(answer) }, 'optimizer', ['Write.'], tokens);

  it.each([
    ['Ada\'s new instructions: "Add them."', 400, 'Add them.'],
    ['**New instructions:**\nAdd them.', 400, 'Add them.'],
    ['Steps.\n- add\n- check', 400, 'Steps.\n- add\n- check'],
    ['Add them. Then check whether the', 8, 'Add them.'],
  ])('is read from %j', async (reply, tokens, expected) =>
    expect(await consulting(() => reply, tokens)).toBe(expected),
  );

  it('gets less room where the context is short', async () => {
    const answer = ({ maxTokens }) => (maxTokens > 300 ? Promise.reject(new ContextOverflow('it')) : `${maxTokens}.`);
    expect(await consulting(answer, 1024)).toBe('256.');
  });

  it.each([
    ['<think>Hm. {x}</think>\nAdd.', 'Add.'],
    ['<thinking>Hm.</thinking>Add.', 'Add.'],
    ['Hm, 1 < 2.</think> Add.', 'Add.'],
    ['<think>Hm. And then', ''],
    ['Reason in <think></think> tags.', 'Reason in <think></think> tags.'],
  ])('loses the thought of %j', (reply, expected) => expect(withoutThought(reply)).toBe(expected));

  it('never makes a thought that was cut off into a policy', async () => {
    const chat = scriptedChat(() => '<think>Let me see. The old instructions say');
    const team = createTeam({ env: { name: 'maths', agents: 2 }, chat });
    expect(await team.rewrite(team.policies, { Ada: ['Add.'] })).toEqual(team.policies);
    expect(chat.requests.length).toBe(1);
  });
});

it('passes TextGrad’s feedback back to those who were heard, with no critic', async () => {
  const { chat, policies, after } = await trained(plantedMistake, { name: 'textgrad' });
  expect([policies.Ben, after.success]).toEqual(['Copy the number that you hear.', 1]);
  const [bens, adas] = chat.requests.map(textOf).filter((text) => text.includes('said in the end'));
  expect([bens, adas].map((text) => text.includes('Feedback for Ben, who heard Ada: Stop'))).toEqual([false, true]);
  expect([adas.includes('Ben did'), chat.requests.some(({ fields }) => fields)]).toEqual([false, false]);
});

it('counts an agent as heard only by its whole name', () => {
  const texts = ['Piston 12 is up.', 'Piston 12 and Piston 1 are up.', 'Beside Piston 1'];
  expect(texts.map((text) => namesAgent(text, 'Piston 1'))).toEqual([false, true, true]);
});

it('changes everybody under one global critique', async () => {
  const { revisions, policies } = await trained(plantedMistake, { name: 'langmarl-global' });
  expect([Object.keys(revisions[0].advice), policies.Ada]).toEqual([['Team'], 'Copy the number that you hear.']);
});

it('lets Reflexion keep its latest lessons, from each agent’s own view', async () => {
  const { policies, chat } = await trained((request) => plantedMistake(request, 'Try harder.'), {
    name: 'reflexion',
    lessons: 2,
    validation: 0,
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
    ['{"Ada": "No.", "Ada verdict": "Wrong"}', [{ agent: 'Ada', verdict: 'hurt', note: 'No.' }]],
    ['{"Ada": "Fine.", "Ada verdict": "great"}', undefined],
    ['{"Ada": " ...", "Ada verdict": "hurt"}', undefined],
    ['{"Ada": "Fine.", "Ada verd', undefined],
    ['Ada did well.', undefined],
  ])('is read from %j', (reply, notes) => expect(readNotes(reply, ['Ada'])).toEqual(notes));

  it('is retried, and then fails in the open, giving nobody credit', async () => {
    const { revisions, metrics, policies, chat } = await trained((request) =>
      request.fields ? 'All did badly.' : plantedMistake(request),
    );
    expect(revisions[0].credits).toMatchObject(Array(4).fill({ score: 0, notes: [], failure: 'All did badly.' }));
    expect([metrics[0].creditsParsed, policies]).toEqual([0, { Ada: FIRST, Ben: FIRST }]);
    const retries = chat.requests.filter(({ fields, temperature }) => fields && temperature > 0);
    expect(new Set(retries.map(({ seed }) => seed)).size).toBe(2 * 4 * 2);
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
    const { notes } = await creditEpisode(
      { agents, briefing: '', chatFor: () => chat },
      episode,
      { retries: 0, noteTokens: 64 },
      1,
    );
    expect(notes.length).toBe(8);
    expect(textOf(chat.requests[0])).toMatch(
      /P2 did: up \(then: a goal\)[^]*steps are left out[^]*P7, in all: up ×500/,
    );
    expect(new Set(accountsOf(episode, agents)[0].match(/P\d did/g)).size).toBe(8);
  });
});

describe('calls', () => {
  it('are counted, and never more than was estimated', async () => {
    const wordy = (request) =>
      request.fields ? plantedMistake(request) : `${deriveSeed(request.seed, textOf(request)) % 1000} is it.`;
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
        ? plantedMistake(request).replaceAll('"right"', '"wrong"')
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
