import { flattenLists, groupBy, range } from '../core/arrays.ts';
import type { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';

/** A stretch of one sequence that goes through the model. */
export interface Segment {
  length: number;
  /** Offsets, in rising order, of the tokens after which logits are wanted. */
  wanted: readonly number[];
  /** When sampling: where the sequence starts in the KV cache, and how many of its tokens are there already. */
  cached?: { firstRow: number; tokens: number };
}

/** The rows whose attention a layer computes. */
export interface Queries {
  count: number;
  /** For the `attention` kernel. */
  spans: Tensor;
  rows: number[];
}

/** Segments laid end to end, with no padding. */
export interface Packing {
  positions: Tensor;
  cacheRows?: Tensor;
  all: Queries;
  wanted: Queries;
  wantedRows: Tensor;
  /** For each row, the row after its segment. */
  ends: number[];
}

export function pack(arena: Arena, segments: readonly Segment[]): Packing {
  const positions: number[] = [];
  const firstKeys: number[] = [];
  const ends: number[] = [];
  const wantedRows: number[] = [];
  for (const { length, wanted, cached } of segments) {
    const start = positions.length;
    for (const offset of wanted) wantedRows.push(start + offset);
    for (let offset = 0; offset < length; offset++) {
      positions.push((cached?.tokens ?? 0) + offset);
      firstKeys.push(cached?.firstRow ?? start);
      ends.push(start + length);
    }
  }

  function queries(rows: number[]): Queries {
    const spans = new Int32Array(3 * rows.length);
    rows.forEach((row, i) => {
      spans[3 * i] = row;
      spans[3 * i + 1] = firstKeys[row];
      spans[3 * i + 2] = positions[row] + 1;
    });
    return { count: rows.length, spans: arena.ints(spans), rows };
  }

  return {
    positions: arena.ints(positions),
    cacheRows: segments[0].cached && arena.ints(positions.map((position, row) => firstKeys[row] + position)),
    all: queries(range(positions.length)),
    wanted: queries(wantedRows),
    wantedRows: arena.ints(wantedRows),
    ends,
  };
}

/** For the `attentionBackward` kernel: a row is seen by the queries from itself to the end of its segment. */
export function watchersOf(queries: Queries, ends: readonly number[]): Int32Array {
  const watchers = new Int32Array(2 * ends.length);
  let [first, last] = [0, 0];
  ends.forEach((end, row) => {
    while (first < queries.count && queries.rows[first] < row) first++;
    while (last < queries.count && queries.rows[last] < end) last++;
    watchers[2 * row] = first;
    watchers[2 * row + 1] = last;
  });
  return watchers;
}

/** For the `scatterAddRows` kernel: the inverse of gathering `indices`. */
export function scatterPlan(
  arena: Arena,
  indices: readonly number[],
): { targets: Tensor; starts: Tensor; items: Tensor; rows: number } {
  const sources = groupBy(indices.keys(), (i) => indices[i]);
  const { starts, items } = flattenLists([...sources.values()]);
  return {
    targets: arena.ints([...sources.keys()]),
    starts: arena.ints(starts),
    items: arena.ints(items),
    rows: sources.size,
  };
}
