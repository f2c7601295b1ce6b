/** The forward and backward pass of the Llama family, written once against the kernel interface. */
import { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { widthsOf, type Model } from './model.ts';
import { embed, gatherRows, headNorm, linear, rmsNorm, swiglu, type Differentiable } from './operations.ts';
import { activationBytes, scatterPlan, queryRangesOf, type Packing, type Queries } from './passes.ts';

/** Of activations that wait for the backward pass. The layers that do not fit are computed again. */
export const KEPT_BYTES = 384 * 2 ** 20;

interface Pass {
  /** A row per wanted position. */
  hidden: Tensor;
  /** `tokens` are the ids that went in. */
  backward(dHidden: Tensor, tokens: readonly number[]): void;
}

interface BlockOptions {
  /** Whether to keep what the backward pass needs. */
  needsGradient?: boolean;
  cache?: Tensor;
}

function attend(
  arena: Arena,
  { shape, angles }: Model,
  qkv: Tensor,
  packing: Packing,
  queries: Queries,
  cache?: Tensor,
): Differentiable {
  const { device } = arena;
  const { heads, kvHeads, headSize } = shape;
  const { queryWidth, kvWidth, qkvWidth: stride } = widthsOf(shape);
  const { positions, cacheRows, expansion } = packing;
  const places = packing.ends.length;
  const rotation = { angles, positions, rows: packing.all.count, stride, heads: heads + kvHeads, headSize };
  const out = arena.empty(queries.count * queryWidth);
  const logSumExp = arena.empty(queries.count * heads);
  const shared = {
    spans: queries.spans,
    pairs: queries.pairs,
    logSumExp,
    queries: queries.count,
    heads,
    kvHeads,
    headSize,
  };
  const byPlace = (scratch: Arena): Tensor => (expansion ? gatherRows(scratch, qkv, expansion.rows, stride) : qkv);

  device.run('rope', { ...rotation, x: qkv, direction: 1 });
  Arena.scoped(device, (scratch) => {
    const placed = byPlace(scratch);
    if (cache && cacheRows) {
      device.run('storeKeys', { qkv: placed, cacheRows, cache, rows: places, stride, width: 2 * kvWidth });
    }
    device.run('attention', {
      ...shared,
      qkv: placed,
      keys: cache ?? placed,
      keyStride: cache ? 2 * kvWidth : stride,
      out,
    });
  });
  return {
    out,
    backward(dOut) {
      const dQkv = arena.zeros(qkv.length);
      Arena.scoped(device, (scratch) => {
        const queryRanges = scratch.ints(queryRangesOf(queries, packing.ends));
        const dPlaced = expansion ? scratch.zeros(places * stride) : dQkv;
        const tensors = { qkv: byPlace(scratch), queryRanges, attended: out, dOut, dQkv: dPlaced };
        device.run('attentionBackward', { ...shared, ...tensors, rows: places });
        if (expansion) device.run('scatterAddRows', { ...expansion.plan, source: dPlaced, out: dQkv, width: stride });
      });
      device.run('rope', { ...rotation, x: dQkv, direction: -1 });
      return dQkv;
    },
  };
}

/** Its backward pass works in place, except in the last layer. Where no gradient is needed, so does the forward one. */
function block(
  arena: Arena,
  model: Model,
  index: number,
  x: Tensor,
  packing: Packing,
  options: BlockOptions,
): Differentiable {
  const { shape } = model;
  const preserved = (tensor: Tensor): Tensor => (options.needsGradient ? arena.clone(tensor) : tensor);
  const { width, normEpsilon } = shape;
  const layer = model.layers[index];
  // Past the last layer's keys and values, nothing reads the rows whose logits are not wanted.
  const narrows = index === shape.layers - 1;

  const attentionNorm = rmsNorm(arena, x, layer.attentionNorm, normEpsilon);
  const qkv = linear(arena, attentionNorm.out, layer.qkv);
  const normed = headNorm(arena, qkv.out, shape, layer.headNorm);
  const attention = attend(arena, model, normed.out, packing, narrows ? packing.wanted : packing.all, options.cache);
  const residual = narrows ? gatherRows(arena, x, arena.ints(packing.wantedRows), width) : preserved(x);
  const attentionOut = linear(arena, attention.out, layer.attentionOut, residual);

  const mlpNorm = rmsNorm(arena, attentionOut.out, layer.mlpNorm, normEpsilon);
  const gateUp = linear(arena, mlpNorm.out, layer.gateUp);
  const gated = swiglu(arena, gateUp.out, shape.hidden);
  const down = linear(arena, gated.out, layer.down, preserved(attentionOut.out));

  return {
    out: down.out,
    backward(dOut) {
      const dResidual = mlpNorm.backward(gateUp.backward(gated.backward(down.backward(dOut))), dOut);
      const dQkv = normed.backward(attention.backward(attentionOut.backward(dResidual)));
      const dx = narrows ? arena.zeros(x.length) : dResidual;
      if (narrows) {
        const plan = scatterPlan(arena, packing.wantedRows);
        arena.device.run('scatterAddRows', { ...plan, source: dResidual, out: dx, width });
      }
      return attentionNorm.backward(qkv.backward(dQkv), dx);
    },
  };
}

/** Leaves the layer's output in place of its input. Nothing is kept for a backward pass. */
function advance(arena: Arena, model: Model, index: number, x: Tensor, packing: Packing, cache?: Tensor): void {
  Arena.scoped(arena.device, (scratch) => block(scratch, model, index, x, packing, { cache }));
}

/** The last hidden state at each wanted position. `caches` has a tensor per layer, and is given when sampling. */
export function infer(arena: Arena, model: Model, ids: Tensor, packing: Packing, caches?: readonly Tensor[]): Tensor {
  const last = model.shape.layers - 1;
  const x = embed(arena, model.embedding, ids);
  for (let index = 0; index < last; index++) advance(arena, model, index, x, packing, caches?.[index]);
  const { out } = block(arena, model, last, x, packing, { cache: caches?.[last] });
  return rmsNorm(arena, out, model.finalNorm, model.shape.normEpsilon).out;
}

/** As `infer`, with a backward pass that adds to the gradients of the model's weights. */
export function forward(arena: Arena, model: Model, ids: Tensor, packing: Packing, keptBytes = KEPT_BYTES): Pass {
  const { layers, width, normEpsilon } = model.shape;
  const firstKept = layers - Math.max(1, Math.floor(keptBytes / (ids.length * activationBytes(model.shape))));
  let x = embed(arena, model.embedding, ids);
  const stages = model.layers.map((_, index) => {
    const input = x;
    const memory = arena.child();
    const kept = index >= firstKept ? block(memory, model, index, input, packing, { needsGradient: true }) : undefined;
    x = kept?.out ?? arena.clone(input);
    if (!kept) advance(arena, model, index, x, packing);
    return { input, memory, kept };
  });
  const norm = rmsNorm(arena, x, model.finalNorm, normEpsilon);

  return {
    hidden: norm.out,
    backward(dHidden, tokens) {
      const dFirst = stages.reduceRight(
        (dOut, { input, memory, kept }, index) => {
          const dx = (kept ?? block(memory, model, index, input, packing, { needsGradient: true })).backward(dOut);
          if (dx === dOut) memory.release();
          return dx;
        },
        norm.backward(dHidden, arena.zeros(x.length)),
      );
      const [{ gradient }] = model.embedding.pieces;
      if (!gradient) return;
      arena.device.run('scatterAddRows', { ...scatterPlan(arena, tokens), source: dFirst, out: gradient, width });
    },
  };
}
