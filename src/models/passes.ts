/** Divides sequences among forward passes, and packs those of one pass without padding. */
import { flattenLists, groupBy } from '../core/arrays.ts';
import { MAX_TENSOR_BYTES, type Arena, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { widthsOf, type Network, type Shape } from './model.ts';

/** Of one layer's activations in a pass, and of a pass's queries, keys and values by place. */
const PASS_BYTES = 64 * 2 ** 20;

export interface PassLimits {
  rows: number;
  /** Absent where nothing is shared. */
  places?: number;
}

/** What one layer's forward pass keeps for each row. */
export function activationBytes(shape: Shape): number {
  const { queryWidth, qkvWidth } = widthsOf(shape);
  return 4 * (4 * shape.width + queryWidth + 2 * qkvWidth + 3 * shape.hidden);
}

/** One sequence is never divided, so its widest activation must fit a binding. */
export function longestOnGpu(shape: Omit<Shape, 'context'>): number {
  return Math.floor(MAX_TENSOR_BYTES / (4 * Math.max(2 * shape.hidden, widthsOf(shape).qkvWidth, shape.width)));
}

/** `rows` is what a pass should have where nothing is shared. A shared prompt needs room for its replies beside it. */
export function passLimits(
  { shape, sharesPrefixes }: Pick<Network, 'shape' | 'sharesPrefixes'>,
  rows: Device['tokenBudget'],
): PassLimits {
  if (!sharesPrefixes) return { rows };
  return {
    rows: Math.max(shape.context, Math.min(rows, Math.floor(PASS_BYTES / activationBytes(shape)))),
    places: Math.floor(PASS_BYTES / (4 * widthsOf(shape).qkvWidth)),
  };
}

export function commonPrefix(a: readonly number[], b: readonly number[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** An item of a pass. Its first `shared` tokens are those of the item before. */
export interface Member<T> {
  item: T;
  shared: number;
}

/** Consecutive items, within the limits. An item over them stands alone. */
export function dividePasses<T>(
  items: readonly T[],
  limits: PassLimits,
  lengthOf: (item: T) => number,
  sharedBy: (previous: T, item: T) => number,
): Member<T>[][] {
  const passes: Member<T>[][] = [];
  let rows = Infinity;
  let places = 0;
  items.forEach((item, i) => {
    const length = lengthOf(item);
    let shared = limits.places && i > 0 ? sharedBy(items[i - 1], item) : 0;
    if (rows + length - shared > limits.rows || places + length > (limits.places ?? Infinity)) {
      passes.push([]);
      rows = places = shared = 0;
    }
    passes[passes.length - 1].push({ item, shared });
    rows += length - shared;
    places += length;
  });
  return passes;
}

/** A stretch of one sequence that goes through the model. */
interface Segment {
  length: number;
  /** Offsets, in rising order, of the tokens after which logits are wanted. */
  wanted: readonly number[];
  /** When sampling: where the sequence starts in the KV cache, and how many of its tokens are there already. */
  cached?: { firstRow: number; tokens: number };
  /** How many of its first tokens equal the previous segment's, after an equal past. Those are computed once. */
  shared?: number;
}

interface ScatterPlan {
  targets: Tensor;
  starts: Tensor;
  items: Tensor;
  rows: number;
}

/** The places whose attention a layer computes. */
export interface Queries {
  count: number;
  /** For the `attention` kernel. */
  spans: Tensor;
  /** Of a query and a key that it sees. */
  pairs: number;
  places: number[];
}

/**
 * Segments laid end to end, with no padding. Each token has a place there, and a row in the activations, which it may
 * share with earlier segments' tokens. Attention alone works by places.
 */
export interface Packing {
  /** By row. */
  positions: Tensor;
  /** The row of each place, where any is shared. */
  expansion?: { rows: Tensor; plan: ScatterPlan };
  /** By place. */
  cacheRows?: Tensor;
  /** A query for each row. */
  all: Queries;
  wanted: Queries;
  wantedRows: number[];
  /** For each place, the place after its segment. */
  ends: number[];
}

export function pack(arena: Arena, segments: readonly Segment[]): Packing {
  const positions: number[] = [];
  const firstKeys: number[] = [];
  const ends: number[] = [];
  const wantedPlaces: number[] = [];
  const rowAt: number[] = [];
  const firstPlaces: number[] = [];
  let previous = 0;
  for (const { length, wanted, cached, shared = 0 } of segments) {
    const start = positions.length;
    for (const offset of wanted) wantedPlaces.push(start + offset);
    for (let offset = 0; offset < length; offset++) {
      positions.push((cached?.tokens ?? 0) + offset);
      firstKeys.push(cached?.firstRow ?? start);
      ends.push(start + length);
      rowAt.push(offset < shared ? rowAt[previous + offset] : firstPlaces.push(start + offset) - 1);
    }
    previous = start;
  }

  function queries(places: number[]): Queries {
    const spans = new Int32Array(3 * places.length);
    let pairs = 0;
    places.forEach((place, i) => {
      pairs += positions[place] + 1;
      spans[3 * i] = place;
      spans[3 * i + 1] = firstKeys[place];
      spans[3 * i + 2] = positions[place] + 1;
    });
    return { count: places.length, spans: arena.ints(spans), pairs, places };
  }

  const isShared = firstPlaces.length < rowAt.length;
  return {
    positions: arena.ints(firstPlaces.map((place) => positions[place])),
    expansion: isShared ? { rows: arena.ints(rowAt), plan: scatterPlan(arena, rowAt) } : undefined,
    cacheRows: segments[0].cached && arena.ints(positions.map((position, place) => firstKeys[place] + position)),
    all: queries(firstPlaces),
    wanted: queries(wantedPlaces),
    wantedRows: wantedPlaces.map((place) => rowAt[place]),
    ends,
  };
}

/** For the `attentionBackward` kernel: a place is seen by the queries from itself to the end of its segment. */
export function queryRangesOf(queries: Queries, ends: readonly number[]): Int32Array {
  const queryRanges = new Int32Array(2 * ends.length);
  let first = 0;
  let last = 0;
  ends.forEach((end, place) => {
    while (first < queries.count && queries.places[first] < place) first++;
    while (last < queries.count && queries.places[last] < end) last++;
    queryRanges[2 * place] = first;
    queryRanges[2 * place + 1] = last;
  });
  return queryRanges;
}

/** For the `scatterAddRows` kernel: the inverse of gathering `indices`. */
export function scatterPlan(arena: Arena, indices: readonly number[]): ScatterPlan {
  const sources = groupBy(indices.keys(), (i) => indices[i]);
  const { starts, items } = flattenLists([...sources.values()]);
  return {
    targets: arena.ints([...sources.keys()]),
    starts: arena.ints(starts),
    items: arena.ints(items),
    rows: sources.size,
  };
}
