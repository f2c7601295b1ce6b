/** Bundled by gpu.test.ts, and run in a worker, as the trainer is. It uses the engine in ways that the page does not offer. */
import { messageOf } from '../../src/core/errors.ts';
import { GpuDevice } from '../../src/kernels/gpu/gpu-device.ts';
import { WasmDevice } from '../../src/kernels/wasm/wasm-device.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

/** Firefox's own error for a shader may not say what is wrong, or where. */
async function errorsIn({ module, label, code }) {
  const { messages } = await module.getCompilationInfo();
  return messages
    .filter(({ type }) => type === 'error')
    .map(({ message, lineNum }) => `${label}: ${message}\n${lineNum} | ${code.split('\n')[lineNum - 1] ?? ''}`);
}

async function onGpu(tuning, work) {
  const device = await GpuDevice.open(await navigator.gpu.requestAdapter(), tuning);
  const shaders = [];
  const create = device.gpu.createShaderModule.bind(device.gpu);
  device.gpu.createShaderModule = (source) => {
    shaders.push({ ...source, module: create(source) });
    return shaders.at(-1).module;
  };
  try {
    return await work(device, shaders);
  } catch (cause) {
    const errors = await Promise.all(shaders.map(errorsIn));
    throw new Error([messageOf(cause), ...errors.flat()].join('\n\n'), { cause });
  } finally {
    device.close();
  }
}

async function warmStartLosses(device) {
  const events = await finish(startRun(device, minimalConfig({ iterations: 1 })));
  return events.filter(({ phase }) => phase === 'warmStart').map(({ loss }) => loss);
}

const PROBES = {
  compile: (tuning) =>
    onGpu(tuning, async (device, shaders) => {
      await device.checkHealth();
      return shaders.map(({ label }) => label);
    }),
  trainOnGpu: (tuning) => onGpu(tuning, warmStartLosses),
  trainOnCpu: async () => warmStartLosses(await WasmDevice.open()),
  /** In milliseconds. */
  timeReads: (count) =>
    onGpu(undefined, async (device) => {
      const tensor = device.allocate(1);
      const times = [];
      while (times.length < count) {
        const start = performance.now();
        await device.read(tensor);
        times.push(performance.now() - start);
      }
      return times;
    }),
};

onmessage = ({ data: [name, argument] }) =>
  PROBES[name](argument).then(
    (value) => postMessage({ value }),
    (error) => postMessage({ fault: messageOf(error) }),
  );
