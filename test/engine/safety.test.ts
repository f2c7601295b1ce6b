import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { findDawn } from '../../src/cli/dawn.ts';
import { range } from '../../src/core/arrays.ts';
import { Arena, browserMemoryLimit, slice } from '../../src/kernels/device.ts';
import { GpuDevice, SUBMISSION_WORK } from '../../src/kernels/gpu/gpu-device.ts';
import { SHADER_NAMES } from '../../src/kernels/gpu/shaders.ts';
import { openDevice } from '../../src/kernels/open-device.ts';
import { GpuFailure, GpuRecovery } from '../../src/kernels/recovery.ts';
import { multiply } from '../../src/models/operations.ts';
import { available } from '../support/available.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

async function closedLater(opening) {
  const device = await opening;
  onTestFinished(() => device.close());
  return device;
}
const open = (request) => closedLater(openDevice(request, findDawn));
const openGpu = async (tuning, work) =>
  closedLater(GpuDevice.open(await (await findDawn()).requestAdapter(), tuning, work));

async function withFault(fault) {
  await findDawn();
  onTestFinished((await import('../support/faulty-gpu.js')).breakGpu(fault));
}

describe.runIf(available.gpu)('a GPU', () => {
  it('holds a tensor past the default 128 MiB, and reads more than 256 MiB at once', async () => {
    const device = await open('gpu');
    const values = new Int32Array(2 ** 25 + 1000);
    for (let i = 0; i < values.length; i++) values[i] = i;
    const whole = new Arena(device).ints(values);
    const asked = [slice(whole, 64, 3), whole, slice(whole, 0, 0), slice(whole, 128, 2 ** 25), slice(whole, 0, 1)];
    const found = await device.readBytes(...asked);
    const isRight = ({ offset, length }, i) =>
      Buffer.from(found[i]).equals(Buffer.from(values.buffer, 4 * offset, 4 * length));
    expect(asked.map(isRight)).toEqual([true, true, true, true, true]);
    expect(device.fitsOneTensor(2 ** 30)).toBe(false);
    expect(() => device.allocate(2 ** 30)).toThrow(/over this GPU's limit of \d+ MiB/);
  });

  it('gives the driver’s own words for an error, at every later read too', async () => {
    const device = await open('gpu');
    const tensor = new Arena(device).zeros(4);
    device.gpu.createBuffer({ size: 2 ** 40, usage: GPUBufferUsage.STORAGE });
    for (let i = 0; i < 2; i++) {
      await expect(device.read(tensor)).rejects.toThrow(/GPU failed \(Buffer size .* exceeds/);
    }
  });

  it.each(['software', 'hardware'])(
    'trains to the same bits however little a submission holds (%s)',
    async (tuning) => {
      const config = minimalConfig({ iterations: 1, 'warmStart.steps': 1, 'evaluation.episodes': 1 });
      const whole = await openGpu(tuning);
      const divided = await openGpu(tuning, 2 ** 13);
      const weights = [];
      for (const device of [whole, divided]) {
        const run = startRun(device, config);
        await finish(run);
        weights.push((await run.checkpoint()).weights);
      }
      expect(weights[1]).toEqual(weights[0]);
      expect(divided.traffic.dispatches).toBeGreaterThan(1.2 * whole.traffic.dispatches);
      expect(divided.heaviestSubmission).toBeLessThan(whole.heaviestSubmission / 4);
    },
  );

  it('divides one product of a 1B model among submissions', async () => {
    const device = await openGpu('hardware');
    // The product is only recorded, since a software adapter would need minutes for it.
    const submit = vi.spyOn(device.gpu.queue, 'submit').mockImplementation(() => undefined);
    const m = 1024;
    const n = 16384;
    const k = 2048;
    const [a, b, out] = [m * k, (k * n) / 2, m * n].map((length) => device.allocate(length));
    const strides = { aStrideM: k, aStrideK: 1, bStrideK: 1, bStrideN: k };
    multiply(device, { a, b, out, m, n, k, ...strides, accumulate: 0, format: 1 });
    // The last submission is still open.
    const submissions = submit.mock.calls.length + 1;
    const fewest = (m * n * k) / SUBMISSION_WORK;
    expect(submissions).toBeGreaterThanOrEqual(fewest);
    expect(submissions).toBeLessThan(2 * fewest);
    expect(device.heaviestSubmission).toBeLessThanOrEqual(SUBMISSION_WORK);
  });

  it('is taken by auto if it works', async () => {
    await withFault();
    expect(await open('auto')).toMatchObject({ kind: 'gpu', gpuFault: undefined });
  });

  it.each([
    ['device', /no driver today/],
    [`shader:${SHADER_NAMES.at(-1)}`, /WGSL/],
    ['sums', /computed 2 × 5 \+ 3 × 7 as 32/],
    ['loss:1', /destroyed/i],
  ])('is left for the CPU by auto, which says why: %s', async (fault, reason) => {
    await withFault(fault);
    expect(await open('auto')).toMatchObject({ kind: 'cpu', gpuFault: expect.stringMatching(reason) });
  });

  it('is not left when it was asked for', async () => {
    await withFault('device');
    await expect(open('gpu')).rejects.toThrow(/GPU failed \(no driver today\)/);
  });
});

describe('after a failure in mid-run', () => {
  const loss = (work) => new GpuFailure('reset', work);
  const fault = new GpuFailure('');

  it('a lost GPU gets half the work twice, and then auto takes the CPU', async () => {
    const recovery = new GpuRecovery('auto');
    const plans = [2 ** 32, 2 ** 31, 2 ** 30].map((work) => recovery.accepts(loss(work)) && recovery.plan('gpu'));
    expect(plans.map(({ submissionWork }) => submissionWork)).toEqual([2 ** 31, 2 ** 30, undefined]);
    expect(await open(plans[2])).toMatchObject({ kind: 'cpu', gpuFault: expect.stringContaining('(reset)') });
  });

  it('a GPU that was asked for is tried again only if it was lost, and while the run gets on', () => {
    const recovery = new GpuRecovery('gpu');
    const errors = [new Error('other'), fault, loss(1), loss(1), loss(1)];
    expect(errors.map((error) => recovery.accepts(error))).toEqual([false, false, true, true, false]);
    recovery.noteProgress();
    expect(recovery.accepts(loss(1))).toBe(true);
    expect(fault.message).toContain('(the driver gave no reason)');
  });
});

describe('the CPU engine', () => {
  it.each([
    [{ userAgent: 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X)' }, 1e9],
    [{ userAgent: 'Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)', platform: 'iPad' }, 1e9],
    [{ userAgent: 'Mozilla/5.0 (Linux; Android 10; K)', deviceMemory: 2 }, 2 ** 30],
    [{ userAgent: 'Mozilla/5.0 (Windows NT 10.0)', deviceMemory: 8 }, Infinity],
  ])('knows what a tab may hold in %j', (browser, bytes) => {
    expect(browserMemoryLimit(browser)).toBe(bytes);
  });

  it('neither promises nor takes more than that', async () => {
    vi.stubGlobal('navigator', { userAgent: 'iPhone' });
    onTestFinished(() => void vi.unstubAllGlobals());
    const device = await open('cpu');
    expect([await device.canHold(0.9e9), await device.canHold(1.1e9)]).toEqual([true, false]);
    expect(() => device.allocate(1.1e9 / 4)).toThrow('ran out of memory');
    expect(device.allocate(1000).length).toBe(1000);
  });

  it('lets timers run between the passes of one long step', async () => {
    const device = await open('cpu');
    const { learner } = startRun(device, minimalConfig()).actor;
    const rows = range(20).map((token) => ({ tokens: Array(64).fill(token), targets: [{ position: 63 }] }));
    // Each look at the clock finds two seconds gone.
    let now = performance.now();
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 2000));
    onTestFinished(() => clock.mockRestore());
    let dispatchesAtTurn;
    setTimeout(() => (dispatchesAtTurn = device.traffic.dispatches));
    await learner.score(rows, 1);
    expect(dispatchesAtTurn).toBeLessThan(device.traffic.dispatches);
  });
});
