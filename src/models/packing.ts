import { flattenLists, groupBy } from '../core/arrays.ts';
import type { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';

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
export function watchersOf(queries: Queries, ends: readonly number[]): Int32Array {
  const watchers = new Int32Array(2 * ends.length);
  let [first, last] = [0, 0];
  ends.forEach((end, place) => {
    while (first < queries.count && queries.places[first] < place) first++;
    while (last < queries.count && queries.places[last] < end) last++;
    watchers[2 * place] = first;
    watchers[2 * place + 1] = last;
  });
  return watchers;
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
