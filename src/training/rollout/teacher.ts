/** Episodes to imitate: a person's own, the scripted player's or a chat model's. */
import { episodesOf, type Episode, type Rollout } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed, scriptedPlayerOf } from '../../envs/registry.ts';
import type { Actor } from '../../prompting/prompter.ts';
import type { Config } from '../config/config.ts';
import { hasScript } from '../config/roles.ts';
import { chatClientOf, type Resources } from '../resources.ts';
import { playChat } from './chat-player.ts';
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
type Teacher = (setup: EnvSetup, assignments: readonly Assignment[], onDecision?: OnDecision) => Promise<Episode[]>;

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

/** A person's own conversation, as if it had been played. Nothing scores it. */
function ownDemonstration(
  { env }: Config,
  { learner, prompter }: Actor,
  { task, group, random }: Assignment,
): Rollout | undefined {
  const shown = environmentNamed(env.name).demonstration?.(env, random);
  if (!shown) return;
  const transcript = prompter.begin(learner.context);
  const steps = shown.map(({ observation, action }, t) => {
    transcript.answer(prompter.ask(transcript, observation).replyFor(action));
    return {
      stateKey: observation.text,
      action,
      observation: shown[t + 1]?.observation.text ?? '',
      reward: 0,
      valid: true,
    };
  });
  return { episode: { task, group, intro: steps[0].stateKey, steps, success: true }, sequences: transcript.sequences };
}

/** A person's demonstrations, all of the scripted player's episodes, or the chat model's successful ones. Every one played is added to `log`. */
export async function demonstrationsFor(
  resources: Resources,
  config: Config,
  actor: Actor,
  assignments: readonly Assignment[],
  log: Episode[] = [],
): Promise<Rollout[]> {
  const byChat = config.warmStart.teacher === 'chat';
  if (!byChat && !hasScript(config)) {
    throw new InputError('There is nothing to imitate in these tasks. Choose another algorithm, or a chat teacher.');
  }
  const sampling = { actions: config.rollout.actions, temperature: config.evaluation.temperature };
  const own = byChat ? [] : assignments.flatMap((assignment) => ownDemonstration(config, actor, assignment) ?? []);
  const rollouts =
    own.length > 0
      ? own
      : await demonstrate(
          { envs: resources.envs, settings: config.env },
          actor,
          assignments,
          byChat
            ? (setup, ...rest) => playChat(setup, chatClientOf(resources, config, 'teacher'), sampling, ...rest)
            : undefined,
        );
  log.push(...episodesOf(rollouts));
  return rollouts.filter(({ episode }) => !byChat || episode.success);
}
