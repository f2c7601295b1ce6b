/** A frozen group as a plugin's loss would get it, from a tiny model. */
import { KL_REFERENCE } from '../../algorithms/method.ts';
import { scoreActions, type LossValue, type ScoredAction } from '../../algorithms/update/own-loss.ts';
import { updateSettings } from '../../algorithms/update/settings.ts';
import { addReferenceLogprobs, LIKELIHOOD, trainingRows, update } from '../../algorithms/update/update.ts';
import { sum } from '../../core/arrays.ts';
import type { PerStep } from '../../core/episode.ts';
import { Random } from '../../core/random.ts';
import type { Device } from '../../kernels/device.ts';
import type { Actor } from '../../prompting/prompter.ts';
import type { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Config } from '../config/config.ts';
import { oneUpdate, probabilities, replayed, standIn } from './one-update.ts';
import type { CreditedEpisode } from './sample-group.ts';

export interface TokenSample {
  /** Under the weights that count as having played it, where every ratio is 1. */
  first: ScoredAction[];
  /** The same actions after one update with the built-in loss. */
  second: ScoredAction[];
  /** For each action, its sampled tokens as text. */
  words: string[][];
  /** Of the run's checkpoint. A stand-in has none. */
  iteration?: number;
}

export interface LossOnGroup extends Pick<TokenSample, 'words' | 'iteration'> {
  /** The name of the plugin. */
  title: string;
  group: CreditedEpisode[];
  /** At the first update and at the second. */
  updates: { actions: ScoredAction[]; own: LossValue; builtIn: LossValue }[];
}

/** Enough for a stand-in's tokens to differ in their entropies. A long group gets fewer steps. */
const IMITATION = { steps: 25, actions: 3000, learningRate: 1e-2 };

/** It changes the actor's weights. */
export async function tokenSample(
  actor: Actor,
  config: Config,
  group: readonly CreditedEpisode[],
  advantages: PerStep,
): Promise<TokenSample> {
  const { learner } = actor;
  const { temperature, maxReplyTokens } = config.rollout;
  const rollouts = replayed(actor, group);
  await probabilities(actor, rollouts, temperature);
  const examples = rollouts.flatMap(({ sequences }, episode) =>
    sequences.map((sequence) => ({ ...sequence, episode })),
  );
  const rows = trainingRows(examples, { ...LIKELIHOOD, advantages }, maxReplyTokens);
  await addReferenceLogprobs(learner, rows, temperature);
  const score = async (): Promise<ScoredAction[]> =>
    (await scoreActions(learner, rows, examples, rollouts, temperature)).map(({ action }) => action);

  const first = await score();
  await oneUpdate(actor, config, group, advantages);
  const { words } = (actor.prompter as WordPrompter).tokenizer;
  return { first, second: await score(), words: first.map(({ tokens }) => tokens.map((token) => words[token])) };
}

/** From a model that has only imitated this group. */
export async function standInSample(
  device: Device,
  group: readonly CreditedEpisode[],
  advantages: PerStep,
): Promise<TokenSample> {
  const actor = standIn(device, group, 'free');
  const rollouts = replayed(actor, actor.group);
  const context = {
    actor,
    random: new Random('stand-in'),
    optimizer: updateSettings.parse({ learningRate: IMITATION.learningRate, minibatches: 1 }),
    maxReplyTokens: actor.config.rollout.maxReplyTokens,
    auxiliaryLosses: [],
  };
  const steps = Math.min(IMITATION.steps, IMITATION.actions / sum(group.map((episode) => episode.steps.length)));
  for (let step = 0; step < steps; step++) await update(context, rollouts, LIKELIHOOD);
  actor.learner.copyWeights(KL_REFERENCE);
  actor.learner.resetOptimizer();
  return tokenSample(actor, actor.config, actor.group, advantages);
}
