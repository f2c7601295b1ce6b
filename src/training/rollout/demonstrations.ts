/** The episodes that a config's teacher gives to imitate. */
import { episodesOf, type Episode, type Rollout } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Actor } from '../../prompting/prompter.ts';
import type { Config } from '../config/config.ts';
import { hasScript } from '../config/roles.ts';
import { chatClientOf, type Resources } from '../resources.ts';
import { playChat } from './chat-player.ts';
import type { EnvBatch } from './env-batch.ts';
import type { Assignment } from './rollouts.ts';
import { demonstrate } from './teacher.ts';
import { warmStartSkipsJudge } from './warm-start-scores.ts';

/** For tasks of one reply: it ends each episode without scoring the reply. */
function unscored(envs: EnvBatch): EnvBatch {
  const observation = { text: '', stateKey: '', actions: [] };
  return {
    reset: (settings, tasks) => envs.reset(settings, tasks),
    step: async (moves) =>
      moves.map(() => ({ observation, reward: 0, done: true, truncated: false, valid: true, success: true })),
  };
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

/**
 * A person's demonstrations, all of the scripted player's episodes, or the chat model's successful ones. Every one played is
 * added to `log`. The warm start keeps none, so it may go without their scores.
 */
export async function demonstrationsFor(
  resources: Resources,
  config: Config,
  actor: Actor,
  assignments: readonly Assignment[],
  log?: Episode[],
): Promise<Rollout[]> {
  const byChat = config.warmStart.teacher === 'chat';
  if (!byChat && !hasScript(config)) {
    throw new InputError('There is nothing to imitate in these tasks. Choose another algorithm, or a chat teacher.');
  }
  const sampling = { actions: config.rollout.actions, temperature: config.evaluation.temperature };
  const own = byChat ? [] : assignments.flatMap((assignment) => ownDemonstration(config, actor, assignment) ?? []);
  const envs = !log && warmStartSkipsJudge(config) ? unscored(resources.envs) : resources.envs;
  const rollouts =
    own.length > 0
      ? own
      : await demonstrate(
          { envs, settings: config.env },
          actor,
          assignments,
          byChat
            ? (setup, ...rest) => playChat(setup, chatClientOf(resources, config, 'teacher'), sampling, ...rest)
            : undefined,
        );
  log?.push(...episodesOf(rollouts));
  return rollouts.filter(({ episode }) => !byChat || episode.success);
}
