import {
  CREDIT_SIGNATURES,
  SIGNATURES,
  type Arguments,
  type CreditKernelName,
  type KernelName,
  type Signature,
} from '../signatures.ts';

export type ShaderName = KernelName | CreditKernelName;

export const WORKGROUP_SIZE = 64;

const SOURCES = import.meta.glob<string>('./wgsl/*.wgsl', { query: '?raw', import: 'default', eager: true });

interface Launch<K extends ShaderName> {
  threads(args: Arguments<K>): number;
  /** Files of shared functions in wgsl/. */
  uses?: string[];
}

const perElement = ({ count }: { count: number }): number => count;
const perRow = ({ rows }: { rows: number }): number => rows;
const perRun = ({ runs }: { runs: number }): number => runs;
const perCell = ({ rows, width }: { rows: number; width: number }): number => rows * width;
const perHead = ({ rows, heads, kvHeads }: Record<'rows' | 'heads' | 'kvHeads', number>): number =>
  rows * (heads + 2 * kvHeads);

export const LAUNCHES: { [K in ShaderName]: Launch<K> } = {
  fill: { threads: perElement },
  copy: { threads: perElement },
  blend: { threads: perElement },
  gatherRows: { threads: perCell },
  embed: { threads: perCell, uses: ['stored'] },
  addBias: { threads: perCell },
  scatterAddRows: { threads: perCell },
  matmul: { threads: ({ m, n }) => Math.ceil(m / 4) * Math.ceil(n / 4), uses: ['stored'] },
  rmsNorm: { threads: perRow },
  rmsNormBackward: { threads: perRow },
  rmsNormWeightGradient: { threads: ({ width }) => width * WORKGROUP_SIZE, uses: ['reduce'] },
  headNorm: { threads: perHead },
  headNormBackward: { threads: perHead },
  swiglu: { threads: perCell, uses: ['sigmoid'] },
  swigluBackward: { threads: perCell, uses: ['sigmoid'] },
  rope: { threads: ({ rows, heads, headSize }) => (rows * heads * headSize) / 2 },
  storeKeys: { threads: perCell },
  attention: { threads: ({ queries, heads }) => queries * heads },
  attentionBackward: { threads: ({ queries, heads, rows, kvHeads }) => queries * heads + rows * kvHeads },
  tokenLoss: { threads: perRow, uses: ['softmax'] },
  valueLoss: { threads: perRow },
  sampleToken: { threads: perRow, uses: ['softmax'] },
  sumSquares: { threads: ({ parts }) => parts },
  adamW: { threads: perElement },
  discount: { threads: perRun },
  gae: { threads: perRun },
  acceptRuns: { threads: perRun },
  setGains: { threads: ({ groups }) => groups * WORKGROUP_SIZE, uses: ['reduce'] },
  centrePools: { threads: ({ pools }) => pools * WORKGROUP_SIZE, uses: ['reduce'] },
};

const ALL_SIGNATURES: Record<ShaderName, Signature> = { ...SIGNATURES, ...CREDIT_SIGNATURES };

/** A kernel's arguments in binding order: scalars fill binding 0, and tensors follow. */
export function bindingsOf(name: ShaderName): Record<'scalars' | 'tensors', [name: string, kind: string][]> {
  const all = Object.entries(ALL_SIGNATURES[name]);
  const scalars = all.filter(([, kind]) => kind === 'int' || kind === 'float');
  return { scalars, tensors: all.filter((entry) => !scalars.includes(entry)) };
}

/**
 * wgsl/NAME.wgsl defines `kernel(thread)`. This adds its tensors by name, its scalars as `args`, the entry point, and
 * two constants: HEAD_SIZE, because WGSL sizes arrays at compile time, and FORMAT, to keep a branch out of inner loops.
 */
export function shaderSource(name: ShaderName, headSize: number, format: number): string {
  const { scalars, tensors } = bindingsOf(name);
  const uses = LAUNCHES[name].uses ?? [];
  return [
    `const LANES = ${WORKGROUP_SIZE};`,
    `const HEAD_SIZE = ${headSize};`,
    `const FORMAT = ${format};`,
    `struct Args { ${scalars.map(([field, kind]) => `${field}: ${kind === 'int' ? 'i32' : 'f32'}`).join(', ')} }`,
    '@group(0) @binding(0) var<uniform> args: Args;',
    ...tensors.map(([tensor, kind], i) => {
      const access = kind.startsWith('out') ? 'read_write' : 'read';
      const element = kind.endsWith('Ints') ? 'i32' : 'f32';
      return `@group(0) @binding(${i + 1}) var<storage, ${access}> ${tensor}: array<${element}>;`;
    }),
    ...[...uses, name].map((file) => SOURCES[`./wgsl/${file}.wgsl`]),
    `@compute @workgroup_size(LANES)
    fn main(
      @builtin(workgroup_id) group: vec3u,
      @builtin(num_workgroups) groups: vec3u,
      @builtin(local_invocation_index) lane: u32,
    ) {
      let index = i32(group.y * groups.x + group.x);
      ${uses.includes('reduce') ? 'kernel(index, i32(lane));' : 'kernel(index * LANES + i32(lane));'}
    }`,
  ].join('\n');
}
