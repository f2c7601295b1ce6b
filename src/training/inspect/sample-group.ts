import type { IterationResult } from '../../algorithms/method.ts';
import { groupBy } from '../../core/arrays.ts';
import { withLogprobs, type Episode, type Prediction } from '../../core/episode.ts';
import { auxiliaryLossesOf } from '../config/roles.ts';
import type { Run } from '../run.ts';

/** Of a larger group, only this many episodes are kept. */
const MAX_SHOWN = 64;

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
  const hasCredit = (group: number[]): boolean => group.some((i) => credit?.advantages[i].some(Boolean));
  const candidates = [mixed.filter(hasCredit), mixed, groups.filter(hasCredit), groups].find(
    ({ length }) => length > 0,
  )!;
  const members = candidates[run.history.metrics.length % candidates.length].slice(0, MAX_SHOWN);
  const shown = members.map((i) => rollouts[i]);
  const predictor = auxiliaryLossesOf(run.config).find((loss) => loss.predict);
  const predictions = (await predictor?.predict?.(run.actor!, shown)) ?? [];
  return shown.map((rollout, i) => ({
    ...withLogprobs(rollout),
    offered: rollout.offered,
    advantages: credit?.advantages[members[i]],
    predictions: predictions[i],
  }));
}
