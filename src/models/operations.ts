/** The transformer's operations, each with its backward pass. */
import { flattenLists, groupBy, range } from '../core/arrays.ts';
import type { Arena, Device } from '../kernels/device.ts';
import { FORMATS, type Arguments, type Tensor } from '../kernels/signatures.ts';
import type { LowRank, Piece, Projection, Shape, Weight } from './model.ts';

/** A result, and the function that turns its gradient into its input's while adding to its weights'. */
export interface Differentiable {
  out: Tensor;
  backward(dOut: Tensor): Tensor;
}

export function embed(arena: Arena, { pieces, inputs: width }: Projection, ids: Tensor): Tensor {
  const out = arena.empty(ids.length * width);
  for (const { values: table, first, count, format } of pieces) {
    arena.device.run('embed', {
      table,
      ids,
      out,
      rows: ids.length,
      width,
      first,
      count,
      format: FORMATS.indexOf(format),
    });
  }
  return out;
}

/** Its backward pass adds to `dx`, the gradient that has already come down the residual stream, and returns that. */
export function rmsNorm(
  arena: Arena,
  x: Tensor,
  { values: weight, gradient }: Weight,
  epsilon: number,
): { out: Tensor; backward(dOut: Tensor, dx: Tensor): Tensor } {
  const { device } = arena;
  const width = weight.length;
  const rows = x.length / width;
  const out = arena.empty(x.length);
  const scale = arena.empty(rows);
  device.run('rmsNorm', { x, weight, out, scale, rows, width, epsilon });
  return {
    out,
    backward(dOut, dx) {
      if (gradient) device.run('rmsNormWeightGradient', { x, scale, dOut, dWeight: gradient, rows, width });
      device.run('rmsNormBackward', { x, weight, scale, dOut, dx, rows, width });
      return dx;
    },
  };
}

/** Qwen3's norm of each query and key head. Without a weight it does nothing. */
export function headNorm(arena: Arena, qkv: Tensor, shape: Shape, weight?: Tensor): Differentiable {
  if (!weight) return { out: qkv, backward: (dOut) => dOut };
  const { heads, kvHeads, headSize, normEpsilon: epsilon } = shape;
  const rows = qkv.length / ((heads + 2 * kvHeads) * headSize);
  const shared = { qkv, weight, rows, heads, kvHeads, headSize, epsilon };
  const out = arena.empty(qkv.length);
  arena.device.run('headNorm', { ...shared, out });
  return {
    out,
    backward(gradient) {
      arena.device.run('headNormBackward', { ...shared, gradient });
      return gradient;
    },
  };
}

export function swiglu(arena: Arena, gateUp: Tensor, width: number): Differentiable {
  const rows = gateUp.length / (2 * width);
  const out = arena.empty(rows * width);
  arena.device.run('swiglu', { gateUp, out, rows, width });
  return {
    out,
    backward(dOut) {
      const dGateUp = arena.empty(gateUp.length);
      arena.device.run('swigluBackward', { gateUp, dOut, dGateUp, rows, width });
      return dGateUp;
    },
  };
}

export function gatherRows(arena: Arena, source: Tensor, indices: Tensor, width: number): Tensor {
  const out = arena.empty(indices.length * width);
  arena.device.run('gatherRows', { source, indices, out, rows: indices.length, width });
  return out;
}

/** The inverse of gathering: out[indices[i]] += source[i], by rows. Returns `out`. */
export function addRows(arena: Arena, source: Tensor, indices: readonly number[], out: Tensor): Tensor {
  const lists = groupBy(range(indices.length), (i) => indices[i]);
  const { starts, items } = flattenLists([...lists.values()]);
  const plan = { targets: arena.ints([...lists.keys()]), starts: arena.ints(starts), items: arena.ints(items) };
  arena.device.run('scatterAddRows', { source, out, rows: lists.size, width: source.length / indices.length, ...plan });
  return out;
}

/** Rows of `width` numbers. A product reads or writes only the columns that its piece covers. */
interface Wide {
  tensor: Tensor;
  width: number;
}

type Product = Omit<Arguments<'matmul'>, 'aOffset' | 'outOffset' | 'outStride' | 'format' | 'scale'>;

export function multiply(device: Device, product: Product & Partial<Arguments<'matmul'>>): void {
  // Spelled out, because spreading is slow, and this is the call that is made most.
  const { a, b, out, m, n, k, aStrideM, aStrideK, bStrideK, bStrideN, accumulate } = product;
  const { aOffset = 0, outOffset = 0, outStride = n, format = 0, scale = 1 } = product;
  device.run('matmul', {
    a,
    b,
    out,
    m,
    n,
    k,
    aStrideM,
    aStrideK,
    bStrideK,
    bStrideN,
    accumulate,
    aOffset,
    outOffset,
    outStride,
    format,
    scale,
  });
}

/** out[:, piece] = scale · x · pieceᵀ */
function apply(device: Device, x: Wide, piece: Piece, out: Wide, accumulate: boolean, scale = 1): void {
  multiply(device, {
    a: x.tensor,
    b: piece.values,
    out: out.tensor,
    m: x.tensor.length / x.width,
    n: piece.count,
    k: x.width,
    aStrideM: x.width,
    aStrideK: 1,
    bStrideK: 1,
    bStrideN: x.width,
    outOffset: piece.first,
    outStride: out.width,
    format: FORMATS.indexOf(piece.format),
    accumulate: Number(accumulate),
    scale,
  });
}

/** The backward pass of `apply`: into dx, and into the piece's gradient if it has one. */
function applyBackward(
  device: Device,
  x: Wide,
  piece: Piece,
  dOut: Wide,
  dx: Tensor,
  accumulate: boolean,
  scale = 1,
): void {
  const rows = x.tensor.length / x.width;
  const a = dOut.tensor;
  const aOffset = piece.first;
  const n = x.width;
  multiply(device, {
    a,
    aOffset,
    aStrideM: dOut.width,
    aStrideK: 1,
    b: piece.values,
    bStrideK: n,
    bStrideN: 1,
    format: FORMATS.indexOf(piece.format),
    out: dx,
    m: rows,
    n,
    k: piece.count,
    accumulate: Number(accumulate),
    scale,
  });
  if (!piece.gradient) return;
  multiply(device, {
    a,
    aOffset,
    aStrideM: 1,
    aStrideK: dOut.width,
    b: x.tensor,
    bStrideK: n,
    bStrideN: 1,
    out: piece.gradient,
    m: piece.count,
    n,
    k: rows,
    accumulate: 1,
    scale,
  });
}

/** Adds the update's part to `out`, and returns the function that adds its part to dx. */
function applyLowRank(arena: Arena, x: Wide, update: LowRank, out: Wide): (dOut: Wide, dx: Tensor) => void {
  const { device } = arena;
  const rank = update.down.values.length / x.width;
  const down: Piece = { ...update.down, format: 'F32', first: 0, count: rank };
  const up: Piece = { ...update.up, format: 'F32', first: update.first, count: update.count };
  const narrow = { tensor: arena.empty((x.tensor.length / x.width) * rank), width: rank };
  apply(device, x, down, narrow, false);
  apply(device, narrow, up, out, true, update.scale);
  return (dOut, dx) => {
    const dNarrow = { tensor: arena.empty(narrow.tensor.length), width: rank };
    applyBackward(device, narrow, up, dOut, dNarrow.tensor, false, update.scale);
    applyBackward(device, x, down, dNarrow, dx, true);
  };
}

/** The result is added to `onto`, in place. */
export function linear(arena: Arena, input: Tensor, projection: Projection, onto?: Tensor): Differentiable {
  const { device } = arena;
  const { inputs, outputs, pieces, bias, updates = [] } = projection;
  const rows = input.length / inputs;
  const x = { tensor: input, width: inputs };
  const out = { tensor: onto ?? arena.empty(rows * outputs), width: outputs };
  for (const piece of pieces) apply(device, x, piece, out, onto !== undefined);
  if (bias) device.run('addBias', { bias, out: out.tensor, rows, width: outputs });
  const updatesBackward = updates.map((update) => applyLowRank(arena, x, update, out));
  return {
    out: out.tensor,
    backward(tensor) {
      const dOut = { tensor, width: outputs };
      const dx = arena.empty(input.length);
      pieces.forEach((piece, i) => applyBackward(device, x, piece, dOut, dx, i > 0));
      for (const backward of updatesBackward) backward(dOut, dx);
      return dx;
    },
  };
}
