import { predictObservations, type Prediction } from '../../algorithms/envrl/state-prediction.ts';
import type { IterationResult } from '../../algorithms/method.ts';
import { withLogprobs } from '../../algorithms/plugin.ts';
import { groupBy } from '../../core/arrays.ts';
import type { Episode } from '../../core/episode.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Run } from '../run.ts';

const MAX_SHOWN = 32;

/** An episode, with each step's advantage and predicted observation where the method has any. */
export interface CreditedEpisode extends Episode {
  advantages?: number[];
  /** The admissible actions before each step. */
  offered?: string[][];
  predictions?: (Prediction | undefined)[];
}

/** One group is enough for the page. They take turns, among those with most to show: wins, losses and credit. */
export async function groupToShow(run: Run, { rollouts, credit }: IterationResult): Promise<CreditedEpisode[]> {
  const groups = [...groupBy(rollouts.keys(), (i) => rollouts[i].episode.group).values()];
  const mixed = groups.filter((group) => new Set(group.map((i) => rollouts[i].episode.success)).size > 1);
  const credited = mixed.filter((group) => group.some((i) => credit?.advantages[i].some(Boolean)));
  const candidates = [credited, mixed, groups].find(({ length }) => length > 0)!;
  const members = candidates[run.history.metrics.length % candidates.length].slice(0, MAX_SHOWN);
  const shown = members.map((i) => rollouts[i]);
  const { actor, config } = run;
  const predictions =
    config.dynamics.stateWeight > 0 && actor?.prompter instanceof WordPrompter
      ? await predictObservations(actor.learner, actor.prompter.tokenizer, shown)
      : [];
  return shown.map((rollout, i) => ({
    ...withLogprobs(rollout),
    offered: rollout.offered,
    advantages: credit?.advantages[members[i]],
    predictions: predictions[i],
  }));
}
