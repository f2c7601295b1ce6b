/** Why a run is not learning, as far as its latest metrics show, and what is likely to help. */
import { algorithmNamed } from '../algorithms/registry.ts';
import { mean, sum } from '../core/arrays.ts';
import { percent } from '../core/format.ts';
import type { Config } from './config/config.ts';
import { valueAt } from './config/edits.ts';
import { hasScript, policyKind, warmStepsOf } from './config/roles.ts';
import { RECENT_ITERATIONS } from './config/stage-settings.ts';
import { rowsOfLastStage } from './curriculum.ts';
import { seriesOf, type Metrics } from './metrics.ts';
import { runScoring } from './rollout/judges.ts';
import { validationTasksOf } from './validation.ts';

export interface Stall {
  kind: 'cutOff' | 'invalid' | 'noReward' | 'collapsed' | 'flat';
  message: string;
}

/** A run that wins this often has flat groups and little entropy because it has learned. */
const MASTERED = 0.9;
/** A rise in success between the halves of the window that shows learning, whatever else is wrong. */
const RISE = 0.05;
const MOST_REPLIES = 0.5;
const ALL_STEPS = 0.98;
/** In nats a choice. */
const LEAST_ENTROPY = 0.02;

function firstRewardRemedy(config: Config, writes: boolean): string {
  const remedies = [
    'begin with easier tasks (curriculum)',
    'reward progress as well as success',
    hasScript(config) && policyKind(config) !== 'chat' && 'imitate for longer first (warmStart.steps)',
    writes && 'list the actions, or the words that a good reply needs',
  ];
  return `Check that an episode can be won within the step limit. Then ${remedies.filter(Boolean).join(', or ')}.`;
}

/** A run that has ended is judged however short it was. */
export function stallOf(config: Config, metrics: readonly Metrics[], hasEnded = false): Stall | undefined {
  const rows = rowsOfLastStage(metrics).slice(-RECENT_ITERATIONS);
  if (rows.length < (hasEnded ? 1 : RECENT_ITERATIONS)) return;
  const successes = seriesOf(rows, 'success');
  const half = Math.floor(rows.length / 2);
  if (
    mean(successes) >= MASTERED ||
    (half > 0 && mean(successes.slice(half)) > mean(successes.slice(0, half)) + RISE)
  ) {
    return;
  }
  // NaN where a method does not measure it, which passes no test below.
  const recent = (name: string): number => sum(seriesOf(rows, name)) / seriesOf(rows, name).length;

  if (recent('cutOff') >= MOST_REPLIES) {
    const message = `Replies are cut off: ${percent(recent('cutOff'))} reach the limit of ${config.rollout.maxReplyTokens} tokens. Raise the reply limit (rollout.maxReplyTokens), or ask for shorter replies.`;
    return { kind: 'cutOff', message };
  }
  if (recent('invalid') >= MOST_REPLIES) {
    const remedy =
      config.rollout.actions === 'free'
        ? 'Let the model choose among the listed actions (rollout.actions=constrained)'
        : 'List the valid actions';
    const message = `Replies are invalid: ${percent(recent('invalid'))} are refused. ${remedy}, or show it their form in a warm start or a briefing.`;
    return { kind: 'invalid', message };
  }
  // A method that learns from demonstrations needs no reward.
  if (algorithmNamed(config.algorithm.name).imitates) return;
  const { floor } = runScoring(config);
  if (recent('success') === 0 && rows.every(({ reward }) => reward === floor)) {
    const episodes = sum(seriesOf(rows, 'episodes')).toLocaleString('en');
    const writes = config.rollout.actions === 'free' || Boolean(valueAt(config, 'env.described.text.writes'));
    return {
      kind: 'noReward',
      message: `No reward yet: none of the last ${episodes} episodes earned any. ${firstRewardRemedy(config, writes)}`,
    };
  }
  // A model that has learned a file's answers is sure of them, and its result says what RL added.
  if (validationTasksOf(config).length > 0 && warmStepsOf(config) > 0) return;
  if (recent('zeroAdvantage') >= 0 && recent('entropy') < LEAST_ENTROPY) {
    const message =
      'Entropy has collapsed: the policy always does the same, and finds nothing new. Start again with a larger entropy bonus (loss.entropy) or KL penalty (loss.kl), or a lower learning rate (optimizer.learningRate).';
    return { kind: 'collapsed', message };
  }
  if (recent('zeroAdvantage') >= ALL_STEPS) {
    const message =
      'All groups are flat: the episodes of a task score alike, so none is preferred. Use a reward that tells them apart, larger groups (rollout.groupSize), or a higher temperature (rollout.temperature).';
    return { kind: 'flat', message };
  }
}
