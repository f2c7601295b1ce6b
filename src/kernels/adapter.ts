/** Which device a choice comes to. The page asks this too, and so loads no kernel until it trains. */
import { InputError } from '../core/errors.ts';

export const DEVICE_CHOICES = ['auto', 'gpu', 'cpu'] as const;
export type DeviceChoice = (typeof DEVICE_CHOICES)[number];

export const CPU_DESCRIPTION = 'CPU (Wasm SIMD)';

export function isSoftware({ info }: GPUAdapter): boolean {
  const names = `${info.architecture} ${info.device} ${info.description}`;
  return info.isFallbackAdapter || /swiftshader|llvmpipe|lavapipe|basic render/i.test(names);
}

export function describeAdapter(adapter: GPUAdapter): string {
  const { vendor, architecture, description } = adapter.info;
  const name = [vendor, architecture].filter(Boolean).join(' ') || description || 'unnamed adapter';
  return `WebGPU (${name}${isSoftware(adapter) ? ', software' : ''})`;
}

/** Undefined is the CPU. `auto` takes a hardware GPU or else Wasm, which is several times faster than a software adapter. */
export async function findAdapter(
  choice: DeviceChoice,
  findGpu: () => Promise<GPU | undefined>,
): Promise<GPUAdapter | undefined> {
  if (choice === 'cpu') return;
  const adapter = await (await findGpu())?.requestAdapter({ powerPreference: 'high-performance' });
  if (adapter && (choice === 'gpu' || !isSoftware(adapter))) return adapter;
  if (choice === 'gpu') {
    throw new InputError(
      'No WebGPU adapter was found. Choose the device "auto" or "cpu", or update the browser or graphics driver.',
    );
  }
}
