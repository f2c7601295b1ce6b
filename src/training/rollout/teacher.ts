/** Play by the scripted player or another teacher, and its record in a model's tokens. */
import type { Episode, Rollout } from '../../core/episode.ts';
import { scriptedPlayerOf } from '../../envs/registry.ts';
import type { Actor } from '../../prompting/prompter.ts';
import {
  perAgent,
  playTogether,
  sequencesOf,
  type Assignment,
  type EnvSetup,
  type OnDecision,
  type Turn,
} from './rollouts.ts';

/** Plays the assignments without the model, and tells `onDecision` of each choice. */
export type Teacher = (
  setup: EnvSetup,
  assignments: readonly Assignment[],
  onDecision?: OnDecision,
) => Promise<Episode[]>;

function scriptOf(
  setup: EnvSetup,
  assignments: readonly Assignment[],
): (turns: Turn[]) => string[] | Promise<string[]> {
  const { envs, settings } = setup;
  if (envs.script) {
    const seeds = assignments.map(({ random }) => random.between(0, 2 ** 23));
    return (turns) => envs.script!(turns.map(({ slot, observation }) => ({ slot, seed: seeds[slot], observation })));
  }
  const players = perAgent(setup, assignments, ({ random }) => scriptedPlayerOf(settings, random));
  return (turns) =>
    turns.map(({ slot, agent, observation: { text, actions } }) => players[slot][agent]({ text, actions }));
}

export const playScript: Teacher = (setup, assignments, onDecision) => {
  const script = scriptOf(setup, assignments);
  return playTogether(setup, assignments, async (turns) =>
    (await script(turns)).map((action, i) => {
      onDecision?.(turns[i], { action });
      return { action };
    }),
  );
};

/** The teacher plays, and its actions are recorded as if the model had chosen them. */
export async function demonstrate(
  setup: EnvSetup,
  { learner, prompter }: Actor,
  assignments: readonly Assignment[],
  teacher = playScript,
): Promise<Rollout[]> {
  const transcripts = perAgent(setup, assignments, () => prompter.begin(learner.context));
  const offered = assignments.map((): string[][] => []);
  const episodes = await teacher(setup, assignments, ({ slot, agent, step, observation }, { action, thought }) => {
    const own = transcripts[slot][agent];
    offered[slot].push(observation.actions);
    own.answer(prompter.ask(own, observation).replyFor(action, thought), step);
  });
  return episodes.map((episode, slot) => ({
    episode,
    sequences: sequencesOf(transcripts[slot]),
    offered: offered[slot],
  }));
}
