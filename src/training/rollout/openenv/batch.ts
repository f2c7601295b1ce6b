/** Someone's OpenEnv server, as the training loop uses any other environment. */
import { range, sum } from '../../../core/arrays.ts';
import type { EnvSettings, Observation, StepResult, Task } from '../../../core/env.ts';
import { scoreOf, type Episode } from '../../../core/episode.ts';
import { openEnv, SURVEY_EPISODES, unrewardedNote, type OpenEnvSettings } from '../../../envs/openenv.ts';
import type { TaskTicket } from '../../../envs/plugin.ts';
import { piecesIn } from '../../../envs/text-view.ts';
import type { EnvBatch, Move } from '../env-batch.ts';
import { randomTrials, surveyedText, type TrialEpisode } from '../survey.ts';
import { OpenEnvSession } from './session.ts';
import { ServerFull, type RemoteAccess } from './socket.ts';

/** Of the survey's episodes, to see whether they repeat. */
const REPLAYED_EPISODES = 32;

export class RemoteEnvBatch implements EnvBatch {
  private constructor(
    private readonly sessions: OpenEnvSession[],
    private readonly note: RemoteAccess['note'],
  ) {}

  /** With as many sessions as the server gives. Most give one. */
  static async open(env: OpenEnvSettings, access: RemoteAccess = {}): Promise<RemoteEnvBatch> {
    const sessions: OpenEnvSession[] = [];
    try {
      while (sessions.length < env.sessions) {
        sessions.push(new OpenEnvSession(env, access));
        await sessions.at(-1)!.admitted();
      }
    } catch (error) {
      const isEnough = error instanceof ServerFull && sessions.length > 1;
      await Promise.all(sessions.splice(isEnough ? -1 : 0).map((session) => session.close()));
      if (!isEnough) throw error;
    }
    return new RemoteEnvBatch(sessions, access.note);
  }

  get capacity(): number {
    return this.sessions.length;
  }

  get briefing(): string {
    return this.sessions[0].briefing ?? '';
  }

  /** The episodes in which the server sent no reward. */
  get unrewarded(): number {
    return sum(this.sessions.map(({ tally }) => tally.unrewarded));
  }

  reset(_: EnvSettings, tasks: readonly Task[]): Promise<Observation[]> {
    return Promise.all((tasks as TaskTicket[]).map((task, slot) => this.sessions[slot].reset(task)));
  }

  step(moves: readonly Move[]): Promise<StepResult[]> {
    return Promise.all(moves.map(({ slot, action }) => this.sessions[slot].step(action)));
  }

  /** It warns of missing rewards, which a resumed run and an evaluation have no survey to find. */
  async close(): Promise<void> {
    const ended = sum(this.sessions.map(({ tally }) => tally.ended));
    if (this.unrewarded > 0) this.note?.(unrewardedNote(this.unrewarded, `${ended} episodes`));
    await Promise.all(this.sessions.map((session) => session.close()));
  }
}

/** A seed gives the task and the player's draws. */
function playAtRandom(envs: EnvBatch, env: OpenEnvSettings, seeds: readonly number[]): Promise<TrialEpisode[]> {
  const tasks = seeds.map((seed) => openEnv.task(env, 'train', seed));
  return randomTrials({ envs, settings: env }, tasks, seeds);
}

/** Whole episodes are compared, since a hidden state shows only later. It may show only in a win, so the best come first. */
async function repeatsEpisodes(envs: EnvBatch, env: OpenEnvSettings, episodes: readonly Episode[]): Promise<boolean> {
  const seeds = range(episodes.length)
    .sort((a, b) => scoreOf(episodes[b]) - scoreOf(episodes[a]))
    .slice(0, REPLAYED_EPISODES);
  const again = await playAtRandom(envs, env, seeds);
  const gist = ({ intro, steps }: Episode): string =>
    JSON.stringify([intro, steps.map(({ observation, reward }) => [observation, reward])]);
  return seeds.every((seed, i) => gist(episodes[seed]) === gist(again[i].episode));
}

/** Plays at random to find a tiny model's words, and whether the server keeps to its seeds and pays. */
export async function describedRemote(env: OpenEnvSettings, access?: RemoteAccess): Promise<OpenEnvSettings> {
  // What it finds goes into the config, and is said when the run starts.
  const envs = await RemoteEnvBatch.open(env, { ...access, note: undefined });
  try {
    const trials = await playAtRandom(envs, env, range(SURVEY_EPISODES));
    const { briefing, unrewarded } = envs;
    const repeats = await repeatsEpisodes(
      envs,
      env,
      trials.map(({ episode }) => episode),
    );
    const text = surveyedText(trials, piecesIn(briefing));
    return { ...env, described: { briefing, words: [], text, repeats, ...(unrewarded > 0 && { unrewarded }) } };
  } finally {
    await envs.close();
  }
}
