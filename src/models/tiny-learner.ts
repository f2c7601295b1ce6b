import { chunk, mean, sum } from '../core/arrays.ts';
import { notFinite, RunError } from '../core/errors.ts';
import type { Learner, Loss, LossReport, OptimizerSettings, Row, Sampler, WeightedTarget } from '../core/learner.ts';
import { Arena, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { WeightLayout, type Architecture } from './architecture.ts';
import { pack } from './packing.ts';
import { BatchSampler, maxSlots } from './sampler.ts';
import { tokenLoss, tokenResults, type TokenResult } from './token-loss.ts';
import { forward, ropeAngles, type Model } from './transformer.ts';

const NORM_PARTS = 1024;

/** Flat arrays in the order of `WeightLayout`. */
export interface LearnerState {
  weights: Float32Array;
  moment1: Float32Array;
  moment2: Float32Array;
  copies: Record<string, Float32Array>;
  optimizerSteps: number;
}

/** Nothing after a row's last target can change a result. */
const inputLength = ({ targets }: Row): number => targets[targets.length - 1].position;

/** Trains all the weights of a small model, with AdamW. */
export class TinyLearner implements Learner {
  readonly layout: WeightLayout;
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

  constructor(
    private readonly device: Device,
    readonly architecture: Architecture,
    weights: Float32Array,
  ) {
    this.layout = new WeightLayout(architecture);
    this.context = architecture.context;
    this.maxSlots = maxSlots(architecture);
    this.#memory = new Arena(device);
    this.#angles = this.#memory.floats(ropeAngles(architecture));
    this.#weights = this.#memory.floats(weights);
    this.gradient = this.#memory.zeros(weights.length);
    this.#moment1 = this.#memory.zeros(weights.length);
    this.#moment2 = this.#memory.zeros(weights.length);
  }

  sampler(slots: number): Sampler {
    return new BatchSampler(this.device, this.#model(), slots);
  }

  async score(rows: readonly Row[], temperature: number, copy?: string): Promise<number[][]> {
    const results = await this.#evaluate(this.#model(copy), rows, { kind: 'crossEntropy', temperature }, false);
    let next = 0;
    return rows.map(({ targets }) => targets.map(() => results[next++].logprob));
  }

  async forwardBackward(rows: readonly Row<WeightedTarget>[], loss: Loss): Promise<LossReport> {
    const results = await this.#evaluate(this.#model(), rows, loss, true);
    const targets = rows.flatMap((row) => row.targets);
    const total = sum(targets.map(({ weight }, i) => weight * results[i].loss));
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
    };
  }

  async optimStep({ learningRate, beta1, beta2, weightDecay, maxGradNorm }: OptimizerSettings): Promise<number> {
    const { device, gradient } = this;
    const count = gradient.length;
    const squares = await Arena.scoped(device, (arena) => {
      const partials = arena.empty(NORM_PARTS);
      device.run('sumSquares', { x: gradient, partials, count, parts: NORM_PARTS });
      return device.read(partials);
    });
    const norm = Math.sqrt(sum(squares));
    if (!Number.isFinite(norm)) throw notFinite('The gradient');

    const step = ++this.#optimizerSteps;
    device.run('adamW', {
      weights: this.#weights,
      gradient,
      moment1: this.#moment1,
      moment2: this.#moment2,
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

  async save(): Promise<LearnerState> {
    const bytes = await this.device.readBytes(this.#weights, this.#moment1, this.#moment2, ...this.#copies.values());
    const [weights, moment1, moment2, ...copied] = bytes.map((buffer) => new Float32Array(buffer));
    const copies = Object.fromEntries([...this.#copies.keys()].map((name, i) => [name, copied[i]]));
    return { weights, moment1, moment2, copies, optimizerSteps: this.#optimizerSteps };
  }

  load({ weights, moment1, moment2, copies, optimizerSteps }: LearnerState): void {
    this.device.write(this.#weights, weights);
    this.device.write(this.#moment1, moment1);
    this.device.write(this.#moment2, moment2);
    for (const [name, values] of Object.entries(copies)) this.device.write(this.#copy(name), values);
    this.#optimizerSteps = optimizerSteps;
  }

  close(): void {
    this.#memory.release();
  }

  #copy(name: string): Tensor {
    if (!this.#copies.has(name)) this.#copies.set(name, this.#memory.empty(this.#weights.length));
    return this.#copies.get(name)!;
  }

  #model(copy?: string): Model {
    const flat = copy === undefined ? this.#weights : this.#copies.get(copy);
    if (!flat) throw new Error(`There is no copy of the weights named ${copy}.`);
    return { architecture: this.architecture, weights: this.layout.views(flat), angles: this.#angles };
  }

  /** A result per target, from micro-batches that are all queued before any is awaited. */
  async #evaluate(model: Model, rows: readonly Row[], loss: Loss, learn: boolean): Promise<TokenResult[]> {
    const scored = rows.filter(({ targets }) => targets.length > 0);
    if (scored.some((row) => row.targets[0].position < 1 || inputLength(row) >= this.context)) {
      throw new RunError(`A row has a target at its first token or past the context of ${this.context} tokens.`);
    }
    const reads = chunk(scored, this.device.tokenBudget, inputLength).map((batch) =>
      Arena.scoped(this.device, (arena) => {
        const ids = batch.flatMap((row) => row.tokens.slice(0, inputLength(row)));
        const segments = batch.map((row) => ({
          length: inputLength(row),
          wanted: row.targets.map(({ position }) => position - 1),
        }));
        const pass = forward(arena, model, arena.ints(ids), pack(arena, segments));
        const targets = batch.flatMap((row) => row.targets);
        const tokens = batch.flatMap((row) => row.targets.map(({ position }) => row.tokens[position]));
        const { outputs, dLogits } = tokenLoss(arena, pass.logits, tokens, targets, loss);
        if (learn) pass.backward(dLogits, this.layout.views(this.gradient), ids);
        return this.device.read(outputs);
      }),
    );
    return (await Promise.all(reads)).flatMap(tokenResults);
  }
}
