/** Causal attention with rotary positions, and its backward pass. */
import type { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { widthsOf, type Model, type Shape } from './model.ts';
import type { Differentiable } from './operations.ts';
import type { Packing, Queries } from './passes.ts';

/** For queries and keys that have been rotated. Keys and values come from the cache if there is one. */
export function attendRotated(
  arena: Arena,
  shape: Shape,
  qkv: Tensor,
  { tables }: Packing,
  { queries, spansAt, blocks, blocksAt, pairs }: Queries,
  cache?: Tensor,
): Record<'out' | 'logSumExp', Tensor> {
  const { heads, kvHeads, headSize } = shape;
  const { queryWidth, kvWidth, qkvWidth } = widthsOf(shape);
  const out = arena.empty(queries * queryWidth);
  const logSumExp = arena.empty(queries * heads);
  const keys = cache ?? qkv;
  const keyStride = cache ? 2 * kvWidth : qkvWidth;
  arena.device.run('attention', {
    qkv,
    keys,
    tables,
    out,
    logSumExp,
    keyStride,
    spansAt,
    queries,
    blocksAt,
    blocks,
    heads,
    kvHeads,
    headSize,
    pairs,
  });
  return { out, logSumExp };
}

/** Rotates qkv in place. */
export function attend(
  arena: Arena,
  { shape, angles }: Model,
  qkv: Tensor,
  packing: Packing,
  queries: Queries,
  cache?: Tensor,
): Differentiable {
  const { device } = arena;
  const { heads, kvHeads, headSize } = shape;
  const { rows, tables } = packing;
  if (cache) device.run('ropeAndCache', { angles, tables, qkv, cache, rows, heads, kvHeads, headSize });
  else device.run('rope', { angles, tables, qkv, rows, heads, kvHeads, headSize, direction: 1 });
  const { out, logSumExp } = attendRotated(arena, shape, qkv, packing, queries, cache);
  return {
    out,
    backward(dOut) {
      const dQkv = arena.zeros(qkv.length);
      device.run('attentionBackward', {
        qkv,
        tables,
        attended: out,
        logSumExp,
        dOut,
        dQkv,
        rows,
        heads,
        kvHeads,
        headSize,
        ...queries,
      });
      device.run('rope', { angles, tables, qkv: dQkv, rows, heads, kvHeads, headSize, direction: -1 });
      return dQkv;
    },
  };
}
