import { flattenLists, groupBy, mean, range } from '../../core/arrays.ts';
import { scoreOf, type CreditStep, type Trajectory } from '../../core/episode.ts';
import type { Arena } from '../../kernels/device.ts';
import type { GpuDevice } from '../../kernels/gpu/gpu-device.ts';
import { SCALINGS, SET_FUNCTIONS, type Tensor } from '../../kernels/signatures.ts';
import { gatherRows } from '../../models/operations.ts';
import { hitGains, type SetFunction } from '../rosa/set-functions.ts';
import type { Pooling } from '../update/settings.ts';
import { centringOf, penaltyOf, type Centring, type PoolKey } from './pools.ts';

type Pools = ReturnType<typeof flattenLists>;

/** The steps of many groups, end to end on the GPU. The CPU lists who is in which pool, and kernels do the statistics. */
export class GpuSteps {
  /** Where each trajectory's steps begin, and at the end how many there are. */
  readonly #starts: Int32Array;
  readonly #count: number;
  /** Lists of trajectories. */
  readonly #groups: number[][];

  constructor(
    private readonly device: GpuDevice,
    private readonly arena: Arena,
    private readonly trajectories: readonly Trajectory[],
  ) {
    this.#starts = new Int32Array(trajectories.length + 1);
    trajectories.forEach(({ steps }, i) => (this.#starts[i + 1] = this.#starts[i] + steps.length));
    this.#count = this.#starts[trajectories.length];
    this.#groups = [...groupBy(trajectories.keys(), (i) => trajectories[i].group).values()];
  }

  /** Each step's signal plus γ times the next step's result, unless `cuts` there. */
  discounted(gamma: number, signal: (step: CreditStep) => number, cuts: (step: CreditStep) => boolean): Tensor {
    const inputs = { signal: this.#floats(signal), cuts: this.#ints((step) => (cuts(step) ? 1 : 0)) };
    const runs = this.#perRun();
    this.device.run('discount', { ...inputs, ...runs, gamma });
    return runs.out;
  }

  generalisedAdvantages(gamma: number, lambda: number): Tensor {
    const rewards = this.#floats(({ reward }) => reward);
    const values = this.#floats(({ value }) => value);
    const runs = this.#perRun();
    this.device.run('gae', { rewards, values, ...runs, gamma, lambda });
    return runs.out;
  }

  /** 1 for the steps of an episode that scored more than `threshold`. */
  accepted(threshold: number): Tensor {
    const runs = this.#perRun();
    this.device.run('acceptRuns', { rewards: this.#floats(({ reward }) => reward), ...runs, threshold });
    return runs.out;
  }

  /** What each step's episode adds to its group's set function. `rewards` has a row per trajectory. */
  setGains(rewards: (trajectory: Trajectory) => number[], weights: number[], f: SetFunction): Tensor {
    const { arena, trajectories } = this;
    const { starts, items } = flattenLists(this.#groups);
    const gains = hitGains(f.hitValues);
    const out = arena.zeros(trajectories.length);
    this.device.run('setGains', {
      rewards: arena.floats(trajectories.flatMap(rewards)),
      weights: arena.floats(weights),
      gains: arena.floats(gains),
      starts: arena.ints(starts),
      items: arena.ints(items),
      out,
      groups: this.#groups.length,
      functions: weights.length,
      setFunction: SET_FUNCTIONS.indexOf(f.setFunction),
      gainCount: gains.length,
      temperature: f.temperature,
    });
    return this.#toSteps(out);
  }

  episodeTerm(pooling: Pooling): Tensor {
    const { arena, trajectories } = this;
    const scores = arena.floats(trajectories.map(scoreOf));
    if (pooling.statsOver === 'trajectories') {
      const penalties = trajectories.map(({ steps }) => mean(steps.map((step) => penaltyOf(step, pooling))));
      return this.#toSteps(
        this.#centre(scores, arena.floats(penalties), flattenLists(this.#groups), centringOf(pooling), true),
      );
    }
    const pools = this.#poolsBy(() => () => 0);
    return this.#centre(this.#toSteps(scores), this.#penalties(pooling), pools, centringOf(pooling), true);
  }

  stepTerm(values: Tensor, keysOf: (trajectory: Trajectory) => PoolKey[], pooling: Pooling): Tensor {
    const pools = this.#poolsBy((trajectory) => {
      const keys = keysOf(trajectory);
      return (t) => keys[t];
    });
    return this.#centre(values, this.#penalties(pooling), pools, centringOf(pooling), false);
  }

  /** With all the steps as one pool. */
  centred(values: Tensor, centring: Centring): Tensor {
    const pools = flattenLists(values.length ? [range(values.length)] : []);
    return this.#centre(values, this.arena.zeros(values.length), pools, centring, false);
  }

  /** A batch may have a million steps, so these write straight into what is uploaded. */
  #fill<T extends Float32Array | Int32Array>(out: T, valueOf: (step: CreditStep) => number | null | undefined): T {
    let next = 0;
    for (const { steps } of this.trajectories) for (const step of steps) out[next++] = valueOf(step) ?? 0;
    return out;
  }

  #floats(valueOf: (step: CreditStep) => number | null | undefined): Tensor {
    return this.arena.floats(this.#fill(new Float32Array(this.#count), valueOf));
  }

  #ints(valueOf: (step: CreditStep) => number): Tensor {
    return this.arena.ints(this.#fill(new Int32Array(this.#count), valueOf));
  }

  /** Within each group, the steps that share a key. */
  #poolsBy(keysOf: (trajectory: Trajectory) => (t: number) => PoolKey): Pools {
    const items = new Int32Array(this.#count);
    const starts = [0];
    let next = 0;
    for (const group of this.#groups) {
      const pools = new Map<PoolKey, number[]>();
      for (const i of group) {
        const keyAt = keysOf(this.trajectories[i]);
        for (let t = 0, step = this.#starts[i]; step < this.#starts[i + 1]; t++, step++) {
          const key = keyAt(t);
          if (key !== undefined && !pools.get(key)?.push(step)) pools.set(key, [step]);
        }
      }
      for (const pool of pools.values()) {
        for (const step of pool) items[next++] = step;
        starts.push(next);
      }
    }
    return { starts: new Int32Array(starts), items };
  }

  /** For the kernels that walk along each trajectory. */
  #perRun(): { starts: Tensor; out: Tensor; runs: number } {
    return {
      starts: this.arena.ints(this.#starts),
      out: this.arena.empty(this.#count),
      runs: this.trajectories.length,
    };
  }

  #toSteps(perTrajectory: Tensor): Tensor {
    const owners = new Int32Array(this.#count);
    for (const i of this.trajectories.keys()) owners.fill(i, this.#starts[i], this.#starts[i + 1]);
    return gatherRows(this.arena, perTrajectory, this.arena.ints(owners), 1);
  }

  #penalties(pooling: Pooling): Tensor {
    return this.#floats((step) => penaltyOf(step, pooling));
  }

  #centre(values: Tensor, penalties: Tensor, { starts, items }: Pools, centring: Centring, keepLone: boolean): Tensor {
    const { arena } = this;
    const out = arena.zeros(values.length);
    this.device.run('centrePools', {
      values,
      penalties,
      starts: arena.ints(starts),
      items: arena.ints(items),
      out,
      pools: starts.length - 1,
      scaling: SCALINGS.indexOf(centring.scaling),
      keepLone: Number(keepLone),
      epsilon: centring.epsilon,
    });
    return out;
  }
}
