import { SIGNATURES, type KernelName } from '../signatures.ts';

export type Exports = Record<KernelName | 'setScratch', (...args: number[]) => void> &
  Record<'heapStart' | 'scratchBytes', () => number>;

export const KERNEL_NAMES = Object.keys(SIGNATURES) as KernelName[];
export const ARGUMENT_NAMES = Object.fromEntries(
  KERNEL_NAMES.map((kernel) => [kernel, Object.keys(SIGNATURES[kernel])]),
);

/** The plain kernels, and then the fused ones where the engine has relaxed SIMD. */
export async function instantiate(
  modules: readonly WebAssembly.Module[],
  memory: WebAssembly.Memory,
): Promise<Exports[]> {
  const instances = await Promise.all(modules.map((module) => WebAssembly.instantiate(module, { env: { memory } })));
  return instances.map(({ exports }) => exports as unknown as Exports);
}
