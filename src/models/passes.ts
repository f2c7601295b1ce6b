/** Divides sequences among forward passes. */
import { MAX_TENSOR_BYTES, type Device } from '../kernels/device.ts';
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
  let [rows, places] = [Infinity, 0];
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
