/** NLAC's successor model against the truth, in a game of 20 Questions so small that every outcome can be counted. */
import type { ReplayEpisode } from '../src/algorithms/nlac/replay.ts';
import { CRITIC, LONGEST_WIN } from '../src/algorithms/nlac/roles.ts';
import { TokenSuccessorModel } from '../src/algorithms/nlac/successor-model.ts';
import { WordForms } from '../src/algorithms/nlac/word-roles.ts';
import { range, sum } from '../src/core/arrays.ts';
import type { Row } from '../src/core/learner.ts';
import { OPENING } from '../src/envs/twenty-questions/game.ts';
import { quizOf, type QuizSettings } from '../src/envs/twenty-questions/index.ts';
import type { Device } from '../src/kernels/device.ts';
import { WordPrompter } from '../src/prompting/word-prompter.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';

const STEPS = 3;
const ENDINGS = range(LONGEST_WIN + 1);

/** The policy is never improved, and stays close to random. */
const CONFIG = {
  iterations: 120,
  algorithm: { name: 'nlac', headStart: 1e6, backups: 128, refinements: 16, replay: 100_000 },
  env: {
    name: 'twenty-questions',
    maxSteps: STEPS,
    table: { objects: ['cat', 'duck', 'owl'], questions: ['Can it fly?'], answers: ['0', '1', '1'] },
  },
  rollout: { tasks: 64, groupSize: 8 },
  optimizer: { learningRate: 0.003, schedule: 'cosine', minibatches: 24 },
  warmStart: { steps: 0, roles: 1 },
  model: { width: 32, heads: 4, kvHeads: 4, hidden: 64, context: 32 },
  evaluation: { episodes: 3, every: 0 },
};

/** The total variation between the predicted and the true endings, for every state and action that can occur. */
export async function successorGaps(device: Device, seed: number, iterations = CONFIG.iterations): Promise<number[]> {
  const config = parseConfig({ ...CONFIG, seed, iterations }, 'The benchmark');
  const resources = { device, envs: new LocalEnvBatch() };
  const run = new Run(resources, config);
  while (run.phase !== 'finished') await run.advance();
  const quiz = quizOf(config.env as QuizSettings);
  const { format } = new WordForms(run.actor!.prompter as WordPrompter);
  const successorModel = new TokenSuccessorModel(run.actor!, format, config.rollout.temperature);
  const chancesOf = async (rows: Row[], copy?: string): Promise<number[]> =>
    (await run.actor!.learner.score(rows, 1, copy)).map((logprobs) => Math.exp(sum(logprobs)));
  const gaps: number[] = [];

  /** The chance of each ending from this state on, under the model's own policy. */
  async function endingsFrom(seen: string[], past: string[], candidates: number[]): Promise<number[]> {
    const mixture = ENDINGS.map(() => 0);
    for (const action of quiz.actions) {
      const truth = ENDINGS.map(() => 0);
      for (const yes of [true, false]) {
        const left = quiz.narrow(candidates, action, yes);
        const chance = left.length / candidates.length;
        if (chance === 0) continue;
        if (yes && quiz.guesses.includes(action)) truth[1] += chance;
        else if (past.length + 1 === STEPS) truth[0] += chance;
        else {
          const later = await endingsFrom([...seen, quiz.reply(action, yes).text], [...past, action], left);
          range(STEPS).forEach((wonIn) => (truth[wonIn && wonIn + 1] += chance * later[wonIn]));
        }
      }
      const decisions = [...past, action].map((taken) => ({ action: taken }));
      const episode: ReplayEpisode = { seen, decisions, offered: decisions.map(() => quiz.actions), won: false };
      const situation = { episode, t: past.length };
      const predicted = await chancesOf(
        ENDINGS.map((wonIn) => successorModel.successorRow(situation, wonIn)),
        CRITIC,
      );
      gaps.push(sum(truth.map((chance, wonIn) => Math.abs(chance - predicted[wonIn]))) / 2);
      const [taken] = await chancesOf([successorModel.policyRow(situation, { action })]);
      truth.forEach((chance, wonIn) => (mixture[wonIn] += taken * chance));
    }
    return mixture;
  }

  await endingsFrom([OPENING], [], quiz.everything);
  return gaps;
}
