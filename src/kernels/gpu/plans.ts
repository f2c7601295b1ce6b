/** Which shader serves a call, by its shape and by the kind of adapter. */
import type { Arguments } from '../signatures.ts';
import type { ShaderName, Variant } from './shaders.ts';

/** Barriers are what a software adapter is slowest at, and what a real GPU needs to share its reads. */
export type Tuning = 'hardware' | 'software';

/** Largest first: 128, 64 and 32 outputs a side. */
const TILINGS = [
  { SIDE: 16, QUADS: 2, DEPTH: 8 },
  { SIDE: 8, QUADS: 2, DEPTH: 16 },
  { SIDE: 8, QUADS: 1, DEPTH: 16 },
];
/** Enough to occupy a large GPU. */
const WANTED_WORKGROUPS = 128;
const MIN_SLAB_DEPTH = 128;
/** From these on, a row is worth a workgroup. */
const [WIDE_ROW, WIDE_VOCABULARY] = [64, 1024];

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

export function variantOf(
  kernel: ShaderName,
  args: Partial<Arguments<'embed'> & Arguments<'attention'> & Arguments<'tokenLoss'>>,
  tuning: Tuning,
): Variant {
  const { headSize = 1, format = 0, width = 0, vocabulary = 0 } = args;
  const isWide = kernel.startsWith('rmsNorm') ? width >= WIDE_ROW : vocabulary >= WIDE_VOCABULARY;
  return { constants: { HEAD_SIZE: headSize, FORMAT: format }, inTeams: tuning === 'hardware' && isWide };
}
