/**
 * Divides a kernel's outputs among threads. Every number is still summed by one thread in one order, so the results do
 * not depend on how many there are.
 */
import { FORMATS, LOSS_INPUTS, LOSS_OUTPUTS, type Arguments, type KernelName } from '../signatures.ts';

/** With byte addresses for tensors. */
export type Call<K extends KernelName> = Record<keyof Arguments<K>, number>;

export interface Split<K extends KernelName> {
  /** Roughly, in multiplications. */
  work(call: Call<K>, ints: Int32Array): number;
  /** The arguments that differ for the part between these two shares of the whole. Undefined if it is empty. */
  part(call: Call<K>, from: number, to: number, ints: Int32Array): Partial<Call<K>> | undefined;
}

const edge = (count: number, share: number, multiple = 1): number =>
  share === 1 ? count : Math.min(count, multiple * Math.round((count * share) / multiple));

/** `strides` has the elements that a row takes in each tensor that goes by rows. */
function byRows<K extends KernelName>(
  counted: keyof Call<K>,
  rowWork: (call: Call<K>) => number,
  strides: (call: Call<K>) => Partial<Call<K>>,
): Split<K> {
  return {
    work: (call) => call[counted] * rowWork(call),
    part(call, from, to) {
      const first = edge(call[counted], from, 4);
      const end = edge(call[counted], to, 4);
      if (first === end) return;
      const changes = strides(call);
      for (const name in changes) changes[name] = call[name] + 4 * first * changes[name]!;
      return { ...changes, [counted]: end - first };
    },
  };
}

const matmul: Split<'matmul'> = {
  work: ({ m, n, k }) => m * n * k,
  // By rows, a thread finds its activations in its own cache. A large matrix of weights is better read once.
  part({ b, m, n, k, aStrideM, bStrideN, aOffset, outOffset, outStride, format }, from, to) {
    if (m >= 32 && (n < 64 || n * k <= 2 ** 17)) {
      const first = edge(m, from, 4);
      const end = edge(m, to, 4);
      return first < end
        ? { m: end - first, aOffset: aOffset + first * aStrideM, outOffset: outOffset + first * outStride }
        : undefined;
    }
    const first = edge(n, from, 16);
    const end = edge(n, to, 16);
    const bytes = FORMATS[format] === 'F32' ? 4 : 2;
    return first < end ? { n: end - first, b: b + bytes * first * bStrideN, outOffset: outOffset + first } : undefined;
  },
};

type Attending = Record<'spans' | 'queries' | 'heads' | 'headSize', number>;

function keysSeen({ spans, queries }: Attending, ints: Int32Array): number {
  let total = 0;
  for (let query = 0; query < queries; query++) total += ints[spans / 4 + 3 * query + 2];
  return total;
}

/** The query at which this share of the work is done. With `whole`, the nearest at which a sequence begins. */
function queryAt(call: Attending, share: number, ints: Int32Array, whole: boolean): number {
  if (share === 0 || share === 1) return share * call.queries;
  const spans = call.spans / 4;
  const wanted = share * keysSeen(call, ints);
  let best = 0;
  let bestGap = Infinity;
  let done = 0;
  for (let query = 0; query < call.queries; done += ints[spans + 3 * query++ + 2]) {
    const isEdge = !whole || query === 0 || ints[spans + 3 * query + 1] !== ints[spans + 3 * query - 2];
    if (isEdge && Math.abs(done - wanted) < bestGap) {
      best = query;
      bestGap = Math.abs(done - wanted);
    }
  }
  return best;
}

/** The backward pass adds to a sequence's keys, so one thread must have all of its queries. */
function byQueries<K extends 'attention' | 'attentionBackward'>(perHead: (keyof Call<K>)[], whole: boolean): Split<K> {
  return {
    work: (call, ints) =>
      6 * keysSeen(call as Attending, ints) * (call as Attending).heads * (call as Attending).headSize,
    part(call, from, to, ints) {
      const { spans, heads, headSize, logSumExp } = call as Call<'attention'>;
      const [first, end] = [from, to].map((share) => queryAt(call as Attending, share, ints, whole));
      if (first === end) return;
      const moved = perHead.map((name) => [name, call[name] + 4 * first * heads * headSize]);
      return {
        ...Object.fromEntries(moved),
        queries: end - first,
        spans: spans + 12 * first,
        logSumExp: logSumExp + 4 * first * heads,
      };
    },
  };
}

/** Kernels that are not here add many rows into one, or are too quick to divide. */
export const SPLITS: { [K in KernelName]?: Split<K> } = {
  matmul,
  attention: byQueries(['out'], false),
  attentionBackward: byQueries(['attended', 'dOut'], true),
  fill: byRows(
    'count',
    () => 1,
    () => ({ out: 1 }),
  ),
  copy: byRows(
    'count',
    () => 3,
    () => ({ source: 1, out: 1 }),
  ),
  rmsNorm: byRows(
    'rows',
    ({ width }) => 8 * width,
    ({ width }) => ({ x: width, out: width, scale: 1 }),
  ),
  rmsNormBackward: byRows(
    'rows',
    ({ width }) => 12 * width,
    ({ width }) => ({ x: width, dOut: width, dx: width, scale: 1 }),
  ),
  swiglu: byRows(
    'rows',
    ({ width }) => 25 * width,
    ({ width }) => ({ gateUp: 2 * width, out: width }),
  ),
  swigluBackward: byRows(
    'rows',
    ({ width }) => 35 * width,
    ({ width }) => ({ gateUp: 2 * width, dOut: width, dGateUp: 2 * width }),
  ),
  rope: byRows(
    'rows',
    ({ stride }) => 4 * stride,
    ({ stride }) => ({ positions: 1, x: stride }),
  ),
  tokenLoss: byRows(
    'rows',
    ({ vocabulary }) => 20 * vocabulary,
    ({ vocabulary }) => ({
      logits: vocabulary,
      dLogits: vocabulary,
      tokens: 1,
      starts: 1,
      inputs: LOSS_INPUTS.length,
      outputs: LOSS_OUTPUTS.length,
    }),
  ),
  sampleToken: byRows(
    'rows',
    ({ vocabulary }) => 10 * vocabulary,
    ({ vocabulary }) => ({ logits: vocabulary, nodes: 1, tokens: 1, draws: 1 }),
  ),
};
