import type { IterationResult } from '../../algorithms/method.ts';
import { groupBy } from '../../core/arrays.ts';
import { withLogprobs, type Episode, type Prediction } from '../../core/episode.ts';
import { auxiliaryLossesOf } from '../config/roles.ts';
import type { Run } from '../run.ts';

/** Of a larger group, only this many episodes are kept. */
const MAX_SHOWN = 64;
const KEPT_EPISODES = 16;

/** An episode, with each step's advantage and predicted observation where the method has any. */
export interface CreditedEpisode extends Episode {
  advantages?: number[];
  /** The admissible actions before each step. */
  offered?: string[][];
  predictions?: (Prediction | undefined)[];
}

/** Groups take turns, and those with most to show come first: wins, losses and credit. Each is a list of indices. */
function tellingGroups({ rollouts, credit }: IterationResult, iteration: number): number[][] {
  const groups = [...groupBy(rollouts.keys(), (i) => rollouts[i].episode.group).values()];
  const mixed = groups.filter((group) => new Set(group.map((i) => rollouts[i].episode.success)).size > 1);
  const hasCredit = (group: number[]): boolean => group.some((i) => credit?.advantages[i].some(Boolean));
  const best = [mixed.filter(hasCredit), mixed, groups.filter(hasCredit), groups].find(({ length }) => length > 0)!;
  return [...new Set([best[iteration % best.length], ...groups])].map((group) => group.slice(0, MAX_SHOWN));
}

const credited = ({ rollouts, credit }: IterationResult, i: number): CreditedEpisode => ({
  ...withLogprobs(rollouts[i]),
  offered: rollouts[i].offered,
  advantages: credit?.advantages[i],
});

/** One group is enough for the page. */
export async function groupToShow(run: Run, result: IterationResult): Promise<CreditedEpisode[]> {
  const [members] = tellingGroups(result, run.history.metrics.length);
  const predictor = auxiliaryLossesOf(run.config).find((loss) => loss.predict);
  const predictions =
    (await predictor?.predict?.(
      run.actor!,
      members.map((i) => result.rollouts[i]),
    )) ?? [];
  return members.map((member, i) => ({ ...credited(result, member), predictions: predictions[i] }));
}

/** A few whole groups, for a run's folder. The admissible actions would drown the rest. */
export function episodesToKeep(result: IterationResult, iteration: number): CreditedEpisode[] {
  const groups = tellingGroups(result, iteration);
  const kept = groups.slice(0, Math.ceil(KEPT_EPISODES / groups[0].length)).flat();
  return kept.map((i) => ({ ...credited(result, i), offered: undefined }));
}
