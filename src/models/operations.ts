import type { Arena } from '../kernels/device.ts';
import { FORMATS, type Tensor } from '../kernels/signatures.ts';
import type { Projection, Shape, Weight } from './model.ts';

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
  const [out, scale] = [arena.empty(x.length), arena.empty(rows)];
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
