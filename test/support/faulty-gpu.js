// Makes Node's software adapter pass for hardware, and fail in one chosen way. As `--import`, it reads FAULTY_GPU.
import { globals } from 'webgpu';

const { GPU, GPUAdapter, GPUDevice, GPUQueue } = globals;

/** Returns the function that undoes it. */
export function breakGpu(fault = '') {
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

  wrap(GPU.prototype, 'requestAdapter', async (real) => Object.assign(await real(), { info: { vendor: 'pretended' } }));
  const [kind, detail] = fault.split(':');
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
  return () => undo.reverse().forEach((act) => act());
}

if (process.env.FAULTY_GPU) breakGpu(process.env.FAULTY_GPU);
