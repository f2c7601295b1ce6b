import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { webLlmReply } from '../../src/benchmark/peers/webllm.ts';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { GpuFailure } from '../../src/kernels/recovery.ts';
import { DeviceLearner } from '../../src/models/learner.ts';
import { parseBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { presetConfig, PRESETS } from '../../src/training/config/presets.ts';
import { verdictOnResults, verdictOnSpeed } from '../../src/training/devices/check.ts';
import { chooseDevice } from '../../src/training/devices/choose.ts';
import { loraWork, runsDemand, tinyWork } from '../../src/training/devices/demand.ts';
import { agrees, compareResults } from '../../src/training/devices/results.ts';
import { forecastSeconds, sizeOf } from '../../src/training/devices/speed.ts';
import { open } from '../support/devices.ts';
import { modelFolder, REAL_SHAPES } from '../support/pretrained.ts';
import { minimalConfig } from '../support/runs.ts';

const platform = { locate: () => folderFiles(modelFolder()) };
const tiny = (changes) => () => runsDemand([minimalConfig(changes)], 'train', platform);
const lora = tiny({ 'pretrained.model': 'some/model', 'pretrained.context': 64 });

/**
 * A machine whose GPU is a second CPU engine, since a software adapter compiles for seconds. Its `fault` is as in
 * faulty-gpu.js. `checks` counts the parts that were not remembered.
 */
function machine() {
  const state = { text: undefined, checks: 0, memoryLimits: {}, unclosed: new Set(), skipped: 0 };
  async function openWith(fault, request) {
    const kind = (request.choice ?? request) === 'cpu' ? 'cpu' : 'gpu';
    const device = Object.assign(await open('cpu'), { kind, memoryLimit: state.memoryLimits[kind] ?? Infinity });
    const readBytes = device.readBytes.bind(device);
    device.readBytes = async (...tensors) => {
      if (fault === (kind === 'gpu' ? 'slow' : 'fast')) state.skipped += 3.6e6;
      if (kind === 'gpu' && fault === 'loss') throw new GpuFailure('reset', 1);
      const buffers = await readBytes(...tensors);
      return kind === 'gpu' && fault === 'wrong' ? buffers.map((bytes) => new ArrayBuffer(bytes.byteLength)) : buffers;
    };
    state.unclosed.add(device);
    return Object.assign(device, { close: () => state.unclosed.delete(device) });
  }
  const host = {
    findGpu: async () => undefined,
    system: 'Test 1',
    store: { read: async () => state.text, write: async (text) => void (state.text = text) },
  };
  async function choose(fault, demand, choice = 'auto') {
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => state.skipped + Date.now());
    const order = { choice, demand, report: () => state.checks++ };
    const choosing = chooseDevice(order, { ...host, open: (request) => openWith(fault, request) });
    const { device, why } = await choosing.finally(() => clock.mockRestore());
    expect([...state.unclosed]).toEqual([device]);
    device.close();
    return { kind: device.kind, why };
  }
  return Object.assign(state, { host, choose });
}

describe('auto, beside a hardware GPU', () => {
  it('takes the faster device for each model, and keeps to it until the system changes', async () => {
    const pc = machine();
    const first = await pc.choose('fast', tiny());
    expect(first).toEqual({ kind: 'gpu', why: expect.stringMatching(/GPU was about [\d,]+ times as fast as the CPU/) });
    expect([await pc.choose('slow', tiny({ seed: 7, iterations: 9 })), pc.checks]).toEqual([first, 2]);
    expect([(await pc.choose('slow', tiny({ 'model.hidden': 16 }))).kind, pc.checks]).toEqual(['cpu', 3]);

    pc.host.system = 'Test 2';
    expect((await pc.choose('wrong', tiny())).why).toMatch(/GPU got the .* of a tiny model wrong/);
    // A run that is resumed has no demand, and leaves such a GPU too.
    expect([(await pc.choose('fast')).kind, pc.checks]).toEqual(['cpu', 4]);
  });

  it('takes the only device that a model fits, whatever their speeds', async () => {
    const pc = machine();
    pc.memoryLimits = { cpu: 5e7 };
    expect(await pc.choose('slow', lora)).toEqual({ kind: 'gpu', why: expect.stringMatching(/fits only the GPU/) });
    pc.memoryLimits = { gpu: 5e7 };
    expect(await pc.choose('fast', lora)).toEqual({ kind: 'cpu', why: expect.stringMatching(/not fit the GPU/) });
  });

  it('does not remember a GPU that was lost in the check', async () => {
    const pc = machine();
    expect(await pc.choose('loss', tiny())).toEqual({
      kind: 'cpu',
      why: expect.stringMatching(/GPU failed \(reset\)/),
    });
    expect([pc.checks, pc.text]).toEqual([1, undefined]);
  });

  it('checks again if its memory is damaged, or cannot be written', async () => {
    const pc = machine();
    await pc.choose('');
    pc.text = pc.text.replace(/"size":[^}]*/, '"size":"big"');
    pc.host.store.write = () => Promise.reject(new Error('Full.'));
    expect([(await pc.choose('')).kind, pc.checks]).toEqual(['gpu', 2]);
    pc.text = pc.text.slice(0, 40);
    expect([(await pc.choose('')).kind, pc.checks]).toEqual(['gpu', 3]);
  });

  it('checks nothing where a device is named', async () => {
    const [pc, demand] = [machine(), vi.fn()];
    const chosen = [await pc.choose('wrong', demand, 'gpu'), await pc.choose('fast', demand, 'cpu')];
    expect(chosen).toEqual([{ kind: 'gpu' }, { kind: 'cpu' }]);
    expect([pc.checks, demand.mock.calls]).toEqual([0, []]);
  });
});

it('checks nothing where there is no hardware adapter', async () => {
  const [demand, opened] = [vi.fn(), vi.fn(() => open('cpu'))];
  const { why } = await chooseDevice({ choice: 'auto', demand }, { open: opened });
  expect([why, demand.mock.calls.length, opened.mock.calls.length]).toEqual([undefined, 0, 1]);
});

it('forecasts some time even by a clock that sees none pass', async () => {
  const { work } = await tiny()();
  expect(await forecastSeconds(await open('cpu'), work, () => 0)).toBeGreaterThan(0);
});

describe('the check of results', () => {
  it('finds a fault that only frozen weights meet', async () => {
    const [faulty, cpu] = [await open('cpu'), await open('cpu')];
    const write = faulty.write.bind(faulty);
    // Only frozen weights go up as so many whole numbers. This drops two bits of each.
    faulty.write = (tensor, data) =>
      write(tensor, data instanceof Int32Array && data.length > 4000 ? data.map((pair) => pair & 0xfffcfffc) : data);
    const wrong = (await compareResults(faulty, cpu)).filter((gap) => !agrees(gap));
    expect(new Set(wrong.map(({ model }) => model))).toEqual(
      new Set(['a 16-bit model with LoRA', 'a 4-bit model with LoRA']),
    );
    expect([faulty.tensorsInUse, cpu.tensorsInUse]).toEqual([0, 0]);
  });

  it('takes numbers that are not finite for wrong results, and not for a run that has diverged', async () => {
    const faulty = await open('cpu');
    faulty.readBytes = async (...tensors) => tensors.map(({ length }) => new Float32Array(length).fill(NaN).buffer);
    const { why } = verdictOnResults(await compareResults(faulty, await open('cpu')));
    expect(why).toMatch(/GPU got the results of a tiny model wrong, so/);
  });
});

describe('the forecast of speed', () => {
  /** Under a clock that only the learner's calls and the read-backs move, by these milliseconds. */
  async function forecast(work, { wait = 0, pass = 0, token = 0, compiling = 0 }) {
    const device = await open('cpu');
    const seen = new Set();
    let time = 0;
    function spend(kind, tokens) {
      time += wait + pass + token * tokens + (seen.has(kind + tokens) ? 0 : compiling);
      seen.add(kind + tokens);
    }
    const countOf = (items, tokensIn) => items.length * tokensIn(items[0]);
    const sample = async (requests) =>
      spend(
        'sample',
        countOf(requests, ({ prompt, reply }) => prompt.length + reply.maxTokens),
      );
    onTestFinished(() => void vi.restoreAllMocks());
    vi.spyOn(device, 'read').mockImplementation(async () => void (time += wait));
    vi.spyOn(DeviceLearner.prototype, 'sampler').mockReturnValue({ sample, close() {} });
    vi.spyOn(DeviceLearner.prototype, 'forwardBackward').mockImplementation(async (rows) =>
      spend(
        'train',
        countOf(rows, ({ tokens }) => tokens.length),
      ),
    );
    return forecastSeconds(device, work, () => time);
  }
  const batch = { sequences: 128, steps: 16, read: 6, written: 2, updates: 4, epochs: 1 };

  it('counts every wait, pass and token of an iteration, and no compiling', async () => {
    const work = { ...(await tinyWork(minimalConfig(), 'train')), ...batch };
    const wanted = 100 * (16 + 2 * 4) + 3 * (16 + 4) + 0.1 * 2 * 128 * 16 * 8;
    expect(await forecast(work, { wait: 100, pass: 3, token: 0.1, compiling: 900 })).toBeCloseTo(wanted / 1000, 6);
  });

  it('so a slow read-back loses a tiny model to the CPU, and not a pretrained one', async () => {
    const base = parseBaseConfig(REAL_SHAPES['SmolLM2-135M'], 'test');
    const works = [
      await tinyWork(presetConfig('alfworld-small'), 'train'),
      await loraWork(presetConfig('smollm-lora'), 'train', base),
    ];
    const kinds = [];
    for (const work of works) {
      const gpu = await forecast(work, { wait: 100, pass: 3, token: 0.002 });
      kinds.push(verdictOnSpeed({ gpu, cpu: await forecast(work, { token: 0.02 }) }).kind);
    }
    expect(kinds).toEqual(['cpu', 'gpu']);
  });

  it('leaves a near tie to the CPU', () => {
    expect([1.2, 1.3].map((cpu) => verdictOnSpeed({ gpu: 1, cpu }).kind)).toEqual(['cpu', 'gpu']);
  });

  it('has work to time for every preset that trains weights', async () => {
    const idle = [];
    for (const name of Object.keys(PRESETS)) {
      const demand = await runsDemand([presetConfig(name)], 'train', platform);
      if (demand) expect(sizeOf(demand.work), name).toBeGreaterThan(0);
      else idle.push(name);
    }
    expect(idle.filter((name) => !/^(webllm-policy|langmarl)/.test(name))).toEqual([]);
  });
});

it('reports a WebLLM reply with its rate after the first token, or why there is none', async () => {
  const times = [5000, 5100, 5200];
  const reply = async ({ onText }) => (['A', 'A b', 'A b c'].forEach(onText), 'A b c');
  const report = await webLlmReply(
    async () => ({ reply, close() {} }),
    () => times.shift(),
  );
  expect(report).toMatchObject({ reply: 'A b c', tokensPerSecond: 10 });
  expect(await webLlmReply(() => Promise.reject(new Error('No WebGPU.')))).toEqual({ reason: 'No WebGPU.' });
});
