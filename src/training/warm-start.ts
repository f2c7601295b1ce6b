/** What a model is taught before RL. */
import { imitate } from '../algorithms/imitation.ts';
import { checkListed } from '../algorithms/nlac/replay.ts';
import { roleExamples } from '../algorithms/nlac/word-examples.ts';
import { WordForms } from '../algorithms/nlac/word-roles.ts';
import { episodesOf } from '../algorithms/update/policy-gradient.ts';
import { cosineDecay, updateSettings } from '../algorithms/update/settings.ts';
import { CROSS_ENTROPY, evenlyWeighted, type UpdateContext } from '../algorithms/update/update.ts';
import { range } from '../core/arrays.ts';
import type { Episode, Rollout } from '../core/episode.ts';
import { InputError, RunError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { WordPrompter } from '../prompting/word-prompter.ts';
import type { Config } from './config/config.ts';
import { hasScript, imitationStepsOf, roleStepsOf, warmStepsOf } from './config/roles.ts';
import type { History } from './files/checkpoint.ts';
import { chatClientOf, type Resources } from './resources.ts';
import { trainingBatch } from './rollout/batches.ts';
import { playChat } from './rollout/chat-player.ts';
import { demonstrate, type Assignment, type Actor } from './rollout/rollouts.ts';

const ROLE_EXAMPLES = 64;
/** They only supply lists of admissible actions. */
const ROLE_TASKS = 4;

export function updateContext(
  { learner, prompter }: Actor,
  { rollout }: Config,
): Omit<UpdateContext, 'random' | 'optimizer'> {
  return {
    learner,
    inverseRows: (sequence, episode) => prompter.inverseRows(sequence, episode, learner.context),
    maxReplyTokens: rollout.maxReplyTokens,
  };
}

/** A person's own conversation, as if it had been played. Nothing scores it. */
function ownDemonstration(
  { env }: Config,
  { learner, prompter }: Actor,
  { task, group, random }: Assignment,
): Rollout | undefined {
  const lessons = environmentNamed(env.name).demonstration?.(env, random);
  if (!lessons) return;
  const transcript = prompter.begin(learner.context);
  const steps = lessons.map(({ observation, action }, t) => {
    transcript.answer(prompter.ask(transcript, observation).replyFor(action));
    return {
      stateKey: observation.text,
      action,
      observation: lessons[t + 1]?.observation.text ?? '',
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

/** The menus are those that tasks open with, so that not even they come from the scripted player. Returns the loss. */
async function addRoleGradient(
  { envs }: Resources,
  config: Config,
  { learner, prompter }: Actor,
  step: number,
): Promise<number> {
  const tasks = trainingBatch(config, 'roles', step, {
    tasks: Math.min(ROLE_TASKS, envs.capacity ?? Infinity),
    groupSize: 1,
  }).map(({ task }) => task);
  const openings = await envs.reset(config.env, tasks);
  checkListed(openings.map(({ actions }) => actions));
  const menus = range(ROLE_EXAMPLES).map((i) => openings[i % tasks.length].actions);
  const rows = roleExamples(new WordForms(prompter as WordPrompter), menus, new Random(config.seed, 'roles', step));
  return (await learner.forwardBackward(evenlyWeighted(rows, 1), CROSS_ENTROPY)).loss;
}

/** Takes the next step, and records it in `history`. Roles and imitation both end with the last step. */
export async function warmUp(
  resources: Resources,
  config: Config,
  actor: Actor,
  history: History,
): Promise<{ step: number; loss: number }> {
  const { seed, warmStart } = config;
  const step = history.warmSteps + 1;
  const left = warmStepsOf(config) - step;
  // Apart from config.optimizer, so that runs which differ only in their RL settings share one warm start.
  const rateShare = warmStart.schedule === 'cosine' ? cosineDecay(history.warmSteps / warmStepsOf(config)) : 1;
  const optimizer = updateSettings.parse({ learningRate: rateShare * warmStart.learningRate, minibatches: 1 });
  let loss = left < roleStepsOf(config) ? await addRoleGradient(resources, config, actor, step) : 0;

  const lesson = imitationStepsOf(config) - left;
  const batch = { tasks: warmStart.episodes, groupSize: 1 };
  const lessons =
    lesson > 0
      ? await demonstrationsFor(resources, config, actor, trainingBatch(config, 'warmStart', lesson, batch))
      : [];
  if (lessons.length > 0) {
    const context = { ...updateContext(actor, config), random: new Random(seed, 'warmStart', lesson), optimizer };
    loss += (await imitate(context, lessons, { state: warmStart.observations, inverse: warmStart.inverse })).loss;
  } else if (loss > 0) {
    await actor.learner.optimStep(optimizer);
  }

  if (warmStart.teacher === 'chat' && lesson > 0) history.teacherWins = (history.teacherWins ?? 0) + lessons.length;
  if (left === 0 && history.teacherWins === 0) {
    throw new RunError(
      `The chat model won none of its ${lesson * warmStart.episodes} episodes, so it taught nothing. ` +
        'Choose a stronger one or easier tasks, or set warmStart.teacher to script.',
    );
  }
  history.warmSteps = step;
  return { step, loss };
}
