/** Trial episodes of a plugin's or a server's environment, and what they show of its text. */
import { range } from '../../core/arrays.ts';
import type { Observation, Task } from '../../core/env.ts';
import type { Episode } from '../../core/episode.ts';
import { randomPlayer } from '../../core/random-player.ts';
import { Random } from '../../core/random.ts';
import { surveyedPieces, type SurveyedText } from '../../envs/text-view.ts';
import { PieceTokenizer } from '../../models/piece-tokenizer.ts';
import { playTogether, type EnvSetup } from './rollouts.ts';

export interface TrialEpisode {
  episode: Episode;
  /** The admissible actions before each step. */
  offered: string[][];
}

/** Plays with `play`, which tells of each list of actions that it meets. */
export async function trialEpisodes(
  count: number,
  play: (note: (turn: { slot: number; observation: Observation }) => void) => Promise<Episode[]>,
): Promise<TrialEpisode[]> {
  const offered = range(count).map((): string[][] => []);
  const episodes = await play(({ slot, observation }) => offered[slot].push(observation.actions));
  return episodes.map((episode, slot) => ({ episode, offered: offered[slot] }));
}

/** Each seed gives one player's draws. */
export function randomTrials(
  setup: EnvSetup,
  tasks: readonly Task[],
  seeds: readonly number[],
): Promise<TrialEpisode[]> {
  const players = seeds.map((seed) => randomPlayer(new Random('survey', seed)));
  return trialEpisodes(tasks.length, (note) =>
    playTogether(
      setup,
      tasks.map((task) => ({ task, group: '' })),
      (turns) =>
        turns.map((turn) => {
          note(turn);
          return { action: players[turn.slot](turn.observation) };
        }),
    ),
  );
}

const most = (lengths: readonly number[]): number => lengths.reduce((a, b) => Math.max(a, b), 0);

/** `named` are pieces to have in any case. */
export function surveyedText(trials: readonly TrialEpisode[], named: readonly string[]): SurveyedText {
  const textsOf = ({ episode, offered }: TrialEpisode): string[] => [
    episode.intro,
    ...episode.steps.flatMap(({ action, observation }) => [action, observation]),
    ...offered.flat(),
  ];
  const pieces = surveyedPieces(trials.map(textsOf), named);
  const tokenizer = PieceTokenizer.over(pieces);
  const longest = (texts: readonly string[]): number =>
    most([...new Set(texts)].map((text) => tokenizer.encode(text).length));
  const written = trials.flatMap(({ episode, offered }) =>
    episode.steps.flatMap(({ action }, t) => (offered[t].length === 0 ? action : [])),
  );
  const longestAction = longest([...written, ...trials.flatMap(({ offered }) => offered.flat())]);
  const opening = longest(trials.map(({ episode }) => episode.intro));
  const reply = longest(trials.flatMap(({ episode }) => episode.steps.slice(0, -1).map((step) => step.observation)));
  return {
    pieces,
    writes: written.length > 0,
    longestPrompt: opening + reply + 2 * longestAction,
    longestReply: longest(written),
  };
}
