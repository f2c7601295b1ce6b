import { mean, range, sum } from '../core/arrays.ts';
import { notFinite, RunError } from '../core/errors.ts';
import {
  momentsOf,
  type Learner,
  type Loss,
  type LossReport,
  type OptimizerSettings,
  type Row,
  type Sampler,
  type TrainingRow,
} from '../core/learner.ts';
import { Arena, slice, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import type { FlatLayout, Model, Network } from './model.ts';
import { commonPrefix, dividePasses } from './passes.ts';
import { prepare, readOut, type PreparedRow, type Readings } from './readouts.ts';
import { ropeAngles } from './rope.ts';
import { BatchSampler, maxSlots } from './sampler.ts';
import { trainingRows } from './transformer.ts';

const NORM_PARTS = 1024;
/** Tokens in the check for a model that has diverged. A pretrained model's are dear, and it is saved before every step. */
const PROBE_TOKENS = { tiny: 16, pretrained: 5 };
/** The square of a larger weight overflows an f32. */
const LARGEST_WEIGHT = 2 ** 64;

/** Flat arrays in the order of the network's layout. */
export interface LearnerState {
  weights: Float32Array;
  moment1: Float32Array;
  moment2: Float32Array;
  copies: Record<string, Float32Array>;
  optimizerSteps: number;
}

/** Puts rows that start alike side by side. */
function byTokens({ input: a }: PreparedRow, { input: b }: PreparedRow): number {
  const fork = commonPrefix(a, b);
  return (a[fork] ?? -1) - (b[fork] ?? -1);
}

function weightedLoss(weighted: readonly { weight: number }[], results: readonly { loss: number }[]): number {
  return sum(weighted.map(({ weight }, i) => weight * results[i].loss));
}

function meanLoss(results: readonly { loss: number }[]): number | undefined {
  return results.length ? mean(results.map(({ loss }) => loss)) : undefined;
}

/** Trains the unfrozen part of a network with AdamW: all of a tiny model, or a pretrained one's adapter. */
export class DeviceLearner implements Learner {
  readonly layout: FlatLayout;
  readonly context: number;
  readonly maxSlots: number;
  readonly gradient: Tensor;

  readonly #memory: Arena;
  readonly #angles: Tensor;
  readonly #weights: Tensor;
  readonly #moment1: Tensor;
  readonly #moment2: Tensor;
  readonly #copies = new Map<string, Tensor>();
  #optimizerSteps = 0;
  /** Whether the weights have passed that check since they last changed. */
  #isChecked = false;

  constructor(
    private readonly device: Device,
    private readonly network: Network,
    weights: Float32Array,
  ) {
    this.layout = network.layout;
    this.context = network.shape.context;
    this.maxSlots = maxSlots(network);
    this.#memory = new Arena(device);
    this.#angles = this.#memory.floats(ropeAngles(network.shape, network.rope));
    this.#weights = this.#memory.floats(weights);
    this.gradient = this.#memory.zeros(weights.length);
    this.#moment1 = this.#memory.zeros(weights.length);
    this.#moment2 = this.#memory.zeros(weights.length);
  }

  sampler(slots: number, copy?: string): Sampler {
    return new BatchSampler(this.device, this.#model(copy), slots);
  }

  async score(rows: readonly Row[], temperature: number, copy?: string): Promise<number[][]> {
    return (await this.scoreWithEntropy(rows, temperature, copy)).map((row) => row.map(({ logprob }) => logprob));
  }

  async scoreWithEntropy(
    rows: readonly Row[],
    temperature: number,
    copy?: string,
  ): ReturnType<Learner['scoreWithEntropy']> {
    const weightless = rows.map(({ tokens, targets }) => ({
      tokens,
      targets: targets.map(({ position, allowed }) => ({ position, allowed, weight: 0 })),
    }));
    const readings = await this.#read(this.#model(copy), weightless, { kind: 'crossEntropy', temperature });
    return readings.map(({ targets }) => targets);
  }

  async values(rows: readonly Row[]): Promise<number[][]> {
    const weightless = rows.map(({ tokens, targets }) => ({
      tokens,
      targets: [],
      values: targets.map(({ position }) => ({ position, weight: 0, target: 0, old: 0, clip: 0 })),
    }));
    const readings = await this.#read(this.#model(), weightless, { kind: 'crossEntropy', temperature: 1 });
    return readings.map(({ values }) => values.map(({ value }) => value));
  }

  async forwardBackward(rows: readonly TrainingRow[], loss: Loss, copy?: string): Promise<LossReport> {
    const readings = await this.#read(this.#model(copy), rows, loss, true);
    const results = readings.flatMap(({ targets }) => targets);
    const values = readings.flatMap((row) => row.values);
    const targets = rows.flatMap((row) => row.targets);
    const predictionLosses = rows.map((row, i) => weightedLoss(row.predictions ?? [], readings[i].predictions));
    const valued = rows.flatMap((row) => row.values ?? []);
    const total = weightedLoss(targets, results) + sum(predictionLosses) + weightedLoss(valued, values);
    if (!Number.isFinite(total)) throw notFinite('The loss');
    return {
      loss: total,
      entropy: mean(results.map(({ entropy }) => entropy)),
      kl: mean(results.map(({ kl }) => kl)),
      clipFraction: mean(results.map(({ clipped }) => clipped)),
      logprobGap: targets.reduce(
        (gap, { logprob }, i) => Math.max(gap, Math.abs((logprob ?? results[i].logprob) - results[i].logprob)),
        0,
      ),
      predictionLosses,
      valueLoss: meanLoss(values),
    };
  }

  async optimStep(
    { learningRate, beta1, beta2, weightDecay, maxGradNorm }: OptimizerSettings,
    copy?: { name: string; step: number },
  ): Promise<number> {
    const { device, gradient } = this;
    const count = gradient.length;
    const squares = await Arena.scoped(device, (arena) => {
      const partials = arena.zeros(2 * NORM_PARTS);
      // The value head is summed apart, so that having one does not change how the warm start rounds.
      const { policyLength } = this.layout;
      [slice(gradient, 0, policyLength), slice(gradient, policyLength, count - policyLength)].forEach((x, i) => {
        const own = slice(partials, i * NORM_PARTS, NORM_PARTS);
        if (x.length) device.run('sumSquares', { x, partials: own, count: x.length, parts: NORM_PARTS });
      });
      return device.read(partials);
    });
    const norm = Math.sqrt(sum(squares));
    if (!Number.isFinite(norm)) throw notFinite('The gradient');

    const step = copy?.step ?? ++this.#optimizerSteps;
    const [moment1, moment2] = copy
      ? momentsOf(copy.name).map((name) => this.#copy(name))
      : [this.#moment1, this.#moment2];
    this.#isChecked = false;
    device.run('adamW', {
      weights: this.#named(copy?.name),
      gradient,
      moment1,
      moment2,
      count,
      decayed: this.layout.decayed,
      gradientScale: Math.min(1, maxGradNorm / (norm + 1e-6)),
      learningRate,
      beta1,
      beta2,
      correction1: 1 - beta1 ** step,
      correction2: 1 - beta2 ** step,
      weightDecay,
    });
    return norm;
  }

  resetOptimizer(): void {
    for (const out of [this.#moment1, this.#moment2]) this.device.run('fill', { out, count: out.length, value: 0 });
    this.#optimizerSteps = 0;
  }

  copyWeights(name: string): void {
    this.device.run('copy', { source: this.#weights, out: this.#copy(name), count: this.#weights.length });
  }

  hasCopy(name: string): boolean {
    return this.#copies.has(name);
  }

  blendWeights(name: string, rate: number, towards?: string): void {
    this.device.run('blend', {
      source: this.#named(towards),
      out: this.#named(name),
      count: this.#weights.length,
      rate,
    });
  }

  /** The copy becomes the weights, and the weights that copy. */
  swapWeights(name: string): void {
    const count = this.#weights.length;
    Arena.scoped(this.device, (arena) => {
      const ring = [arena.empty(count), this.#weights, this.#copy(name)];
      ring.forEach((out, i) => this.device.run('copy', { source: ring[(i + 1) % ring.length], out, count }));
    });
    this.#isChecked = false;
  }

  dropCopy(name: string): void {
    this.#copies.delete(name);
  }

  /** Refuses a model that has diverged. An update can cause that even when its own loss is finite. */
  async save(): Promise<LearnerState> {
    const bytes = await this.device.readBytes(this.#weights, this.#moment1, this.#moment2, ...this.#copies.values());
    const [weights, moment1, moment2, ...copied] = bytes.map((buffer) => new Float32Array(buffer));
    if (!this.#isChecked) await this.#checkFinite(weights);
    const copies = Object.fromEntries([...this.#copies.keys()].map((name, i) => [name, copied[i]]));
    return { weights, moment1, moment2, copies, optimizerSteps: this.#optimizerSteps };
  }

  load({ weights, moment1, moment2, copies, optimizerSteps }: LearnerState): void {
    this.device.write(this.#weights, weights);
    this.device.write(this.#moment1, moment1);
    this.device.write(this.#moment2, moment2);
    for (const [name, values] of Object.entries(copies)) this.device.write(this.#copy(name), values);
    this.#optimizerSteps = optimizerSteps;
    this.#isChecked = false;
  }

  close(): void {
    this.#memory.release();
  }

  async #checkFinite(weights: Float32Array): Promise<void> {
    const length = this.#model().flatWeights ? PROBE_TOKENS.tiny : PROBE_TOKENS.pretrained;
    const tokens = range(Math.min(length, this.context, this.network.shape.vocabulary));
    const [probe] = await this.score([{ tokens, targets: tokens.slice(1).map((position) => ({ position })) }], 1);
    let largest = 0;
    for (let i = 0; i < weights.length; i++) largest = Math.max(largest, Math.abs(weights[i]));
    if (!probe.every(Number.isFinite) || !(largest < LARGEST_WEIGHT)) throw notFinite('The model');
    this.#isChecked = true;
  }

  #copy(name: string): Tensor {
    if (!this.#copies.has(name)) this.#copies.set(name, this.#memory.zeros(this.#weights.length));
    return this.#copies.get(name)!;
  }

  #named(copy?: string): Tensor {
    const flat = copy === undefined ? this.#weights : this.#copies.get(copy);
    if (!flat) throw new Error(`There is no copy of the weights named ${copy}.`);
    return flat;
  }

  #model(copy?: string): Model {
    return { ...this.network.bind(this.#named(copy), this.gradient), angles: this.#angles };
  }

  /** Micro-batches are all queued before any is awaited. */
  async #read(model: Model, rows: readonly TrainingRow[], loss: Loss, learns = false): Promise<Readings[]> {
    const { device, network } = this;
    const prepared = rows.map(prepare);
    if (prepared.some(({ positions }) => positions[0] < 1 || positions.at(-1)! >= this.context)) {
      throw new RunError(`A row has a target at its first token or past the context of ${this.context} tokens.`);
    }
    const needed = prepared.filter(({ input }) => input.length > 0).sort(byTokens);
    const passes = dividePasses(needed, trainingRows(device, network.shape), this.context);
    const pending: Promise<Readings[]>[] = [];
    for (const members of passes) {
      const reading = Arena.scoped(device, (arena) => readOut(arena, model, members, loss, learns));
      // If a later pass throws, nothing else awaits this one.
      reading.catch(() => undefined);
      pending.push(reading);
      const pause = device.pauseIfDue();
      if (pause) await pause;
    }
    const readings = await Promise.all(pending);
    const byRow = new Map(readings.flat().map((reading, i) => [needed[i], reading]));
    return prepared.map((row) => byRow.get(row) ?? { targets: [], predictions: [], values: [] });
  }
}
