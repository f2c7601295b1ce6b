/**
 * Whether a chat model can play NLAC's prompted roles in a game of several steps. Each game of 20 Questions is lost after
 * three random questions, and ends by revealing its secret. The model is SmolLM2-135M, or the server at GYMLET_CHAT_URL.
 */
import {
  chatResponder,
  promptedEvaluator,
  promptedRefiner,
  promptedWording,
} from '../src/algorithms/nlac/prompted-roles.ts';
import type { ReplayEpisode } from '../src/algorithms/nlac/replay.ts';
import { nodePlatform } from '../src/cli/platform.ts';
import { range } from '../src/core/arrays.ts';
import type { StepResult } from '../src/core/env.ts';
import { Random } from '../src/core/random.ts';
import { environmentNamed } from '../src/envs/registry.ts';
import { TwentyQuestionsEnv } from '../src/envs/twenty-questions/game.ts';
import { quizOf, type QuizSettings } from '../src/envs/twenty-questions/index.ts';
import type { Device } from '../src/kernels/device.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { openChat } from '../src/training/resources.ts';
import { printTable } from './cli.ts';

const STEPS = 3;
const url = process.env.GYMLET_CHAT_URL;
const config = parseConfig(
  {
    env: { name: 'twenty-questions', objects: 12, questions: 6, maxSteps: STEPS },
    chat: url ? { provider: 'openai', url, timeout: 900 } : { provider: 'engine' },
  },
  'The benchmark',
);
const quiz = quizOf(config.env as QuizSettings);

function lostGame(object: number, random: Random): ReplayEpisode {
  const env = new TwentyQuestionsEnv(quiz, STEPS);
  const opening = env.reset({ kind: 'guess', object }).text;
  const actions = random.shuffled(quiz.table.questions).slice(0, STEPS);
  return {
    seen: [opening, ...actions.map((action) => (env.step(action) as StepResult).observation.text)],
    decisions: actions.map((action) => ({ action })),
    offered: actions.map(() => quiz.actions),
    won: false,
  };
}

/** The evaluator reads the true future of the last step, and the refiner reads the evaluator's critique. */
export async function printPromptedRoles(device: Device): Promise<void> {
  const random = new Random('prompted roles');
  const episodes = quiz.everything.map((object) => lostGame(object, random));
  const briefing = environmentNamed(config.env.name).briefing(config.env);
  const chat = await openChat(device, config.chat, nodePlatform());
  const respond = chatResponder({ chat });

  let stories: string[] = [];
  for (const t of range(STEPS).reverse()) {
    const steps = episodes.map((episode, i) => ({ situation: { episode, t }, later: stories[i] }));
    stories = await promptedWording(respond).merge(steps, random);
  }
  const prospects = episodes.map((episode) => ({
    situation: { episode, t: STEPS - 1 },
    decision: episode.decisions[STEPS - 1],
    futures: [{ wonIn: 0, story: episode.seen[STEPS], told: episode.seen[STEPS] }],
  }));
  const critiques = await promptedEvaluator(respond, briefing, config.chat.thinking).evaluate(prospects, random);
  const attempts = prospects.map((prospect, i) => ({ ...prospect, critique: critiques[i] }));
  const actions = (await promptedRefiner(respond, briefing).rewrite(attempts, random)).map(
    ({ refined }) => refined.action,
  );
  chat.close();

  const { objects } = quiz.table;
  const columns = [stories, critiques.map(({ text }) => text), actions];
  const naming = (texts: string[]): string =>
    `${texts.filter((text, i) => text.toLowerCase().includes(objects[i])).length} of ${objects.length}`;
  printTable(
    ['Secret', 'Story after two backups', 'Critique', 'Refined action'],
    [
      ...objects.map((object, i) => [object, ...columns.map((texts) => texts[i])]),
      ['Name the secret', ...columns.map(naming)],
    ],
  );
}
