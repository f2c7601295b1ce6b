/** A layer's products, each with what comes before it. */
import type { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { canRunMatvec, matvec, type Surroundings } from './fused.ts';
import type { Projection } from './model.ts';
import { linear, rmsNorm, swiglu } from './operations.ts';

interface Projected {
  out: Tensor;
  /** After a norm it adds to `dx`, the gradient that has already come down the residual stream, and returns that. */
  backward(dOut: Tensor, dx?: Tensor): Tensor;
}

function noBackward(): never {
  throw new Error('This product was made without a gradient.');
}

/** With `mayFuse`, there may be no backward pass. */
export function project(
  arena: Arena,
  x: Tensor,
  projection: Projection,
  options: Surroundings & { mayFuse: boolean },
): Projected {
  const { norm, isGated, onto, mayFuse } = options;
  if (mayFuse && canRunMatvec(arena.device, x, projection, options)) {
    return { out: matvec(arena, x, projection, options), backward: noBackward };
  }
  const input = norm
    ? rmsNorm(arena, x, norm.weight, norm.epsilon)
    : isGated
      ? swiglu(arena, x, projection.inputs)
      : undefined;
  const product = linear(arena, input?.out ?? x, projection, onto);
  return {
    out: product.out,
    backward: (dOut, dx) => (input ? input.backward(product.backward(dOut), dx!) : product.backward(dOut)),
  };
}
