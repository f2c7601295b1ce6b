import { flattenLists, groupBy, mean } from '../core/arrays.ts';
import type { CreditStep, Trajectory } from '../core/episode.ts';
import type { Arena } from '../kernels/device.ts';
import type { GpuDevice } from '../kernels/gpu/gpu-device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { gatherRows } from '../models/operations.ts';
import { penaltyOf, scoreOf, type PoolKey } from './pools.ts';
import type { Pooling } from './settings.ts';

/** The steps of many groups, end to end on the GPU. The CPU lists who is in which pool, and kernels do the statistics. */
export class GpuSteps {
  readonly #steps: CreditStep[];
  /** For each step, the index of its trajectory. */
  readonly #owners: number[];
  /** Lists of trajectories. */
  readonly #groups: number[][];
  /** For each trajectory, the indices of its steps. */
  readonly #runs: number[][];

  constructor(
    private readonly device: GpuDevice,
    private readonly arena: Arena,
    private readonly trajectories: readonly Trajectory[],
  ) {
    this.#steps = trajectories.flatMap(({ steps }) => steps);
    this.#owners = trajectories.flatMap(({ steps }, i) => steps.map(() => i));
    this.#groups = [...groupBy(trajectories.keys(), (i) => trajectories[i].group).values()];
    let next = 0;
    this.#runs = trajectories.map(({ steps }) => steps.map(() => next++));
  }

  /** Each step's signal plus γ times the next step's result, unless `cuts` there. */
  discounted(gamma: number, signal: (step: CreditStep) => number, cuts: (step: CreditStep) => boolean): Tensor {
    const { arena } = this;
    const out = arena.empty(this.#steps.length);
    this.device.run('discount', {
      signal: arena.floats(this.#steps.map(signal)),
      cuts: arena.ints(this.#steps.map((step) => Number(cuts(step)))),
      starts: arena.ints(flattenLists(this.#runs).starts),
      out,
      runs: this.#runs.length,
      gamma,
    });
    return out;
  }

  episodeTerm(pooling: Pooling): Tensor {
    const { arena, trajectories } = this;
    const scores = arena.floats(trajectories.map(scoreOf));
    const owners = arena.ints(this.#owners);
    if (pooling.statsOver === 'trajectories') {
      const penalties = trajectories.map(({ steps }) => mean(steps.map((step) => penaltyOf(step, pooling))));
      return gatherRows(arena, this.#centre(scores, penalties, this.#groups, pooling, true), owners, 1);
    }
    const pools = this.#groups.map((group) => group.flatMap((i) => this.#runs[i]));
    return this.#centre(gatherRows(arena, scores, owners, 1), this.#penalties(pooling), pools, pooling, true);
  }

  stepTerm(values: Tensor, keysOf: (trajectory: Trajectory) => PoolKey[], pooling: Pooling): Tensor {
    const keys = this.trajectories.flatMap(keysOf);
    const pools = this.#groups.flatMap((group) => {
      const keyed = group.flatMap((i) => this.#runs[i]).filter((step) => keys[step] !== undefined);
      return [...groupBy(keyed, (step) => keys[step]).values()];
    });
    return this.#centre(values, this.#penalties(pooling), pools, pooling, false);
  }

  #penalties(pooling: Pooling): number[] {
    return this.#steps.map((step) => penaltyOf(step, pooling));
  }

  #centre(values: Tensor, penalties: number[], pools: number[][], pooling: Pooling, keepLone: boolean): Tensor {
    const { arena } = this;
    const { starts, items } = flattenLists(pools);
    const out = arena.zeros(values.length);
    this.device.run('centrePools', {
      values,
      penalties: arena.floats(penalties),
      starts: arena.ints(starts),
      items: arena.ints(items),
      out,
      pools: pools.length,
      divide: Number(pooling.normalizeByStd),
      keepLone: Number(keepLone),
      epsilon: pooling.epsilon,
    });
    return out;
  }
}
