/** BEACON's three signs of poor credit. The paper's formulas were not obtainable, so the definitions are our own. */
import { groupBy, mean, sum } from '../../core/arrays.ts';
import { scoreOf, type Episode, type PerStep } from '../../core/episode.ts';
import { percent } from '../../core/format.ts';
import type { Metric } from '../method.ts';
import type { EstimatorTraits } from './estimator.ts';

/** An advantage closer to 0 than this has no sign. */
const NEGLIGIBLE = 1e-6;

export const DIAGNOSTICS: Record<string, Metric> = {
  zeroAdvantage: { title: 'Zero advantage', description: 'Share of steps that teach nothing.', format: percent },
  contradictoryActions: {
    title: 'Contradictory',
    description: 'Repeated moves pushed both up and down.',
    format: percent,
  },
  sampleUtilisation: { title: 'Utilisation', description: 'Episodes that earned any reward.', format: percent },
};

export interface Diagnostics {
  /** The share of steps with no advantage. */
  zeroAdvantage: number;
  /** Among `repeatedSteps`, the share whose action is pushed both up and down. null if there are none. */
  contradictoryActions: number | null;
  /** Steps whose state and action occur at least twice in their group. */
  repeatedSteps: number;
  /** The share of episodes that earned any reward that the method reads. */
  sampleUtilisation: number;
}

export const signOf = (advantage: number): number => (Math.abs(advantage) < NEGLIGIBLE ? 0 : Math.sign(advantage));

interface SignedStep {
  i: number;
  t: number;
  sign: number;
}

/** The steps that share a group, a state and an action with another, and of those the sets that are pushed both ways. */
export function repeatedMoves(
  episodes: readonly Episode[],
  advantages: PerStep,
): Record<'repeats' | 'conflicts', SignedStep[][]> {
  const steps: SignedStep[] = [];
  episodes.forEach((episode, i) =>
    episode.steps.forEach((_, t) => steps.push({ i, t, sign: signOf(advantages[i][t]) })),
  );
  const divide = (sets: SignedStep[][], keyOf: (step: SignedStep) => unknown): SignedStep[][] =>
    sets.flatMap((set) => [...groupBy(set, keyOf).values()].filter(({ length }) => length > 1));
  const groups = divide([steps], ({ i }) => episodes[i].group);
  const actions = divide(groups, ({ i, t }) => episodes[i].steps[t].action);
  const repeats = divide(actions, ({ i, t }) => episodes[i].steps[t].stateKey).sort(
    ([a], [b]) => a.i - b.i || a.t - b.t,
  );
  const conflicts = repeats.filter((same) => [1, -1].every((wanted) => same.some(({ sign }) => sign === wanted)));
  return { repeats, conflicts };
}

export function diagnose(
  episodes: readonly Episode[],
  advantages: PerStep,
  {
    floor,
    readsMilestones,
    readsEachReward,
  }: { floor: number } & Pick<EstimatorTraits, 'readsMilestones' | 'readsEachReward'>,
): Diagnostics {
  const { repeats, conflicts } = repeatedMoves(episodes, advantages);
  const count = (lists: readonly unknown[][]): number => sum(lists.map(({ length }) => length));
  function earned(episode: Episode): boolean {
    const scores = (readsEachReward && episode.rewards) || [scoreOf(episode)];
    const reachedMilestone = episode.steps.some(({ milestone }) => milestone);
    return scores.some((score) => score > floor) || Boolean(readsMilestones && reachedMilestone);
  }
  return {
    zeroAdvantage: mean(advantages.flat().map((advantage) => Number(signOf(advantage) === 0))),
    contradictoryActions: repeats.length ? count(conflicts) / count(repeats) : null,
    repeatedSteps: count(repeats),
    sampleUtilisation: mean(episodes.map((episode) => Number(earned(episode)))),
  };
}

/** p^G + (1 − p)^G: the groups that win or lose together. Tasks that differ in difficulty only raise it. */
export const silentShare = (success: number, groupSize: number): number =>
  success ** groupSize + (1 - success) ** groupSize;
