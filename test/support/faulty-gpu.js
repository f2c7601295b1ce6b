// Makes Node's software adapter pass for hardware, and fail in one chosen way. As `--import`, it reads FAULTY_GPU.
import { globals } from 'webgpu';

/** It uses nothing outside itself, so that its text can run in a browser. */
function breakClasses({ GPU, GPUAdapter, GPUBuffer, GPUDevice, GPUQueue }, fault) {
  const undo = [];
  function wrap(holder, name, wrapper) {
    const real = holder[name];
    holder[name] = function (...args) {
      return wrapper((...own) => real.apply(this, own), ...args);
    };
    undo.push(() => (holder[name] = real));
  }
  const rewrite = (change) =>
    wrap(GPUDevice.prototype, 'createShaderModule', (real, { label, code }) =>
      real({ label, code: change(code, label) }),
    );

  // A third part, `software`, leaves the adapter what it is.
  const [kind, detail, adapter] = fault.split(':');
  wrap(GPU.prototype, 'requestAdapter', async (real) => {
    // Faults that are in no shader let it own up once it is chosen, for kernels that compile several times as fast.
    let looks = 0;
    const info = {
      vendor: 'pretended',
      get isFallbackAdapter() {
        return adapter === 'software' || (['wrong', 'slow', 'fast'].includes(kind) && looks++ > 0);
      },
    };
    return Object.defineProperty(await real(), 'info', { value: info });
  });
  if (kind === 'device') {
    wrap(GPUAdapter.prototype, 'requestDevice', () => Promise.reject(new Error('no driver today')));
  }
  if (kind === 'shader') rewrite((code, label) => (label.startsWith(detail) ? `${code} nonsense` : code));
  if (kind === 'sums') rewrite((code) => code.replace('args.scale * sums', 'args.scale * sums + 1'));
  if (kind === 'loss') {
    // The first device is lost at this submission.
    let [first, submissions] = [undefined, 0];
    wrap(GPUAdapter.prototype, 'requestDevice', async (real, wishes) => {
      const device = await real(wishes);
      first ??= device;
      return device;
    });
    wrap(GPUQueue.prototype, 'submit', (real, buffers) => {
      if (++submissions === Number(detail)) first.destroy();
      real(buffers);
    });
  }
  if (kind === 'wrong') {
    // Every float comes back 2% too large, unless it is read alone. Token ids would be floats far below 1e-30.
    wrap(GPUBuffer.prototype, 'getMappedRange', (real) => {
      const bytes = real().slice(0);
      const floats = new Float32Array(bytes);
      if (floats.length > 1) floats.forEach((value, i) => Math.abs(value) > 1e-30 && (floats[i] *= 1.02));
      return bytes;
    });
  }
  if (kind === 'slow' || kind === 'fast') {
    // Nothing really waits. The clock jumps by an hour over the GPU's work, or over any other.
    let [skipped, hasSubmitted] = [0, false];
    wrap(GPUQueue.prototype, 'submit', (real, buffers) => ((hasSubmitted = true), real(buffers)));
    wrap(performance, 'now', (real) => {
      if (hasSubmitted === (kind === 'slow')) skipped += 3.6e6;
      hasSubmitted = false;
      return real() + skipped;
    });
  }
  return () => undo.reverse().forEach((act) => act());
}

/** Returns the function that undoes it. */
export const breakGpu = (fault = '') => breakClasses(globals, fault);

/** The same, as a script for a page or a worker. */
export const breakingScript = (fault) => `(${breakClasses})(globalThis, ${JSON.stringify(fault)});`;

if (process.env.FAULTY_GPU) breakGpu(process.env.FAULTY_GPU);
