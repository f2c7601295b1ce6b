/** Divides sequences among forward passes, and packs those of one pass without padding. */
import { MAX_TENSOR_BYTES, type Arena } from '../kernels/device.ts';
import { QUERY_BLOCK, type Tensor } from '../kernels/signatures.ts';
import { widthsOf, type Shape } from './model.ts';

/** Of one layer's activations in a pass. */
const PASS_BYTES = 64 * 2 ** 20;
/** The CPU reads a list of keys four at a time. */
const LIST_PADDING = 3;

/** What one layer's forward pass keeps for each row. */
export function activationBytes(shape: Shape): number {
  const { queryWidth, qkvWidth } = widthsOf(shape);
  return 4 * (4 * shape.width + queryWidth + 2 * qkvWidth + 3 * shape.hidden);
}

/** One sequence is never divided, so its widest activation must fit a binding. */
export function longestOnGpu(shape: Omit<Shape, 'context'>): number {
  return Math.floor(MAX_TENSOR_BYTES / (4 * Math.max(2 * shape.hidden, widthsOf(shape).qkvWidth, shape.width)));
}

/** Within a budget of tokens and of memory. A pass may still have to grow to the length of the context. */
export function passRows(shape: Shape, budget: number): number {
  return Math.min(budget, Math.floor(PASS_BYTES / activationBytes(shape)));
}

export function commonPrefix(a: readonly number[], b: readonly number[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A sequence whose last `fresh` tokens go through the model. Each of those has a row in the pass, in their order. */
export interface Segment {
  /** For each of its tokens, the row that has its keys: of the pass, or when sampling of the cache. */
  keyRows: readonly number[];
  fresh: number;
}

interface Inputs {
  input: readonly number[];
}

/** Consecutive items, in passes of about `rows` tokens. What an item shares with the one before it counts once. */
export function dividePasses<T extends Inputs>(items: readonly T[], rows: number, context: number): T[][] {
  const passes: T[][] = [];
  let used = Infinity;
  items.forEach((item, i) => {
    const { length } = item.input;
    const shared = i > 0 ? commonPrefix(items[i - 1].input, item.input) : 0;
    used += length - shared;
    // A long prompt needs room for its replies beside it, or it would be computed again for each.
    if (used > (2 * shared > length ? Math.max(rows, context) : rows)) {
      passes.push([]);
      used = length;
    }
    passes[passes.length - 1].push(item);
  });
  return passes;
}

/** Whole sequences, where each shares its start with the one before. `ids` has the token of each row. */
export function sharePrefixes(inputs: readonly (readonly number[])[]): { segments: Segment[]; ids: number[] } {
  const ids: number[] = [];
  let keyRows: number[] = [];
  const segments = inputs.map((input, i) => {
    const shared = i > 0 ? commonPrefix(inputs[i - 1], input) : 0;
    keyRows = keyRows.slice(0, shared);
    while (keyRows.length < input.length) keyRows.push(ids.push(input[keyRows.length]) - 1);
    return { keyRows, fresh: input.length - shared };
  });
  return { segments, ids };
}

/** The rows whose attention a layer computes, as the attention kernels take them. */
export interface Queries {
  queries: number;
  spansAt: number;
  blocks: number;
  blocksAt: number;
  rangesAt: number;
  /** Of a query and a key that it sees. */
  pairs: number;
}

export interface Packing {
  rows: number;
  /** All that the kernels need to know of the pass, in one upload. kernels/signatures.ts has its layout. */
  tables: Tensor;
  all: Queries;
  wanted: Queries;
  /** In rising order, and each once. The pass has an output for each. */
  wantedRows: number[];
  /** For each row that was asked for, its output. */
  outputs: number[];
}

/** `asked` has the rows after which logits are wanted. Only a pass with no cache can be `differentiable`. */
export function pack(
  arena: Arena,
  segments: readonly Segment[],
  asked: readonly number[],
  differentiable = false,
): Packing {
  let rows = 0;
  let listed = 0;
  for (const { keyRows, fresh } of segments) {
    rows += fresh;
    if (fresh) listed += keyRows.length + LIST_PADDING;
  }
  const tables = new Int32Array(listed + (differentiable ? 16 : 12) * rows);
  /** By row: its list, the row after the last that sees it, and 1 + its output. */
  const [lists, ends, marks] = [0, 1, 2].map(() => new Int32Array(rows));
  let next = 2 * rows;
  let row = 0;
  for (const { keyRows, fresh } of segments) {
    if (!fresh) continue;
    for (let position = keyRows.length - fresh; position < keyRows.length; position++) {
      tables[2 * row] = position;
      tables[2 * row + 1] = keyRows[position];
      lists[row++] = next;
    }
    for (let i = 0; i < keyRows.length; i++) tables[next++] = keyRows[i];
    for (let i = 0; i < LIST_PADDING; i++) tables[next++] = keyRows[0];
    if (differentiable) for (const seen of keyRows) ends[seen] = row;
  }

  const allRows: number[] = [];
  const wantedRows: number[] = [];
  for (const wanted of asked) marks[wanted] = 1;
  for (row = 0; row < rows; row++) {
    allRows.push(row);
    if (marks[row]) marks[row] = wantedRows.push(row);
  }

  function addQueries(own: readonly number[]): Queries {
    const spansAt = next;
    let pairs = 0;
    for (const query of own) {
      const keys = tables[2 * query] + 1;
      pairs += keys;
      tables[next++] = query;
      tables[next++] = lists[query];
      tables[next++] = keys;
    }
    const blocksAt = next;
    for (let first = 0, count; first < own.length; first += count) {
      count = 1;
      while (count < QUERY_BLOCK && first + count < own.length && lists[own[first + count]] === lists[own[first]]) {
        count++;
      }
      tables[next++] = first;
      tables[next++] = count;
    }
    const rangesAt = next;
    if (differentiable) {
      // The rows that see a row are those from itself up to its end, because sequences that share it lie side by side.
      const queriesBefore = new Int32Array(rows + 1);
      for (let i = 0; i < rows; i++) queriesBefore[i + 1] = queriesBefore[i] + Number(own[queriesBefore[i]] === i);
      for (let i = 0; i < rows; i++) {
        tables[next++] = queriesBefore[i];
        tables[next++] = queriesBefore[ends[i]];
      }
    }
    return { queries: own.length, spansAt, blocks: (rangesAt - blocksAt) / 2, blocksAt, rangesAt, pairs };
  }

  const all = addQueries(allRows);
  const wanted = wantedRows.length === rows ? all : addQueries(wantedRows);
  const outputs = asked.map((wanted) => marks[wanted] - 1);
  return { rows, tables: arena.ints(tables.subarray(0, next)), all, wanted, wantedRows, outputs };
}
