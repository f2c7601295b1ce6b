/** Builds each kernel's WGSL, compiles it, and caches its pipeline and bind groups. */
import {
  CREDIT_SIGNATURES,
  FUSED_SIGNATURES,
  HARDWARE_SIGNATURES,
  SIGNATURES,
  type AllSignatures,
  type Arguments,
  type Signature,
  type Tensor,
} from '../signatures.ts';

export type ShaderName = keyof AllSignatures;

export interface Variant {
  /** WGSL sizes arrays at compile time, and a constant keeps a branch out of an inner loop. */
  constants: Record<string, number>;
  /** Whether a kernel that has the choice gives each row a workgroup. */
  isCooperative: boolean;
}

const WORKGROUP_SIZE = 64;
export const MATVEC_COLUMNS = 16;

const SOURCES = import.meta.glob<string>('./wgsl/*.wgsl', { query: '?raw', import: 'default', eager: true });

interface Launch<K extends ShaderName> {
  /** The threads, or for a cooperative kernel the workgroups. */
  items(args: Arguments<K>): number;
  /** Whether the threads of a workgroup work together on one item. */
  cooperative?: 'always' | 'either';
  /** Files of shared functions in wgsl/. */
  uses?: string[];
}

const perElement = ({ count }: { count: number }): number => count;
const perRow = ({ rows }: { rows: number }): number => rows;
const perRun = ({ runs }: { runs: number }): number => runs;
const perCell = ({ rows, width }: { rows: number; width: number }): number => rows * width;
const perHead = ({ rows, heads, kvHeads }: Record<'rows' | 'heads' | 'kvHeads', number>): number =>
  rows * (heads + 2 * kvHeads);

const LAUNCHES: { [K in Exclude<ShaderName, 'tiledMatmul'>]: Launch<K> } = {
  fill: { items: perElement },
  copy: { items: perElement },
  blend: { items: perElement },
  gatherRows: { items: perCell },
  embed: { items: perCell, uses: ['stored'] },
  addBias: { items: perCell },
  scatterAddRows: { items: perCell },
  matmul: { items: ({ m, n }) => Math.ceil(m / 4) * Math.ceil(n / 4), uses: ['stored', 'product'] },
  addSlabs: { items: ({ m, n }) => m * n },
  rmsNorm: { items: perRow, cooperative: 'either' },
  rmsNormBackward: { items: perRow, cooperative: 'either' },
  rmsNormWeightGradient: { items: ({ width }) => width, cooperative: 'always', uses: ['reduce'] },
  headNorm: { items: perHead },
  headNormBackward: { items: perHead },
  swiglu: { items: perCell, uses: ['sigmoid'] },
  swigluBackward: { items: perCell, uses: ['sigmoid'] },
  rope: {
    items: ({ rows, heads, kvHeads, headSize }) => (rows * (heads + kvHeads) * headSize) / 2,
    uses: ['rotation'],
  },
  ropeAndCache: { items: (args) => (perHead(args) * args.headSize) / 2, uses: ['rotation', 'caching'] },
  attention: { items: ({ queries, heads }) => queries * heads, uses: ['spans'] },
  attentionBackward: {
    items: ({ queries, heads, rows, kvHeads }) => queries * heads + rows * kvHeads,
    uses: ['spans'],
  },
  blockAttention: { items: ({ blocks, heads }) => blocks * heads, cooperative: 'always', uses: ['spans', 'blocks'] },
  blockAttentionBackward: {
    items: ({ blocks, heads, rows, kvHeads }) => blocks * heads + Math.ceil(rows / 4) * kvHeads,
    cooperative: 'always',
    uses: ['spans', 'blocks'],
  },
  matvec: {
    items: ({ rows, count }) => Math.ceil(rows / 4) * Math.ceil(count / MATVEC_COLUMNS),
    cooperative: 'always',
    uses: ['stored', 'sigmoid'],
  },
  narrowStage: {
    items: ({ rows }) => Math.ceil(rows / 4),
    cooperative: 'always',
    uses: ['sigmoid', 'rotation', 'caching'],
  },
  tokenLoss: { items: perRow, cooperative: 'either', uses: ['softmax'] },
  valueLoss: { items: perRow },
  sampleToken: { items: perRow, cooperative: 'either', uses: ['softmax'] },
  sumSquares: { items: ({ parts }) => parts },
  adamW: { items: perElement },
  discount: { items: perRun },
  gae: { items: perRun },
  acceptRuns: { items: perRun },
  setGains: { items: ({ groups }) => groups, cooperative: 'always', uses: ['reduce'] },
  centrePools: { items: ({ pools }) => pools, cooperative: 'always', uses: ['reduce'] },
};

const ALL_SIGNATURES: Record<ShaderName, Signature> = {
  ...SIGNATURES,
  ...CREDIT_SIGNATURES,
  ...HARDWARE_SIGNATURES,
  ...FUSED_SIGNATURES,
};

export const SHADER_NAMES = Object.keys(ALL_SIGNATURES) as ShaderName[];

export const hasCooperativeVariant = (name: ShaderName): boolean =>
  name !== 'tiledMatmul' && LAUNCHES[name].cooperative === 'either';

export function workgroupsFor<K extends keyof typeof LAUNCHES>(
  name: K,
  args: Arguments<K>,
  { isCooperative }: Variant,
): number {
  const { items, cooperative } = LAUNCHES[name];
  return cooperative === 'always' || (cooperative && isCooperative)
    ? items(args)
    : Math.ceil(items(args) / WORKGROUP_SIZE);
}

/** The files of shared functions, and how `main` calls the kernel. */
function frameOf(name: ShaderName, { isCooperative }: Variant): { uses: string[]; call: string } {
  const perWorkgroup = 'kernel(index, i32(lane));';
  if (name === 'tiledMatmul') return { uses: ['stored', 'product'], call: perWorkgroup };
  const { uses = [], cooperative } = LAUNCHES[name];
  if (!cooperative) return { uses, call: 'kernel(index * LANES + i32(lane));' };
  if (cooperative === 'always') return { uses, call: perWorkgroup };
  if (isCooperative) return { uses: ['reduce', ...uses], call: perWorkgroup };
  return { uses: ['reduceSerial', ...uses], call: 'kernel(index * LANES + i32(lane), 0);' };
}

/** A kernel's arguments in binding order: scalars fill binding 0, and tensors follow. */
export function bindingsOf(name: ShaderName): Record<'scalars' | 'tensors', [name: string, kind: string][]> {
  const all = Object.entries(ALL_SIGNATURES[name]);
  const scalars = all.filter(([, kind]) => kind === 'int' || kind === 'float');
  return { scalars, tensors: all.filter((entry) => !scalars.includes(entry)) };
}

/**
 * wgsl/NAME.wgsl defines `kernel`. This adds its tensors by name, its scalars as `args`, its constants and the entry
 * point. A call's workgroups may be spread over several dispatches, each of which starts at its `firstGroup`.
 */
function shaderSource(name: ShaderName, variant: Variant): string {
  const { scalars, tensors } = bindingsOf(name);
  const { uses, call } = frameOf(name, variant);
  const { SIDE } = variant.constants;
  const constants = { LANES: SIDE ? SIDE * SIDE : WORKGROUP_SIZE, ...variant.constants };
  return [
    ...Object.entries(constants).map(([constant, value]) => `const ${constant} = ${value};`),
    `struct Args { firstGroup: i32, ${scalars.map(([field, kind]) => `${field}: ${kind === 'int' ? 'i32' : 'f32'}`).join(', ')} }`,
    '@group(0) @binding(0) var<uniform> args: Args;',
    ...tensors.map(([tensor, kind], i) => {
      const access = kind.startsWith('out') ? 'read_write' : 'read';
      const element = kind.endsWith('Ints') ? 'i32' : 'f32';
      return `@group(0) @binding(${i + 1}) var<storage, ${access}> ${tensor}: array<${element}>;`;
    }),
    ...[...uses, name].map((file) => SOURCES[`./wgsl/${file}.wgsl`]),
    `@compute @workgroup_size(LANES)
    fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
      let index = args.firstGroup + i32(group.x);
      ${call}
    }`,
  ].join('\n');
}

export const UNIFORM_BYTES = 256;
const MAX_BIND_GROUPS = 20_000;

interface Program extends ReturnType<typeof bindingsOf> {
  id: number;
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
}

export class Programs {
  readonly #programs = new Map<string, Program>();
  /** Blocks are recycled in a steady order, so a loop soon finds all of its bind groups here. */
  readonly #bindGroups = new Map<string, GPUBindGroup>();
  bindGroupsMade = 0;

  constructor(
    private readonly gpu: GPUDevice,
    private readonly uniforms: GPUBuffer,
    private readonly blocks: Map<number, GPUBuffer>,
  ) {}

  get(kernel: ShaderName, variant: Variant): Program {
    const label = `${kernel} ${Object.values(variant.constants)} ${variant.isCooperative}`;
    let program = this.#programs.get(label);
    if (!program) this.#programs.set(label, (program = this.#compile(kernel, variant, label)));
    return program;
  }

  /** A tensor is bound to the end of its block, so that its length is no part of the key. */
  bindGroup({ id, layout, tensors }: Program, args: Record<string, Tensor>): GPUBindGroup {
    let key = String(id);
    for (const [name] of tensors) key += ` ${args[name].block}+${args[name].offset}`;
    let group = this.#bindGroups.get(key);
    if (!group) {
      const resources = [
        { buffer: this.uniforms, size: UNIFORM_BYTES },
        ...tensors.map(([name]) => ({ buffer: this.blocks.get(args[name].block)!, offset: 4 * args[name].offset })),
      ];
      if (this.#bindGroups.size === MAX_BIND_GROUPS) this.forgetBindGroups();
      group = this.gpu.createBindGroup({
        layout,
        entries: resources.map((resource, binding) => ({ binding, resource })),
      });
      this.#bindGroups.set(key, group);
      this.bindGroupsMade++;
    }
    return group;
  }

  forgetBindGroups(): void {
    this.#bindGroups.clear();
  }

  #compile(kernel: ShaderName, variant: Variant, label: string): Program {
    const { gpu } = this;
    const bindings = bindingsOf(kernel);
    const buffers: GPUBufferBindingLayout[] = [
      { type: 'uniform', hasDynamicOffset: true },
      ...bindings.tensors.map(([, kind]): GPUBufferBindingLayout => ({
        type: kind.startsWith('out') ? 'storage' : 'read-only-storage',
      })),
    ];
    const layout = gpu.createBindGroupLayout({
      entries: buffers.map((buffer, binding) => ({ binding, buffer, visibility: GPUShaderStage.COMPUTE })),
    });
    const module = gpu.createShaderModule({ label, code: shaderSource(kernel, variant) });
    const pipeline = gpu.createComputePipeline({
      label,
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module },
    });
    return { ...bindings, id: this.#programs.size, pipeline, layout };
  }
}
