/** The faster paths, at sizes that reach them. */
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { Arena, slice } from '../../src/kernels/device.ts';
import { planProduct, TILINGS } from '../../src/kernels/gpu/plans.ts';
import { ThreadTuner } from '../../src/kernels/wasm/thread-pool.ts';
import { narrow } from '../../src/models/halves.ts';
import { multiply } from '../../src/models/operations.ts';
import { available } from '../support/available.ts';
import { hasThreads, open, openThreaded } from '../support/devices.ts';
import { ADAM, CLIPPED, randomLearner, randomTokens } from '../support/models.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const WIDE = { vocabulary: 1100, width: 72, layers: 2, heads: 3, kvHeads: 1, hidden: 90, context: 128 };

/** Into some columns of a wider matrix, from weights in bf16. */
function product(device, [m, n, k], flipB) {
  const random = new Random(m, n, k);
  const [a, b, before] = [m * k, k * n + ((k * n) % 2), m * (n + 3)].map((length) =>
    Float32Array.from(range(length), () => random.normal()),
  );
  return Arena.scoped(device, (arena) => {
    const out = arena.floats(before);
    const [bStrideK, bStrideN] = flipB ? [1, k] : [n, 1];
    const stored = arena.ints(new Int32Array(narrow(b, 'BF16').slice().buffer));
    const rest = { aStrideM: k, aStrideK: 1, accumulate: 1, outOffset: 2, outStride: n + 3, format: 1, scale: 0.5 };
    multiply(device, { a: arena.floats(a), b: stored, out, m, n, k, bStrideK, bStrideN, ...rest });
    return device.read(out);
  });
}

/** Samples, scores and learns, which reaches every kernel that has a faster path. */
async function exercise(device, lengths, architecture = WIDE) {
  const learner = randomLearner(device, architecture);
  const random = new Random('rows');
  const opening = randomTokens(random, 70, WIDE);
  const requests = lengths.map((length, slot) => ({
    slot,
    prompt: [...opening.slice(0, length / 2), ...randomTokens(random, Math.ceil(length / 2), WIDE)],
    reply: slot % 2 ? { stop: [], maxTokens: 3 } : { choices: range(70).map((i) => [i, 3 * i]) },
    random: new Random(slot),
  }));
  const sampler = learner.sampler(requests.length);
  const replies = await sampler.sample(requests, 1);
  const rows = replies.map(({ tokens, targets }, i) => ({
    tokens: [...requests[i].prompt, ...tokens],
    targets: targets.map((target) => ({ ...target, weight: 0.1, advantage: i - 1.5 })),
  }));
  const report = await learner.forwardBackward(rows, { ...CLIPPED, entropy: 0.1 });
  const gradient = await device.read(learner.gradient);
  await learner.optimStep(ADAM);
  const { weights } = await learner.save();
  for (const held of [sampler, learner]) held.close();
  return { tokens: replies.map(({ tokens }) => tokens), report, gradient, weights };
}

const bits = (values) => Buffer.from(values.buffer).toString('base64');

it.each([
  [0.1, 1],
  [0.8, 0.05],
])('where the main thread waits %d of its time for the helpers, it shares %d of the time', (waited, wanted) => {
  const tuner = new ThreadTuner();
  const shared = range(42_000).filter((now) => tuner.sharesAt(now) && (tuner.note(1, waited, now), true));
  expect(shared.length / 42_000).toBeAllClose(wanted, 0.01);
});

describe.runIf(hasThreads)('threads', () => {
  let alone, shared;
  beforeAll(async () => {
    // In this order, because Node 20 has fused arithmetic only once threads have asked for it.
    shared = await openThreaded(3);
    alone = await open('cpu');
  });
  afterAll(() => shared?.close());

  it('give the very bits that one thread gives', async () => {
    // Or on a busy machine it would soon stop sharing.
    vi.spyOn(ThreadTuner.prototype, 'note').mockImplementation(() => undefined);
    const side = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 300, max: 500 }));
    await fc.assert(
      fc.asyncProperty(fc.tuple(side, side, side), fc.boolean(), async (shape, flip) => {
        expect(bits(await product(shared, shape, flip)) === bits(await product(alone, shape, flip))).toBe(true);
      }),
      { numRuns: 30 },
    );
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.integer({ min: 1, max: 120 }), { minLength: 1, maxLength: 30, size: 'max' }),
        async (lengths) => {
          const ours = await exercise(shared, lengths);
          const theirs = await exercise(alone, lengths);
          expect([ours.tokens, ours.report]).toEqual([theirs.tokens, theirs.report]);
          expect(bits(ours.gradient) + bits(ours.weights) === bits(theirs.gradient) + bits(theirs.weights)).toBe(true);
        },
      ),
      { numRuns: 10 },
    );
  });

  it('train the same run, though they play one half of the episodes while the other steps', async () => {
    vi.spyOn(ThreadTuner.prototype, 'note').mockImplementation(() => undefined);
    const config = minimalConfig({ 'rollout.tasks': 8, 'rollout.groupSize': 5, 'model.width': 64, iterations: 2 });
    const outcomes = [];
    for (const device of [shared, alone]) {
      const { readBacks } = device.traffic;
      const run = startRun(device, config);
      await finish(run);
      const { weights, history } = await run.checkpoint();
      outcomes.push({ weights: bits(weights), metrics: history.metrics, reads: device.traffic.readBacks - readBacks });
    }
    expect(outcomes[0].metrics).toEqual(outcomes[1].metrics);
    expect(outcomes[0].weights === outcomes[1].weights).toBe(true);
    expect(outcomes[0].reads).toBeGreaterThan(1.2 * outcomes[1].reads);
  });

  it('keep writes and reads in their place among queued calls, past the length of the queue', async () => {
    vi.spyOn(ThreadTuner.prototype, 'note').mockImplementation(() => undefined);
    const read = await Arena.scoped(shared, (arena) => {
      const source = arena.empty(50_000);
      const total = arena.zeros(100_000);
      const reads = range(700).map((i) => {
        shared.write(source, new Float32Array(i % 100 ? 100 : source.length).fill(i));
        shared.run('fill', { out: total, count: total.length, value: i });
        shared.run('addBias', { bias: source, out: total, rows: 1, width: 2 });
        return shared.read(slice(total, 1, 2));
      });
      return Promise.all(reads);
    });
    expect(read.map((pair) => [...pair])).toEqual(range(700).map((i) => [2 * i, i]));
  });

  it('end a pending read with an error when the device is closed, and do not wait for them', async () => {
    vi.spyOn(ThreadTuner.prototype, 'note').mockImplementation(() => undefined);
    const device = await openThreaded(2);
    const out = device.allocate(2 ** 24);
    for (const value of range(500)) device.run('fill', { out, count: out.length, value });
    const reading = device.read(slice(out, 0, 1));
    device.close();
    await expect(reading).rejects.toThrow('closed in the middle of a step');
  });

  it('round differently only when asked to fuse', async () => {
    const plain = await product(Object.assign(alone, { fuses: false }), [64, 64, 64]);
    const fused = await product(Object.assign(await open('cpu, fused and threaded'), { fuses: true }), [64, 64, 64]);
    expect(fused).toBeAllClose(plain, 1e-4);
    expect(bits(fused) === bits(plain)).toBe(false);
  });
});

describe.runIf(available.gpu)('the kernels for a hardware GPU', () => {
  let cpu, gpu;
  beforeAll(async () => {
    cpu = await open('cpu');
    gpu = await open('gpu, as on hardware');
  });
  afterAll(() => gpu?.close());

  const SHAPES = [
    { m: 1541, n: 1283, k: 11 },
    { m: 771, n: 643, k: 19 },
    { m: 70, n: 33, k: 100 },
    { m: 37, n: 5, k: 1301 },
  ];

  it('are tested on shapes that reach every tiling, with whole sums and divided ones', () => {
    const plans = SHAPES.map(planProduct);
    expect(new Set(plans.map(({ constants }) => constants))).toEqual(new Set(TILINGS));
    expect(new Set(plans.map(({ slabs }) => slabs > 1))).toEqual(new Set([false, true]));
  });

  it.each(SHAPES)('multiply $m × $k by $k × $n as the CPU does', async ({ m, n, k }) => {
    for (const flip of [false, true]) {
      const ours = await product(gpu, [m, n, k], flip);
      const theirs = await product(cpu, [m, n, k], flip);
      expect(ours.findIndex((value, i) => !(Math.abs(value - theirs[i]) < 2e-4))).toBe(-1);
    }
  });

  it.each([
    ['wide rows', [5, 9, 2, 7, 3, 4], WIDE],
    ['more keys than a workgroup has lanes', [270, 100], { ...WIDE, width: 8, heads: 2, hidden: 6, context: 280 }],
    ['heads wider than a workgroup', [5, 40, 2], { ...WIDE, width: 132, heads: 1, hidden: 520, layers: 1 }],
  ])('sample and learn over %s as the CPU does', async (_, lengths, architecture) => {
    const ours = await exercise(gpu, lengths, architecture);
    const theirs = await exercise(cpu, lengths, architecture);
    expect(ours.tokens).toEqual(theirs.tokens);
    expect([ours.report.loss, ours.report.entropy, ours.report.logprobGap]).toBeAllClose(
      [theirs.report.loss, theirs.report.entropy, 0],
      1e-4,
    );
    expect(ours.gradient).toBeAllClose(theirs.gradient, 1e-4);
  });

  it.each([
    ['a narrow model', 64, 2],
    ['a wider one', 132, 6],
  ])('give a token of %s few dispatches and one submission', async (_, width, perLayer) => {
    const layers = 5;
    const learner = randomLearner(gpu, { ...WIDE, width, heads: 2, hidden: 8, layers });
    await gpu.readBytes();
    const submit = vi.spyOn(gpu.gpu.queue, 'submit');
    const { dispatches } = gpu.traffic;
    await learner
      .sampler(1)
      .sample([{ slot: 0, prompt: [1], reply: { stop: [], maxTokens: 1 }, random: new Random(1) }], 1);
    expect(gpu.traffic.dispatches - dispatches).toBeLessThanOrEqual(perLayer * layers + 4);
    expect(submit).toHaveBeenCalledTimes(1);
    submit.mockRestore();
  });

  it('make no bind group twice', () => {
    const x = gpu.allocate(8);
    const out = gpu.allocate(8);
    gpu.run('copy', { source: x, out, count: 8 });
    const made = gpu.bindGroupsMade;
    gpu.run('copy', { source: x, out, count: 3 });
    expect(gpu.bindGroupsMade).toBe(made);
  });
});
