/** How long a device would take over a model's work, from a slice of it that takes a fraction of a second. */
import { range } from '../../core/arrays.ts';
import { Random } from '../../core/random.ts';
import { slice, type Device } from '../../kernels/device.ts';
import { FREE_BURST } from '../../models/decoding.ts';
import type { DeviceLearner } from '../../models/learner.ts';
import { widthsOf, type Shape } from '../../models/model.ts';
import { madeUpTokens, PROBE_LOSS, withProbe, type Outline } from './probe.ts';

/** One iteration, or one reply. */
export interface Work extends Outline {
  /** That play at once. */
  sequences: number;
  steps: number;
  /** Tokens of one sequence in one step. */
  read: number;
  written: number;
  /** Optimiser steps, and how often they go over the sequences. Both are 0 where nothing learns. */
  updates: number;
  epochs: number;
  fuses: boolean;
}

export type Clock = () => number;

/** The slice is at most this large. Most tiny models are timed whole. */
const MOST = { layers: 2, width: 384, hidden: 768, vocabulary: 1024, read: 16, written: 2, row: 32, sequences: 128 };
const GROWTH = 4;
/** In milliseconds. A batch stops growing once that has added `growth`, or once it takes `step` in all. */
const ENOUGH = { warmUp: 40, timing: 60, growth: 15, step: 250 };
/** In milliseconds. A coarse clock may see no time pass, and a forecast of 0 cannot be compared. */
const LEAST_STEP = 0.01;
const MOST_REPEATS = { warmUp: 8, timing: 3 };

function sliceOf(shape: Shape): Shape {
  const heads = Math.min(shape.heads, Math.max(1, Math.floor(MOST.width / shape.headSize)));
  return {
    ...shape,
    heads,
    kvHeads: heads === shape.heads ? shape.kvHeads : heads,
    layers: Math.min(shape.layers, MOST.layers),
    width: Math.min(shape.width, MOST.width),
    hidden: Math.min(shape.hidden, MOST.hidden),
    vocabulary: Math.min(shape.vocabulary, MOST.vocabulary),
    context: MOST.row,
  };
}

/** For one token, where this share of the tokens needs logits. */
function multiplications(shape: Shape, scored: number): number {
  const { queryWidth, qkvWidth } = widthsOf(shape);
  return shape.width * (shape.layers * (qkvWidth + queryWidth + 3 * shape.hidden) + scored * shape.vocabulary);
}

/** In multiplications, for telling which of several models matters most. */
export function sizeOf({ shape, sequences, steps, read, written, epochs }: Work): number {
  const tokens = sequences * steps * (read + written);
  return tokens * (1 + 3 * epochs) * multiplications(shape, written / (read + written));
}

/** The least of a few times, since other programs only ever add to one. */
async function leastTime(step: () => Promise<unknown>, now: Clock, purpose: 'warmUp' | 'timing'): Promise<number> {
  let least = Infinity;
  for (let [count, spent] = [0, 0]; count < MOST_REPEATS[purpose] && spent < ENOUGH[purpose]; count++) {
    const start = now();
    await step();
    const time = now() - start;
    spent += time;
    least = Math.min(least, time);
  }
  return least;
}

/** In milliseconds, without the wait for the read-back. */
interface Line {
  fixed: number;
  perSequence: number;
}

/** A GPU takes as long for a few sequences as for one, so the batch grows until its cost shows. */
async function lineOf(
  stepFor: (size: number) => () => Promise<unknown>,
  most: number,
  wait: number,
  now: Clock,
): Promise<Line> {
  const points: { size: number; time: number }[] = [];
  for (let size = Math.min(2, most); ; size = Math.min(most, size * GROWTH)) {
    const step = stepFor(size);
    // The first steps let the JavaScript engine optimise, and each size may compile shaders of its own.
    await (points.length ? step() : leastTime(step, now, 'warmUp'));
    const time = Math.max(LEAST_STEP, (await leastTime(step, now, 'timing')) - wait);
    points.push({ size, time });
    if (size === most || time - points[0].time > ENOUGH.growth || time > ENOUGH.step) break;
  }
  const [last, before = { size: 0, time: 0 }] = points.reverse();
  const slope = (last.time - before.time) / (last.size - before.size);
  // The line stays under every point, so that one disturbed timing does not raise it.
  const perSequence = Math.min(Math.max(0, slope), ...points.map(({ size, time }) => time / size));
  return { fixed: Math.max(0, Math.min(...points.map(({ size, time }) => time - perSequence * size))), perSequence };
}

function sampling(learner: DeviceLearner, shape: Shape, read: number, written: number, size: number) {
  const prompts = range(size).map((slot) => madeUpTokens(shape, slot, read));
  const reply = { stop: [], maxTokens: written };
  return () => {
    const sampler = learner.sampler(size);
    const requests = prompts.map((prompt, slot) => ({ slot, prompt, reply, random: new Random(slot) }));
    return sampler.sample(requests, 1).finally(() => sampler.close());
  };
}

function training(learner: DeviceLearner, shape: Shape, length: number, scored: number, size: number) {
  const count = Math.max(1, Math.floor(scored * (length - 1)));
  const targets = range(count).map((i) => ({ position: length - count + i, weight: 1e-3, advantage: 1, logprob: -5 }));
  const rows = range(size).map((row) => ({ tokens: madeUpTokens(shape, row, length), targets }));
  return () => learner.forwardBackward(rows, PROBE_LOSS);
}

/** Waits for read-backs count as they are, a pass's fixed cost grows with the layers, and the rest with the arithmetic. */
export async function forecastSeconds(device: Device, work: Work, now: Clock): Promise<number> {
  const { sequences, steps, read, written, updates, epochs } = work;
  const shape = sliceOf(work.shape);
  const scored = written / (read + written);
  const deeper = work.shape.layers / shape.layers;
  const larger = multiplications(work.shape, scored) / multiplications(shape, scored);

  async function time(learner: DeviceLearner): Promise<number> {
    const readBack = (): Promise<unknown> => device.read(slice(learner.gradient, 0, 1));
    await readBack();
    const wait = await leastTime(readBack, now, 'timing');
    const lineFor = (stepFor: (size: number) => () => Promise<unknown>, batch: number): Promise<Line> =>
      lineOf(stepFor, Math.min(Math.ceil(batch), MOST.sequences), wait, now);

    const [someRead, someWritten] = [Math.min(read, MOST.read), Math.min(written, MOST.written)];
    const play = await lineFor((size) => sampling(learner, shape, someRead, someWritten, size), sequences);
    const step =
      wait * Math.ceil(written / FREE_BURST) +
      play.fixed * deeper * (written / someWritten) +
      play.perSequence * larger * sequences * ((read + written) / (someRead + someWritten));
    if (updates === 0) return steps * step;

    const tokens = steps * (read + written);
    const length = Math.min(tokens, MOST.row);
    const rows = (epochs * sequences * tokens) / length;
    const learn = await lineFor((size) => training(learner, shape, length, scored, size), rows / updates);
    // An update reads back its loss, and then its gradient's norm.
    return steps * step + updates * (2 * wait + learn.fixed * deeper) + learn.perSequence * larger * rows;
  }

  const { fuses } = device;
  device.fuses = work.fuses;
  try {
    return (await withProbe(device, { ...work, shape }, time)) / 1000;
  } finally {
    device.fuses = fuses;
  }
}
