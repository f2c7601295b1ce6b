import { expect, it, vi } from 'vitest';
import { inverseRow, predictObservations, stateRow, transitionsOf } from '../../src/algorithms/envrl/tasks.ts';
import { sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { compactView, minimalView, withJoinedNames } from '../../src/envs/alfworld/compact-view.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { WordTokenizer } from '../../src/models/tokenizer.ts';
import { Transcript } from '../../src/prompting/transcript.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { lossOf, weightedLosses } from '../../src/training/config/roles.ts';
import { trainingBatch } from '../../src/training/rollout/batches.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { demonstrate } from '../../src/training/rollout/teacher.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const tokenizer = WordTokenizer.over('task heat go shelf done egg won'.split(' '));
const view = { observation: (text) => text.split(' ').at(-1), wholeObservation: String, actions: (actions) => actions };
const prompter = new WordPrompter(view, tokenizer, { actions: 'constrained' });
const STEPS = [
  { action: 'go shelf', observation: 'shelf egg' },
  { action: 'heat', observation: 'heat egg done' },
  { action: 'heat', observation: 'won' },
];

function transitionsIn(context) {
  const transcript = new Transcript(context);
  STEPS.forEach(({ action }, t) => {
    const text = STEPS[t - 1]?.observation ?? 'task';
    transcript.answer(prompter.ask(transcript, { text, actions: ['heat', 'go shelf'] }).replyFor(action));
  });
  return transitionsOf(
    transcript.sequences.map((sequence) => ({ sequence, episode: { intro: 'task', steps: STEPS } })),
  );
}

/** Each row, with its targets in brackets. */
const rowsBy = (rowOf, context = 64, transitions = transitionsIn(context)) =>
  transitions
    .map((transition) => rowOf({ learner: { context }, prompter }, transition))
    .map(({ tokens, targets }) =>
      tokens
        .map((token, i) =>
          tokenizer.decode([token]).replace(/.+/, targets.some(({ position }) => position === i) ? '[$&]' : '$&'),
        )
        .join(' '),
    );

it('predicts the whole next observation from the policy’s own tokens, the last one too', () => {
  expect(rowsBy(stateRow)).toEqual([
    '<s> task <act> go shelf [shelf] [egg] [<act>]',
    '<s> task <act> go shelf egg <act> heat [heat] [egg] [done] [<act>]',
    '<s> task <act> go shelf egg <act> heat done <act> heat [won] [<act>]',
  ]);
});

it('ends a written reply that was cut short, so that the policy does not learn to write observations', () => {
  const writer = new WordPrompter(view, tokenizer, { actions: 'free', maxReplyTokens: 2 });
  const transcript = new Transcript(64);
  for (const action of ['go shelf', 'heat']) {
    transcript.answer(writer.ask(transcript, { text: 'task', actions: [] }).replyFor(action));
  }
  const transitions = transitionsOf([{ sequence: transcript.sequences[0], episode: { steps: STEPS } }]);
  expect(rowsBy(stateRow, 64, transitions)).toEqual([
    '<s> task <act> go shelf </act> [shelf] [egg] [<act>]',
    '<s> task <act> go shelf task <act> heat </act> [heat] [egg] [done] [<act>]',
  ]);
});

it('asks for each action after the whole of what it caused, among the admissible ones', () => {
  expect(rowsBy(inverseRow)).toEqual([
    '<s> task shelf egg <s> [go] shelf',
    '<s> task <act> go shelf egg heat egg done <s> [heat]',
    '<s> task <act> go shelf egg <act> heat done won <s> [heat]',
  ]);
  const { targets } = inverseRow({ learner: { context: 64 }, prompter }, transitionsIn(64)[0]);
  expect(targets[0].allowed).toEqual(tokenizer.encode('heat go'));
});

it('loses no transition where the context is cut, and keeps every row within it', () => {
  const targetsOf = (rows) => rows.map((row) => row.match(/\[.*\]/)[0]);
  expect(new Set(transitionsIn(9).map(({ sequence }) => sequence)).size).toBeGreaterThan(1);
  for (const rowOf of [stateRow, inverseRow]) {
    expect(targetsOf(rowsBy(rowOf, 9))).toEqual(targetsOf(rowsBy(rowOf)));
    expect(Math.max(...rowsBy(rowOf, 9).map((row) => row.split(' ').length))).toBe(9);
  }
});

it('shuffles only the next observations for its control, and not in the warm start', () => {
  const config = minimalConfig({ algorithm: 'envrl', 'dynamics.shuffleObservations': true });
  const played = [{ sequence: transitionsIn(64)[0].sequence, episode: { intro: 'task', steps: STEPS } }];
  const [real, shuffled] = ['warmStart', 0].map((when) =>
    weightedLosses(config, when)[0].rows({ learner: { context: 64 }, prompter }, played, new Random(1)),
  );
  const prompts = (rows) => rows.map(({ tokens, targets }) => tokenizer.decode(tokens.slice(0, targets[0].position)));
  const answers = (rows) => rows.map(({ tokens, targets }) => tokenizer.decode(tokens.slice(targets[0].position)));
  expect(answers(real)).toEqual(STEPS.map(({ observation }) => `${observation} <act>`));
  expect(answers(shuffled)).not.toEqual(answers(real));
  expect([prompts(shuffled), answers(shuffled).sort()]).toEqual([prompts(real), answers(real).sort()]);
});

it.each([
  [{ algorithm: 'envrl' }, 0.05],
  [{ algorithm: 'beacon', 'dynamics.stateWeight': 0.1 }, 0.05],
  [{ algorithm: 'envrl', 'loss.kl': 0.01 }, 0.01],
  [{ algorithm: 'envrl', 'dynamics.freeKl': 0 }, 0],
  [{ algorithm: 'envrl', 'rollout.actions': 'constrained' }, 0],
  [{ algorithm: 'grpo' }, 0],
])('holds written commands with %j by a KL weight of %d', async (changes, kl) => {
  const config = minimalConfig({ iterations: 1, 'rollout.actions': 'free', 'loss.kl': 0, ...changes });
  const run = startRun(await open('cpu'), config);
  await finish(run);
  expect([lossOf(config).kl, typeof run.history.metrics[0].kl === 'number']).toEqual([kl, kl > 0]);
});

it('reads where an ALFWorld action led, which the compact view leaves out', () => {
  const text = 'You arrive at cabinet 2. The cabinet 2 is closed.';
  expect([compactView.observation(text), compactView.wholeObservation(text)]).toEqual([
    'closed',
    'cabinet 2 cabinet 2 closed',
  ]);
  expect(withJoinedNames(minimalView).wholeObservation('You pick up the egg 1 from the shelf 3.')).toBe(
    'pick egg 1 shelf3',
  );
});

it('keeps the paper’s decay over the whole run in its preset', () => {
  expect(presetConfig('envrl-alfworld').dynamics).toMatchObject({ stateDecay: 1, inverseDecay: 1 });
});

it.each(['envrl', 'beacon', 'ppo', 'rft'])('gives each loss its own cosine, on top of %s', async (algorithm) => {
  const dynamics = { stateWeight: 0.4, stateDecay: 0.5, inverseWeight: 0.2, inverseDecay: 0 };
  const run = startRun(device, minimalConfig({ algorithm, dynamics, 'optimizer.minibatches': 1 }));
  while (run.phase !== 'learning') await run.advance();
  const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward');
  await finish(run);
  const weights = (rows) => sum(rows.flatMap(({ predictions }) => predictions).map(({ weight }) => weight));
  const isInverse = ({ predictions }) => predictions.every(({ allowed }) => allowed);
  const calls = spy.mock.calls.map(([rows]) => rows.filter(({ predictions }) => predictions));
  expect(calls.map((rows) => weights(rows.filter((row) => !isInverse(row))))).toBeAllClose([0.4, 0.2, 0, 0], 1e-9);
  expect(calls.map((rows) => weights(rows.filter(isInverse)))).toBeAllClose([0.2, 0.2, 0.2, 0.2], 1e-9);
  spy.mockRestore();
});

it('learns to predict observations, and reports them beside the real ones', async () => {
  const changes = { iterations: 0, 'model.width': 32, 'warmStart.steps': 200, 'warmStart.learningRate': 0.01 };
  async function hitRate(observations) {
    const run = startRun(device, minimalConfig({ ...changes, 'warmStart.observations': observations }));
    await finish(run);
    const rollouts = await demonstrate(
      { envs: new LocalEnvBatch(), settings: run.config.env },
      run.agent,
      trainingBatch(run.config, 'test', 0, { tasks: 20, groupSize: 1 }),
    );
    const picks = (await predictObservations(run.agent, rollouts)).flat().filter(({ real }) => real.startsWith('pick'));
    return picks.filter(({ predicted }) => predicted.startsWith('pick')).length / picks.length;
  }
  expect(await hitRate(0)).toBeLessThan(0.1);
  expect(await hitRate(1)).toBeGreaterThan(0.5);
});
