/** What a rule of credit assignment provides. */
import type { Scoring } from '../../core/env.ts';
import type { Episode, PerStep, Trajectory } from '../../core/episode.ts';
import type { Tensor } from '../../kernels/signatures.ts';
import type { Figure } from './figures.ts';
import type { GpuSteps } from './gpu-steps.ts';

export interface Credit {
  advantages: PerStep;
  /** The weighted parts that add up to the advantages. */
  terms: Record<string, PerStep>;
}

export interface EstimatorTraits<Params = unknown> {
  /** Where it has a name apart from its method's. */
  title?: string;
  /** Whether steps without a state key would be pooled wrongly. */
  readsStateKeys?: boolean;
  readsMilestones?: boolean;
  /** It reads each reward function, and not their mean. */
  readsEachReward?: boolean;
  /** It takes the whole batch as one group. */
  ignoresGroups?: boolean;
  /** The settings that follow from the rewards in use. */
  resolve?(params: Params, scoring: Scoring): Partial<Params>;
  /** Why another trainer cannot be given its advantages under these settings, if it cannot. */
  unservable?(params: Params): string | undefined;
}

/** Assigns credit twice over: as a plain function of one group, and as kernels over a whole batch. */
export interface Estimator<
  Params = unknown,
  Term extends string = string,
> extends EstimatorTraits<Params> {
  termWeights(params: Params): Record<Term, number>;
  terms(group: readonly Trajectory[], params: Params): Record<Term, PerStep>;
  gpuTerms(steps: GpuSteps, params: Params): Record<Term, Tensor>;
}

/** A person's own code, which runs apart. */
export interface OwnCredit {
  credit(episodes: readonly Episode[]): Promise<Credit>;
  /** What each episode adds to its group, under the plugin's set function. */
  setCredit(
    trajectories: readonly Trajectory[],
    weights: readonly number[],
  ): Promise<Credit>;
}

export interface PluginEstimator<Params = unknown> extends EstimatorTraits<Params> {
  /** The export of the plugin that it calls. */
  part: 'estimator' | 'setFunction';
  credit(plugin: OwnCredit, episodes: readonly Episode[], params: Params): Promise<Credit>;
}

/** Step `t` of episode `i`. */
export interface Cell {
  i: number;
  t: number;
}

/** A sentence or an equation. A long one is shown in brief, and whole on request. */
export type Line = string | { brief: string; whole: string };

/** One term of one step's advantage, worked out in words and numbers. */
export interface Working {
  title: string;
  /** Called once the digits of its figures are settled. */
  lines(): Line[];
  /** Before the weight. */
  term: Figure;
  weight: number;
  /** Why the term has its sign, as a clause. */
  reason?: string;
  /** The steps that it was compared with, where that is not the whole group. */
  pool?: Cell[];
}
