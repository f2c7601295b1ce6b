/** Imitation of a teacher, before RL. */
import { cosineDecay, updateSettings } from '../algorithms/update/settings.ts';
import { LIKELIHOOD, update } from '../algorithms/update/update.ts';
import type { Rollout } from '../core/episode.ts';
import { RunError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Actor } from '../prompting/prompter.ts';
import { WordPrompter } from '../prompting/word-prompter.ts';
import type { Config } from './config/config.ts';
import { warmStepsOf, weightedLosses } from './config/roles.ts';
import type { History } from './history.ts';
import type { Resources } from './resources.ts';
import { trainingBatch } from './rollout/batches.ts';
import { demonstrationsFor, withWholeReplies } from './rollout/demonstrations.ts';
import { withNoise } from './rollout/noise.ts';

/** A teacher that has won nothing by then fails a warm start that has no fixed length. */
const STEPS_TO_WIN = 30;

/** Conversations of several turns get no noise, and nor does what an auxiliary loss has to line up with its episode. */
function asTaught(config: Config, { learner, prompter }: Actor, rollouts: Rollout[], random: Random): Rollout[] {
  const { env, warmStart } = config;
  if (!environmentNamed(env.name).teachesWholeReplies?.(env)) return rollouts;
  const sequences = rollouts.flatMap((rollout) => rollout.sequences);
  const isPlain =
    rollouts.every(({ episode }) => episode.steps.length === 1) && weightedLosses(config, 'warmStart').length === 0;
  if (!(prompter instanceof WordPrompter) || !isPlain || warmStart.noise === 0) {
    return rollouts.map((rollout) => ({ ...rollout, sequences: rollout.sequences.map(withWholeReplies) }));
  }
  const noise = {
    rate: warmStart.noise,
    hasLabels: prompter.view.standalone!.lowercase,
    tokenizer: prompter.tokenizer,
    context: learner.context,
  };
  return withNoise(sequences, noise, random).map((sequence, i) => ({
    ...rollouts[i],
    sequences: [withWholeReplies(sequence)],
  }));
}

/** Takes the next step, and records it in `history`. */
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
  const { learningRate, weightDecay } = warmStart;
  const optimizer = updateSettings.parse({ learningRate: rateShare * learningRate, weightDecay, minibatches: 1 });
  const batch = trainingBatch(config, 'warmStart', step, { tasks: warmStart.episodes, groupSize: 1 });
  const demonstrations = await demonstrationsFor(resources, config, actor, batch);
  let loss = 0;
  if (demonstrations.length > 0) {
    const context = {
      actor,
      random: new Random(seed, 'warmStart', step),
      optimizer,
      maxReplyTokens: config.rollout.maxReplyTokens,
      auxiliaryLosses: weightedLosses(config, 'warmStart'),
    };
    const taught = asTaught(config, actor, demonstrations, new Random(seed, 'noise', step));
    loss = (await update(context, taught, LIKELIHOOD)).loss!;
  }

  if (warmStart.teacher !== 'script') {
    history.teacherWins = (history.teacherWins ?? 0) + demonstrations.length;
  }
  const mayEnd = history.validation !== undefined;
  if ((left === 0 || (mayEnd && step === STEPS_TO_WIN)) && history.teacherWins === 0) {
    throw new RunError(
      `${warmStart.teacher === 'chat' ? 'The chat model' : 'The teaching agent'} won none of its ${step * warmStart.episodes} episodes, so it taught nothing. ` +
        'Choose a stronger one or easier tasks, or set warmStart.teacher to script.',
    );
  }
  history.warmSteps = step;
  return { step, loss };
}
