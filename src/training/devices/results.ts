/** Whether a GPU computes what the CPU does: it samples from small transformers, and trains them for a step. */
import { range, sum } from '../../core/arrays.ts';
import type { Reply, SampleRequest, TrainingRow } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import type { Device } from '../../kernels/device.ts';
import { GpuFailure } from '../../kernels/recovery.ts';
import { NORM_EPSILON } from '../../models/architecture.ts';
import { MODULES } from '../../models/pretrained/tensor-names.ts';
import { madeUpTokens, PROBE_LOSS, withProbe, type Outline } from './probe.ts';

/** Far above what the order of f32 sums explains, and below what would change a run's course. */
export const TOLERANCE = 2e-3;

const SHARED = { vocabulary: 301, layers: 2, context: 48, normEpsilon: NORM_EPSILON };
const LORA: Outline = {
  shape: { ...SHARED, width: 128, heads: 2, kvHeads: 1, headSize: 64, hidden: 96 },
  lora: { rank: 8, targets: [...MODULES] },
};
const CASES: Record<string, Outline> = {
  'a tiny model': { shape: { ...SHARED, width: 64, heads: 4, kvHeads: 4, headSize: 16, hidden: 88 } },
  'a 16-bit model with LoRA': LORA,
  // Its embedding has 8 bits.
  'a 4-bit model with LoRA': { ...LORA, precision: 4 },
};
const PROMPT_LENGTHS = [3, 9, 18, 37];
const OPTIMIZER = { learningRate: 1e-3, beta1: 0.9, beta2: 0.99, weightDecay: 0.01, maxGradNorm: 1 };

export interface Gap {
  model: string;
  quantity: string;
  /** The largest difference, which for a gradient is relative. Null where the two cannot be compared at all. */
  size: number | null;
}

interface Outcome {
  replies: Reply[];
  rows: TrainingRow[];
  loss: number;
  /** By tensor, so that a large one cannot hide a fault in a small one. */
  gradients: Float32Array[];
  updated: number[];
}

/** Free text and listed actions in turn. */
function requestsFor({ shape }: Outline): SampleRequest[] {
  const choices = range(6).map((i) => [i % 3, 10 + i]);
  return PROMPT_LENGTHS.map((length, slot) => ({
    slot,
    prompt: madeUpTokens(shape, slot, length),
    reply: slot % 2 ? { stop: [], maxTokens: 3 } : { choices },
    random: new Random(slot),
  }));
}

/** It trains on the `given` rows, or else on its own samples. */
function outcomeOn(device: Device, outline: Outline, given?: TrainingRow[]): Promise<Outcome> {
  return withProbe(device, outline, async (learner) => {
    const requests = requestsFor(outline);
    const sampler = learner.sampler(requests.length);
    const replies = await sampler.sample(requests, 1).finally(() => sampler.close());
    const rows =
      given ??
      replies.map(({ tokens, targets }, i) => ({
        tokens: [...requests[i].prompt, ...tokens],
        targets: targets.map((target) => ({ ...target, weight: 0.1, advantage: i - 1.25 })),
      }));
    const { loss } = await learner.forwardBackward(rows, PROBE_LOSS);
    const flat = await device.read(learner.gradient);
    const gradients = learner.layout.named.map(({ offset, length }) => flat.subarray(offset, offset + length));
    await learner.optimStep(OPTIMIZER);
    return { replies, rows, loss, gradients, updated: (await learner.score(rows, 1)).flat() };
  });
}

const largestGap = (a: readonly number[], b: readonly number[]): number =>
  Math.max(...a.map((value, i) => Math.abs(value - b[i])));

const norm = (values: Float32Array): number => Math.sqrt(sum(values.map((value) => value * value)));

function samplingGap(ours: readonly Reply[], theirs: readonly Reply[]): number {
  const alike = range(ours.length).filter((i) => String(ours[i].tokens) === String(theirs[i].tokens));
  // Rounding may tip one draw over to the next token.
  if (alike.length < ours.length - 1) return Infinity;
  const logprobs = (replies: readonly Reply[]): number[] =>
    alike.flatMap((i) => replies[i].targets.map(({ logprob }) => logprob!));
  return largestGap(logprobs(ours), logprobs(theirs));
}

function gapsBetween(cpu: Outcome, gpu: Outcome): Record<string, number> {
  const relative = (wanted: Float32Array, tensor: number): number =>
    norm(wanted.map((value, i) => value - gpu.gradients[tensor][i])) / norm(wanted);
  return {
    'sampled log-probabilities': samplingGap(cpu.replies, gpu.replies),
    loss: Math.abs(cpu.loss - gpu.loss),
    gradient: Math.max(...cpu.gradients.map(relative)),
    'log-probabilities after an update': largestGap(cpu.updated, gpu.updated),
  };
}

export async function compareResults(gpu: Device, cpu: Device): Promise<Gap[]> {
  const gaps: Gap[] = [];
  for (const [model, outline] of Object.entries(CASES)) {
    const wanted = await outcomeOn(cpu, outline);
    const found = await outcomeOn(gpu, outline, wanted.rows).catch((error: unknown) => {
      // Any other error comes from numbers that the sampler or the learner could not use.
      if (error instanceof GpuFailure) throw error;
    });
    for (const [quantity, size] of Object.entries(found ? gapsBetween(wanted, found) : { results: NaN })) {
      gaps.push({ model, quantity, size: Number.isFinite(size) ? size : null });
    }
  }
  return gaps;
}

export const agrees = ({ size }: Gap): boolean => size !== null && size <= TOLERANCE;
