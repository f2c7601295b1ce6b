/**
 * An exact successor model for 20 Questions, which shows whether NLAC's other parts could succeed. It draws a secret
 * among those that fit the answers so far, and lets the policy play on. It knows the table, and never the real secret.
 */
import { nlacRoles } from '../src/algorithms/nlac/cast.ts';
import type { Situation } from '../src/algorithms/nlac/replay.ts';
import type { Future, Prospect, Query } from '../src/algorithms/nlac/roles.ts';
import type { NlacSettings } from '../src/algorithms/nlac/settings.ts';
import { WordForms } from '../src/algorithms/nlac/word-roles.ts';
import { chunk, range } from '../src/core/arrays.ts';
import type { StepResult } from '../src/core/env.ts';
import type { Decision } from '../src/core/episode.ts';
import type { Random } from '../src/core/random.ts';
import { readReply, TwentyQuestionsEnv } from '../src/envs/twenty-questions/game.ts';
import { quizOf, type QuizSettings } from '../src/envs/twenty-questions/index.ts';
import type { WordPrompter } from '../src/prompting/word-prompter.ts';
import type { Run } from '../src/training/run.ts';

function noChat(): never {
  throw new Error('The exact critic has no chat model.');
}

export function useExactCritic({ actor, config }: Run): void {
  const settings = config.env as QuizSettings;
  const quiz = quizOf(settings);
  const prompter = actor!.prompter as WordPrompter;
  const { format } = new WordForms(prompter);
  const context = {
    actor: actor!,
    temperature: config.rollout.temperature,
    briefing: '',
    thinking: 0,
    chatFor: noChat,
  };
  const { successorModel } = nlacRoles(context, config.algorithm as NlacSettings);

  function startGame({ episode, t }: Situation, random: Random) {
    const seen = episode.seen.slice(0, t + 1);
    const decisions = episode.decisions.slice(0, t);
    const candidates = seen
      .flatMap((text) => readReply(text) ?? [])
      .reduce((left, { question, yes }) => quiz.narrow(left, question, yes), quiz.everything);
    const env = new TwentyQuestionsEnv(quiz, settings.maxSteps);
    env.reset({ kind: 'guess', object: random.pick(candidates) });
    for (const { action } of decisions) void env.step(action);
    return { env, seen, decisions, start: t, won: false };
  }
  type Game = ReturnType<typeof startGame>;

  /** Whether the game goes on. */
  function step(game: Game, decision: Decision): boolean {
    const { observation, done, truncated } = game.env.step(decision.action) as StepResult;
    game.seen.push(observation.text);
    game.decisions.push(decision);
    game.won = done;
    return !done && !truncated;
  }

  function situationOf({ seen, decisions }: Game): Situation {
    const offered = seen.map(() => quiz.actions);
    const episode = { seen, decisions: [...decisions, { action: quiz.actions[0] }], offered, won: false };
    return { episode, t: decisions.length };
  }

  function futureOf({ seen, start, won }: Game): Future {
    const [next, ...later] = seen.slice(start + 1).map(prompter.view.observation);
    const story = later.length ? `${next} then ${later.at(-1)!.split(' ').at(-1)}` : next;
    return { wonIn: won ? later.length + 1 : 0, story, told: format.inSentences(story) };
  }

  successorModel.imagine = async (queries: readonly Query[], count: number, random: Random): Promise<Prospect[]> => {
    const games = queries.flatMap(({ situation }) => range(count).map(() => startGame(situation, random)));
    let live = games.filter((game, i) => step(game, queries[Math.floor(i / count)].decision));
    while (live.length > 0) {
      const decisions = await successorModel.act(live.map(situationOf), 1, random);
      live = live.filter((game, i) => step(game, decisions[i]));
    }
    return chunk(games.map(futureOf), count).map((futures, i) => ({ ...queries[i], futures }));
  };
}
