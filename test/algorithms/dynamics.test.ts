import { expect, it, vi } from 'vitest';
import { inverseRow, observationTargets, predictObservations } from '../../src/algorithms/envrl/tasks.ts';
import { sum } from '../../src/core/arrays.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { START, WordTokenizer } from '../../src/models/tokenizer.ts';
import { Transcript } from '../../src/prompting/transcript.ts';
import { WordPrompter } from '../../src/prompting/word-prompter.ts';
import { trainingBatch } from '../../src/training/rollout/batches.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { demonstrate } from '../../src/training/rollout/teacher.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const tokenizer = WordTokenizer.over('task heat go shelf done egg'.split(' '));

function sequenceOf(...turns) {
  const view = { observation: (text) => text, actions: (actions) => actions };
  const prompter = new WordPrompter(view, tokenizer, { actions: 'constrained' });
  const transcript = new Transcript(64);
  for (const [text, action] of turns) {
    transcript.answer(prompter.ask(transcript, { text, actions: ['heat', 'go shelf'] }).replyFor(action));
  }
  return transcript.sequences[0];
}
const SEQUENCE = sequenceOf(['task', 'go shelf'], ['shelf egg', 'heat'], ['heat done', 'heat']);
const wordsAt = (tokens, targets) => tokenizer.decode(targets.map(({ position }) => tokens[position]));

it('puts state prediction on the observations alone', () => {
  expect(wordsAt(SEQUENCE.tokens, observationTargets(SEQUENCE))).toBe('shelf egg <act> heat done <act>');
});

it('asks for each action after what it caused, less the words that echo it', () => {
  const { tokens, targets } = inverseRow(SEQUENCE);
  expect(tokenizer.decode(tokens)).toBe('<s> task egg <s> go shelf done <s> heat');
  expect(wordsAt(tokens, targets)).toBe('go heat');
  expect(targets[0].allowed).toEqual(tokenizer.encode('heat go'));
});

it('lets no ALFWorld action be copied from its reply, though many replies echo theirs', async () => {
  const config = minimalConfig({
    'env.kinds': ['heat', 'clean', 'pick-two'],
    'env.maxSteps': 30,
    'model.context': 256,
  });
  const batch = trainingBatch(config, 'test', 0, { tasks: 12, groupSize: 1 });
  let echoes = 0;
  const stage = { envs: new LocalEnvBatch(), settings: config.env };
  for (const { sequences } of await demonstrate(stage, startRun(device, config).agent, batch)) {
    const [{ tokens, replies }] = sequences;
    const inverse = inverseRow(sequences[0]).tokens;
    let from = replies[0].start - 1;
    replies.slice(0, -1).forEach(({ start, end }, t) => {
      const action = tokens.slice(start, end);
      const marker = inverse.indexOf(START, from);
      expect(inverse.slice(marker + 1, marker + 1 + action.length)).toEqual(action);
      expect(inverse.slice(from, marker).filter((token) => action.includes(token))).toEqual([]);
      echoes += Number(action.includes(tokens[end]) && end < replies[t + 1].start - 1);
      from = marker + 1 + action.length;
    });
  }
  expect(echoes).toBeGreaterThan(8);
});

it.each(['envrl', 'beacon', 'ppo', 'rft'])('gives each loss its own cosine, on top of %s', async (algorithm) => {
  const dynamics = { stateWeight: 0.4, stateDecay: 0.5, inverseWeight: 0.2, inverseDecay: 0 };
  const run = startRun(device, minimalConfig({ algorithm, dynamics, 'optimizer.minibatches': 1 }));
  while (run.phase !== 'learning') await run.advance();
  const spy = vi.spyOn(DeviceLearner.prototype, 'forwardBackward');
  await finish(run);
  const totals = (kind, list) =>
    spy.mock.calls
      .filter(([, loss]) => loss.kind === kind)
      .map(([rows]) => sum(rows.flatMap((row) => row[list] ?? []).map(({ weight }) => weight)));
  expect(totals('clipped', 'predictions')).toBeAllClose([0.4, 0.2, 0, 0], 1e-9);
  expect(totals('crossEntropy', 'targets')).toBeAllClose([0.2, 0.2, 0.2, 0.2], 1e-9);
  spy.mockRestore();
});

it('learns to predict observations, and reports them beside the real ones', async () => {
  const changes = { iterations: 0, 'model.width': 16, 'warmStart.steps': 80, 'warmStart.learningRate': 0.01 };
  async function hitRate(observations) {
    const run = startRun(device, minimalConfig({ ...changes, 'warmStart.observations': observations }));
    await finish(run);
    const rollouts = await demonstrate(
      { envs: new LocalEnvBatch(), settings: run.config.env },
      run.agent,
      trainingBatch(run.config, 'test', 0, { tasks: 20, groupSize: 1 }),
    );
    const picks = (await predictObservations(run.agent, rollouts)).flat().filter((step) => step?.real === 'pick');
    return picks.filter(({ predicted }) => predicted === 'pick').length / picks.length;
  }
  expect(await hitRate(0)).toBeLessThan(0.1);
  expect(await hitRate(1)).toBeGreaterThan(0.5);
});
