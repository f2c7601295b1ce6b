/** Which shader serves a call, by its shape and by the kind of adapter. */
import {
  FUSED_SIGNATURES,
  HARDWARE_SIGNATURES,
  MATVEC_LIMITS,
  NARROW_LIMITS,
  type Arguments,
  type CostHints,
  type Tensor,
} from '../signatures.ts';
import {
  bindingsOf,
  hasCooperativeVariant,
  MATVEC_COLUMNS,
  SHADER_NAMES,
  type ShaderName,
  type Variant,
} from './shaders.ts';

/** Barriers are what a software adapter is slowest at, and what a real GPU needs to share its reads. */
export type Tuning = 'hardware' | 'software';

/** Largest first: 128, 64 and 32 outputs a side. */
export const TILINGS = [
  { SIDE: 16, QUADS: 2, DEPTH: 8 },
  { SIDE: 8, QUADS: 2, DEPTH: 16 },
  { SIDE: 8, QUADS: 1, DEPTH: 16 },
];
/** Enough to occupy a large GPU. */
const WANTED_WORKGROUPS = 128;
/** WebGPU's default limit on a workgroup. */
const MOST_LANES = 256;
const MIN_SLAB_DEPTH = 128;
/** A row of a norm or of a softmax gets a whole workgroup from these widths on. */
const WIDE_ROW = 64;
const WIDE_VOCABULARY = 1024;

interface ProductPlan {
  constants: (typeof TILINGS)[number];
  tiles: number;
  slabs: number;
  slabDepth: number;
}

/** A weight's gradient has few outputs and a long sum, which is then cut into slabs that run side by side. */
export function planProduct({ m, n, k }: Record<'m' | 'n' | 'k', number>): ProductPlan {
  const tilesOf = ({ SIDE, QUADS }: ProductPlan['constants']): number =>
    Math.ceil(m / (4 * SIDE * QUADS)) * Math.ceil(n / (4 * SIDE * QUADS));
  const suits = (tiling: ProductPlan['constants']): boolean =>
    Math.min(m, n) > 2 * tiling.SIDE * tiling.QUADS && tilesOf(tiling) >= WANTED_WORKGROUPS;
  const constants = TILINGS.find(suits) ?? TILINGS.at(-1)!;
  const tiles = tilesOf(constants);
  const wanted =
    k < 4 * MIN_SLAB_DEPTH
      ? 1
      : Math.max(1, Math.min(Math.floor((2 * WANTED_WORKGROUPS) / tiles), Math.floor(k / MIN_SLAB_DEPTH)));
  const slabDepth = constants.DEPTH * Math.ceil(k / wanted / constants.DEPTH);
  return { constants, tiles, slabDepth, slabs: Math.ceil(k / slabDepth) };
}

export const tiledVariant = (tiling: ProductPlan['constants'], format: number): Variant => ({
  constants: { ...tiling, FORMAT: format },
  isCooperative: true,
});

/** Every shader that this tuning uses, with one choice of the constants that depend on the model. */
export function typicalVariants(tuning: Tuning): [ShaderName, Variant][] {
  return SHADER_NAMES.flatMap((name): [ShaderName, Variant][] => {
    if (tuning === 'software' && (name in HARDWARE_SIGNATURES || name in FUSED_SIGNATURES)) return [];
    if (name === 'tiledMatmul') return TILINGS.map((some) => [name, tiledVariant(some, 0)]);
    const narrow = bindingsOf(name).scalars.some(([scalar]) => scalar === 'headSize') ? { headSize: 16 } : {};
    const shapes = hasCooperativeVariant(name) ? [narrow, { width: WIDE_ROW, vocabulary: WIDE_VOCABULARY }] : [narrow];
    return shapes.map((shape) => [name, variantOf(name, shape, tuning)]);
  });
}

/** A product computes whole tiles, even for a single row. */
const LEAST_SIDE = 32;
/** Costs in multiplications. Attention and the element-wise kernels reuse no reads, so memory bandwidth bounds them. */
const ATTENTION_COST = 4;
const ELEMENT_COST = 16;

/** Roughly what a call costs, in a matrix product's multiplications. */
export function workOf(kernel: ShaderName, args: object): number {
  if (kernel === 'matmul' || kernel === 'tiledMatmul') {
    const { m, n, k } = args as Arguments<'matmul'>;
    return Math.max(m, LEAST_SIDE) * Math.max(n, LEAST_SIDE) * k;
  }
  if ('spansAt' in args) {
    const { queries, heads, headSize, pairs = queries ** 2 } = args as Arguments<'attention'> & CostHints;
    return ATTENTION_COST * pairs * heads * headSize * ('dOut' in args ? 7 : 2);
  }
  if (kernel === 'matvec') {
    const { rows, inputs, count, rank } = args as Arguments<'matvec'>;
    return ELEMENT_COST * Math.ceil(rows / 4) * inputs * count * (1 + rank / MATVEC_COLUMNS);
  }
  if (kernel === 'narrowStage') {
    const { rows, width, hidden, outputs } = args as Arguments<'narrowStage'>;
    return ELEMENT_COST * Math.ceil(rows / 4) * width * (width + 3 * hidden + outputs);
  }
  // The others go once through their rows, or else through their tensors.
  const { rows, width } = args as Partial<Arguments<'embed'>>;
  if (rows !== undefined && width !== undefined) return ELEMENT_COST * rows * width;
  let elements = 0;
  for (const value of Object.values(args)) elements = Math.max(elements, (value as Partial<Tensor>).length ?? 0);
  return ELEMENT_COST * elements;
}

const FIXED_CONSTANTS: Partial<Record<ShaderName, Variant['constants']>> = {
  matvec: { LANES: 128, COLUMNS: MATVEC_COLUMNS, MAX_RANK: MATVEC_LIMITS.rank },
  narrowStage: { MAX_WIDTH: NARROW_LIMITS.width, MAX_HIDDEN: NARROW_LIMITS.hidden },
};

/** What a hardware GPU runs in place of a kernel that gives each output one thread. */
export const ON_HARDWARE: Partial<Record<ShaderName, 'blockAttention' | 'blockAttentionBackward'>> = {
  attention: 'blockAttention',
  attentionBackward: 'blockAttentionBackward',
};

export function variantOf(
  kernel: ShaderName,
  args: Partial<Arguments<'embed'> & Arguments<'attention'> & Arguments<'tokenLoss'>>,
  tuning: Tuning,
): Variant {
  const { headSize = 1, format = 0, width = 0, vocabulary = 0, blocks = 0, heads = 0 } = args;
  const constants: Variant['constants'] = { HEAD_SIZE: headSize, FORMAT: format, ...FIXED_CONSTANTS[kernel] };
  // Few queries cannot fill a GPU, so each has more lanes to divide its keys among.
  if (kernel === 'blockAttention' && blocks * heads < WANTED_WORKGROUPS) constants.LANES = MOST_LANES;
  const isWide = kernel.startsWith('rmsNorm') ? width >= WIDE_ROW : vocabulary >= WIDE_VOCABULARY;
  return { constants, isCooperative: tuning === 'hardware' && isWide };
}
