/** The one way to credit, for the trainer, `serve`, `advantages` and the microscope. */
import { groupBy } from '../../core/arrays.ts';
import type { Scoring } from '../../core/env.ts';
import type { Episode, PerStep, Trajectory } from '../../core/episode.ts';
import { Arena, type Device } from '../../kernels/device.ts';
import type { GpuDevice } from '../../kernels/gpu/gpu-device.ts';
import type { Credit, Estimator, OwnCredit, PluginEstimator } from './estimator.ts';
import { GpuSteps } from './gpu-steps.ts';

/** All that credit depends on, beside the episodes. The rewards in use are part of it, since some settings follow from them. */
export interface CreditRule<Params = unknown> {
  estimator: Estimator<Params> | PluginEstimator<Params>;
  params: Params;
  scoring: Scoring;
}

/** A scored trajectory's unweighted term, by its name. */
type Terms = (trajectory: Trajectory, name: string) => ArrayLike<number> | undefined;

export function isScored({ steps, rewards }: Trajectory): boolean {
  return steps.length > 0 && steps.every(({ reward }) => reward !== null) && !rewards?.includes(null);
}

function byTrajectory(groups: readonly Trajectory[][], found: readonly Credit['terms'][]): Terms {
  const places = new Map(groups.flatMap((group, g) => group.map((trajectory, i) => [trajectory, { g, i }])));
  return (trajectory, name) => {
    const place = places.get(trajectory);
    return place && found[place.g][name]?.[place.i];
  };
}

function scoredGroups<T extends Trajectory>(trajectories: readonly T[], asOne = false): T[][] {
  return [...groupBy(trajectories.filter(isScored), ({ group }) => (asOne ? '' : group)).values()];
}

/** `instanceof` would put every shader into the page's first load. */
const isGpu = (device?: Device): device is GpuDevice => device?.kind === 'gpu';

function gpuTerms<Params>(
  device: GpuDevice,
  estimator: Estimator<Params>,
  params: Params,
  trajectories: Trajectory[],
): Promise<Terms> {
  return Arena.scoped(device, async (arena): Promise<Terms> => {
    const tensors = estimator.gpuTerms(new GpuSteps(device, arena, trajectories), params);
    const buffers = await device.readBytes(...Object.values(tensors));
    const flat = new Map(Object.keys(tensors).map((name, i) => [name, new Float32Array(buffers[i])]));
    let end = 0;
    const starts = new Map(
      trajectories.map((trajectory) => [trajectory, (end += trajectory.steps.length) - trajectory.steps.length]),
    );
    return (trajectory, name) => {
      const start = starts.get(trajectory);
      return start === undefined ? undefined : flat.get(name)?.subarray(start);
    };
  });
}

function weighted(trajectories: readonly Trajectory[], found: Terms, weights: Record<string, number>): Credit {
  const terms = Object.entries(weights).map(([name, weight]): [string, PerStep] => [
    name,
    trajectories.map((trajectory) => {
      const term = found(trajectory, name);
      return trajectory.steps.map((_, t) => weight * (term?.[t] ?? 0));
    }),
  ]);
  return {
    terms: Object.fromEntries(terms),
    advantages: trajectories.map(({ steps }, i) =>
      steps.map((_, t) => {
        let total = 0;
        for (let k = 0; k < terms.length; k++) total += terms[k][1][i][t];
        return total;
      }),
    ),
  };
}

export function resolvedParams<Params>({ estimator, params, scoring }: CreditRule<Params>): Params {
  return { ...params, ...estimator.resolve?.(params, scoring) };
}

/** `assignCredit` on the CPU, for a caller that cannot wait. */
export function plainCredit<Params>(
  rule: CreditRule<Params> & { estimator: Estimator<Params> },
  trajectories: readonly Trajectory[],
): Credit {
  const { estimator } = rule;
  const params = resolvedParams(rule);
  const groups = scoredGroups(trajectories, estimator.ignoresGroups);
  const found = groups.map((group) => estimator.terms(group, params));
  return weighted(trajectories, byTrajectory(groups, found), estimator.termWeights(params));
}

/** For terms that are computed elsewhere, and come weighted. */
export async function creditByGroups<T extends Trajectory>(
  trajectories: readonly T[],
  termsOf: (groups: T[][]) => Promise<Credit['terms'][]>,
): Promise<Credit> {
  const groups = scoredGroups(trajectories);
  const found = await termsOf(groups);
  const weights = Object.fromEntries(found.flatMap(Object.keys).map((name) => [name, 1]));
  return weighted(trajectories, byTrajectory(groups, found), weights);
}

/** An advantage per step: from the plugin's code, from the WGSL kernels on a GPU, or else from the plain function. */
export async function assignCredit<Params>(
  rule: CreditRule<Params>,
  trajectories: readonly Trajectory[],
  { device, plugin }: { device?: Device; plugin?: OwnCredit },
): Promise<Credit> {
  const { estimator } = rule;
  const params = resolvedParams(rule);
  if ('part' in estimator) return estimator.credit(plugin!, trajectories as Episode[], params);
  if (!isGpu(device)) return plainCredit({ ...rule, estimator }, trajectories);
  const found = await gpuTerms(device, estimator, params, trajectories.filter(isScored));
  return weighted(trajectories, found, estimator.termWeights(params));
}
