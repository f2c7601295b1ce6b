import { describe, expect, it, vi } from 'vitest';
import { useExactCritic } from '../../bench/exact-critic.ts';
import { successorGaps } from '../../bench/successor.ts';
import { backUp } from '../../src/algorithms/nlac/backup.ts';
import { nlacRoles } from '../../src/algorithms/nlac/cast.ts';
import { distillationRows, klRows } from '../../src/algorithms/nlac/policy-loss.ts';
import { promptedEvaluator, promptedWording } from '../../src/algorithms/nlac/prompted-roles.ts';
import { newest } from '../../src/algorithms/nlac/replay.ts';
import { refine } from '../../src/algorithms/nlac/review.ts';
import { CRITIC, TARGET_NETWORK } from '../../src/algorithms/nlac/roles.ts';
import { WordForms } from '../../src/algorithms/nlac/word-roles.ts';
import { mean, range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { quizOf } from '../../src/envs/twenty-questions/index.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { scriptedChat, textOf } from '../support/chat.ts';
import { onEachDevice, open } from '../support/devices.ts';
import { loadFixture } from '../support/pretrained.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const SMALL = { name: 'nlac', futures: 2, backups: 8, refinements: 8, targets: 2, headStart: 1, replay: 100 };
const nlacConfig = (algorithm = {}, changes = {}) =>
  minimalConfig({
    algorithm: { ...SMALL, ...algorithm },
    'warmStart.roles': 4,
    'optimizer.minibatches': 2,
    ...changes,
  });
const replayed = (actions, won = false) => ({
  seen: range(actions.length + 1).map((t) => `seen ${t}`),
  decisions: actions.map((action) => ({ action })),
  offered: actions.map(() => ['a', 'b']),
  won,
});

it('backs up one step on the target network’s future, and nothing at the end of an episode', async () => {
  const imagine = vi.fn(async (queries) =>
    queries.map(() => ({ futures: [0, 2, 20].map((wonIn) => ({ wonIn, story: 'later' })) })),
  );
  const act = async (situations) => situations.map(() => ({ action: 'drawn' }));
  const wording = { merge: async (steps) => steps.map(({ situation, later }) => `${situation.t} ${later}`) };
  const [won, lost] = [replayed(['a', 'b'], true), replayed(['a'])];
  const transitions = [
    { episode: won, t: 1 },
    { episode: won, t: 0 },
    { episode: lost, t: 0 },
  ];
  expect(await backUp({ successorModel: { imagine, act }, wording }, transitions, 3, new Random(1))).toEqual([
    { endings: [1], story: '1 undefined' },
    { endings: [0, 3, 20], story: '0 later' },
    { endings: [0], story: '0 undefined' },
  ]);
  // The next action is left to the policy, whatever was played.
  expect(imagine.mock.calls).toEqual([
    [
      [{ situation: { episode: won, t: 1 }, decision: { action: 'drawn' }, stories: 1 }],
      3,
      expect.any(Random),
      TARGET_NETWORK,
    ],
  ]);
});

it('keeps the newest episodes in its replay', () => {
  const episodes = [['a', 'a'], ['a', 'b'], ['b']].map((actions) => replayed(actions));
  expect([newest(episodes, 4), newest(episodes.slice(0, 2), 1)]).toEqual([episodes.slice(1), [episodes[1]]]);
});

describe('refinement', () => {
  /** The policy takes a or b at random, and b is better. */
  const act = async (situations, _, random) => situations.map(() => ({ action: random.pick(['a', 'b']) }));
  const roles = {
    successorModel: {
      act,
      imagine: async (queries) => queries.map((query) => ({ ...query, futures: [] })),
      policyRow: (_, { action }) => ({ tokens: [0, action], targets: [{ position: 1 }] }),
    },
    evaluator: {
      evaluate: async (prospects) => prospects.map(({ decision }) => ({ grade: decision.action === 'b' ? 9 : 0 })),
    },
    refiner: {
      rewrite: async (attempts) =>
        attempts.map(({ decision, critique }) => ({
          refined: critique.grade ? decision : { action: decision.action === 'a' ? 'b' : 'a' },
        })),
      prefersSecond: async (pairs) => pairs.map(([first, second]) => second.critique.grade > first.critique.grade),
    },
  };
  const situations = range(2000).map(() => ({ episode: replayed(['a']), t: 0 }));

  it.each([
    ['rewrite', false, 1],
    ['check', false, 1],
    ['choose', false, 0.75],
    ['rewrite', true, 0.5],
    ['choose', true, 0.5],
  ])(
    'by %s, with shuffling %s, gives the better action a share of %f, and distils that gain',
    async (refinement, shuffleCritiques, share) => {
      const reviews = await refine(roles, { refinement, shuffleCritiques }, situations, 0, new Random(1));
      expect(mean(reviews.map(({ refined }) => Number(refined.action === 'b')))).toBeCloseTo(share, 1);
      const rows = distillationRows(roles.successorModel, reviews, 1);
      const pull = rows.reduce((total, { tokens, targets }) => total + (tokens[1] === 'b') * targets[0].weight, 0);
      expect(pull).toBeCloseTo(share - 0.5, 1);
    },
  );

  /** The gradient on the logit of b, where both actions are equally likely. */
  const pullOf = (rows) => sum(rows.map(({ tokens, targets }) => (tokens[1] === 'b' ? 0.5 : -0.5) * targets[0].weight));

  it('averages over the policy’s second draw, and moves the policy as those draws would', () => {
    const chances = { a: 0.8, b: 0.2 };
    const reviewOf = (action) => ({ drawn: { action }, refined: { action: 'a' }, redrawChance: chances[action] });
    // b is then refined with chance 0.5 · 0.8 + 0.5 · 0.5, which is 0.15 more than it is drawn.
    expect(pullOf(distillationRows(roles.successorModel, ['a', 'b'].map(reviewOf)))).toBeCloseTo(0.15, 9);
    chances.b = 0.8;
    expect(distillationRows(roles.successorModel, ['a', 'b'].map(reviewOf))).toEqual([]);
  });

  it('pulls towards the warm start, and not at all while the policy equals it', async () => {
    const policyWith = (chanceOfB) => ({
      ...roles.successorModel,
      act: async (all, _, random, copy) =>
        all.map(() => ({ action: random.chance(copy ? chanceOfB : 0.5) ? 'b' : 'a' })),
    });
    expect(await klRows(policyWith(0.5), situations, 1, new Random(1))).toEqual([]);
    expect(pullOf(await klRows(policyWith(0.9), situations, 0.5, new Random(1)))).toBeCloseTo(0.2, 1);
  });
});

it('learns true outcome probabilities from one-step transitions', async () => {
  expect(mean(await successorGaps(device, 1, 20))).toBeLessThan(0.1);
});

describe('the tiny roles on 20 Questions', () => {
  const configWith = (changes) =>
    parseConfig(withSettings(presetConfig('nlac-language'), Object.entries(changes)), 'test');

  it('name the secret that the futures agree on, and guess it, but not from the grade alone', async () => {
    const run = startRun(device, configWith({ iterations: 1, 'optimizer.minibatches': 1, 'evaluation.episodes': 1 }));
    await finish(run);
    const roles = nlacRoles({ actor: run.actor, temperature: 1 }, run.config.algorithm);
    const { actions, table } = quizOf(run.config.env);
    const situation = {
      episode: { seen: ['Questions:\n'], decisions: [{ action: actions[0] }], offered: [actions] },
      t: 0,
    };
    const future = (object) => ({ wonIn: 0, story: `do_people_make_it:no then is_it_the_${object}` });
    const review = (objects, gradesOnly) => {
      const successorModel = {
        act: async () => [{ action: actions[0] }],
        imagine: async ([query]) => [{ ...query, futures: objects.map(future) }],
      };
      return refine({ ...roles, successorModel }, { refinement: 'rewrite', gradesOnly }, [situation], 0, new Random(1));
    };
    for (const object of table.objects) {
      const [{ attempts, refined, redrawChance }] = await review([...Array(7).fill(object), 'dog']);
      expect([attempts[0].critique.text, refined.action, redrawChance]).toEqual([
        `It never wins. The likeliest end is “It was the ${object}.”`,
        `Is it the ${object}?`,
        undefined,
      ]);
    }
    const [[unsure], [graded]] = [await review(table.objects.slice(0, 8)), await review(Array(8).fill('dog'), true)];
    expect([unsure, graded].map(({ attempts }) => attempts[0].critique)).toEqual([
      { text: 'It never wins.', grade: 0 },
      { text: '', grade: 0 },
    ]);
    expect(Math.min(unsure.redrawChance, graded.redrawChance)).toBeGreaterThan(0.9);

    const { format } = new WordForms(run.actor.prompter);
    const salad = run.actor.prompter.tokenizer.encode('do_people_make_it:no won_in_3 <act> then grade_2 is_it_the_dog');
    expect(format.inSentences(format.decode(salad))).toBe(
      'The game says “Do people make it? No.” At the end it says “It was the dog.”',
    );
  });

  it('improve the policy by rewriting, under an exact critic', async () => {
    const changes = { iterations: 12, 'algorithm.headStart': 0, 'algorithm.backups': 1, 'evaluation.every': 0 };
    const run = startRun(device, configWith(changes));
    useExactCritic(run);
    await finish(run);
    expect(run.history.after.success - run.history.before.success).toBeGreaterThan(0.15);
  });
});

it('leaves the policy exactly as it was without its loss, while the critic learns', async () => {
  const run = startRun(device, nlacConfig({ policyWeight: 0 }));
  await finish(run);
  const { weights, copies } = await run.checkpoint();
  expect(weights).toEqual(copies.reference);
  expect(copies[CRITIC]).not.toEqual(weights);
});

it('starts from the same policy however long its roles are taught', async () => {
  const runs = [1, 9].map((roles) => startRun(device, nlacConfig({ headStart: 9 }, { 'warmStart.roles': roles })));
  for (const run of runs) await finish(run);
  const [short, long] = await Promise.all(runs.map((run) => run.checkpoint()));
  expect(long.weights).toEqual(short.weights);
  expect(long.copies.reviewer).not.toEqual(short.copies.reviewer);
});

it('finds the best arm with its own weights in every role, and does not with shuffled critiques', async () => {
  async function chanceOfBest(shuffleCritiques) {
    const { model, rollout } = presetConfig('nlac');
    const algorithm = { ...SMALL, futures: 4, backups: 32, refinements: 64, headStart: 3, shuffleCritiques };
    const config = {
      iterations: 8,
      algorithm,
      env: { name: 'bandit', weights: [0, 1, 0] },
      model,
      rollout,
      warmStart: { steps: 4, roles: 100 },
    };
    return (await finish(startRun(device, parseConfig(config, 'test')))).at(-1).outcome.policy[1];
  }
  expect(await chanceOfBest(false)).toBeGreaterThan(0.9);
  expect(await chanceOfBest(true)).toBeLessThan(0.6);
});

it.each([
  ['alone', {}],
  ['in a team', { env: { name: 'maths', agents: 2 } }],
  ['with free actions', { 'rollout.actions': 'free' }],
])('resumes %s to the same weights, with its replay and its target network', async (_, changes) => {
  const config = nlacConfig({ refinement: 'check' }, changes);
  const [whole, first] = [startRun(device, config), startRun(device, config)];
  await finish(whole);
  while (first.history.metrics.length < 2) await first.advance();
  const resumed = startRun(device, config, decodeCheckpoint(encodeCheckpoint(await first.checkpoint()), 'test'));
  await finish(resumed);
  const [expected, found] = [await whole.checkpoint(), await resumed.checkpoint()];
  expect([found.weights, found.copies, found.history.metrics]).toEqual([
    expected.weights,
    expected.copies,
    expected.history.metrics,
  ]);
  expect(found.copies[TARGET_NETWORK]).not.toEqual(found.copies[CRITIC]);
});

it('gives each role to a chat model of its own, and lets only the refiner read the critique', async () => {
  const chats = {
    evaluator: scriptedChat(() => 'A dead end.'),
    refiner: scriptedChat(({ choices }) => choices.at(-1)),
    backup: scriptedChat(() => 'nothing happens'),
  };
  const config = nlacConfig(
    { evaluator: 'chat', refiner: 'chat', backup: 'chat', refinement: 'rewrite' },
    { iterations: 2 },
  );
  const events = await finish(startRun(device, config, undefined, { chats }));
  const [review] = events.findLast(({ result }) => result).result.reviews;
  expect(review.attempts).toMatchObject([{ critique: { text: 'A dead end.' } }]);
  expect(chats.evaluator.requests[0].messages.at(-1).content).toMatch(/\nAction: ".*"\nFuture: (Won|Lost)/);
  expect(chats.refiner.requests[0].messages.at(-1).content).toMatch(/Grade: \d of 9\nCritique: A dead end.$/);
  expect(chats.backup.requests.map(textOf).join()).toMatch(/What came later/);
  expect(chats.backup.requests.map(textOf).join()).not.toContain('dead end');
});

describe('the prompted roles', () => {
  const situationWith = (last) => ({
    episode: { seen: ['A door.', last], decisions: [{ action: 'knock' }], offered: [['knock', 'push']] },
    t: 0,
  });
  const echo = async (prompts) => prompts.map(({ messages }) => messages(0).at(-1).content);

  it('keep a short last observation word for word, and retell the rest', async () => {
    const steps = [
      { situation: situationWith('It opens.'), later: 'You leave.' },
      { situation: situationWith('It needs a push.') },
      { situation: situationWith('It creaks. '.repeat(20)) },
    ];
    expect(await promptedWording(echo).merge(steps, new Random(1))).toEqual([
      expect.stringContaining('It opens.\nWhat came later: You leave.'),
      'It needs a push.',
      expect.stringContaining('The game ended there.'),
    ]);
  });

  it('count equal futures, and grade by their endings', async () => {
    const futures = [...Array(3).fill({ wonIn: 0, told: 'It stays shut.' }), { wonIn: 1, told: 'It opens.' }];
    const prospect = { situation: situationWith(''), decision: { action: 'knock' }, futures };
    expect(await promptedEvaluator(echo, 'Get in.', 0).evaluate([prospect], new Random(1))).toEqual([
      {
        text: 'Get in.\nA door.\nAction: "knock"\nFuture (3 times): Lost. It stays shut.\nFuture: Won in 1 step. It opens.',
        grade: 5,
      },
    ]);
  });
});

it('plays every role by prompt with one adapter', async () => {
  const { base } = await loadFixture(device);
  const changes = {
    env: { name: 'sorting' },
    iterations: 2,
    'pretrained.model': 'm',
    'chat.thinking': 3,
    'rollout.temperature': 5,
    'warmStart.steps': 0,
  };
  const run = startRun(device, nlacConfig({ backups: 2, refinements: 3, refinement: 'check' }, changes), undefined, {
    base,
  });
  const { result, metrics } = (await finish(run)).findLast(({ phase }) => phase === 'learning');
  expect(result.reviews.map(({ attempts }) => attempts[0].futures.length)).toEqual([2, 2, 2]);
  expect(metrics.gradNorm).toBeGreaterThan(0);
});

it('refuses a tiny model that was not taught the roles', async () => {
  await expect(finish(startRun(device, nlacConfig({}, { 'warmStart.roles': 0 })))).rejects.toThrow(
    /Set warmStart.roles/,
  );
});

onEachDevice('the target network', (on) => {
  it('moves its share of the way to the weights', async () => {
    const { learner } = startRun(on.device, minimalConfig()).actor;
    const state = await learner.save();
    learner.load({ ...state, copies: { slow: state.weights.map(() => 1) } });
    learner.blendWeights('slow', 0.25);
    expect((await learner.save()).copies.slow).toBeAllClose(
      state.weights.map((weight) => 0.75 + 0.25 * weight),
      1e-6,
    );
    learner.close();
  });
});
