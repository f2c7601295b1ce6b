import type { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { NORM_EPSILON } from './architecture.ts';

/** A result, and the function that turns its gradient into its input's while adding to the weight's. */
export interface Differentiable<WeightGradient = Tensor> {
  out: Tensor;
  backward(dOut: Tensor, dWeight: WeightGradient): Tensor;
}

/** x · weightᵀ, where a row of x has `inputs` numbers. `residual` is added to it. */
export function linear(arena: Arena, x: Tensor, weight: Tensor, inputs: number, residual?: Tensor): Differentiable {
  const { device } = arena;
  const rows = x.length / inputs;
  const outputs = weight.length / inputs;
  const out = residual ? arena.clone(residual) : arena.empty(rows * outputs);
  device.run('matmul', {
    a: x,
    b: weight,
    out,
    m: rows,
    n: outputs,
    k: inputs,
    aStrideM: inputs,
    aStrideK: 1,
    bStrideK: 1,
    bStrideN: inputs,
    accumulate: residual ? 1 : 0,
  });
  return {
    out,
    backward(dOut, dWeight) {
      const dx = arena.empty(x.length);
      const shared = { a: dOut, n: inputs, bStrideK: inputs, bStrideN: 1 };
      device.run('matmul', {
        ...shared,
        b: weight,
        out: dx,
        m: rows,
        k: outputs,
        aStrideM: outputs,
        aStrideK: 1,
        accumulate: 0,
      });
      device.run('matmul', {
        ...shared,
        b: x,
        out: dWeight,
        m: outputs,
        k: rows,
        aStrideM: 1,
        aStrideK: outputs,
        accumulate: 1,
      });
      return dx;
    },
  };
}

/** Its backward pass adds to `dx`, the gradient that has already come down the residual stream, and returns that. */
export function rmsNorm(
  arena: Arena,
  x: Tensor,
  weight: Tensor,
): { out: Tensor; backward(dOut: Tensor, dWeight: Tensor, dx: Tensor): Tensor } {
  const { device } = arena;
  const width = weight.length;
  const rows = x.length / width;
  const [out, scale] = [arena.empty(x.length), arena.empty(rows)];
  device.run('rmsNorm', { x, weight, out, scale, rows, width, epsilon: NORM_EPSILON });
  return {
    out,
    backward(dOut, dWeight, dx) {
      device.run('rmsNormWeightGradient', { x, scale, dOut, dWeight, rows, width });
      device.run('rmsNormBackward', { x, weight, scale, dOut, dx, rows, width });
      return dx;
    },
  };
}

export function swiglu(arena: Arena, gateUp: Tensor, width: number): Differentiable<void> {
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
