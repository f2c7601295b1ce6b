/** The forward and backward pass of the Llama family, written once against the kernel interface. */
import { Arena } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { attend } from './attention.ts';
import { canRunNarrow, narrowLogits } from './fused.ts';
import type { Model, Projection } from './model.ts';
import { embed, gatherRows, headNorm, rmsNorm, type Differentiable } from './operations.ts';
import { activationBytes, scatterPlan, type Packing } from './passes.ts';
import { project } from './projections.ts';

/** Of activations that wait for the backward pass. The layers that do not fit are computed again. */
export const KEPT_BYTES = 384 * 2 ** 20;

interface Pass {
  /** One for each wanted row. */
  hidden: Tensor;
  /** `tokens` are the ids that went in. */
  backward(dHidden: Tensor, tokens: readonly number[]): void;
}

interface BlockOptions {
  /** Whether to keep what the backward pass needs. */
  needsGradient?: boolean;
  /** Given when sampling. */
  cache?: Tensor;
}

/** Its backward pass works in place, except where it drops rows. Where no gradient is needed, so does the forward one. */
function block(
  arena: Arena,
  model: Model,
  index: number,
  x: Tensor,
  packing: Packing,
  options: BlockOptions,
): Differentiable {
  const { shape } = model;
  const { needsGradient, cache } = options;
  const preserved = (tensor: Tensor): Tensor => (needsGradient ? arena.clone(tensor) : tensor);
  // A layer that training computes twice must round alike both times.
  const mayFuse = cache !== undefined;
  const { width, normEpsilon: epsilon } = shape;
  const layer = model.layers[index];
  // Past the last layer's keys and values, nothing reads the rows whose logits are not wanted.
  const narrows = index === shape.layers - 1 && packing.wantedRows.length < packing.rows;

  const qkv = project(arena, x, layer.qkv, { norm: { weight: layer.attentionNorm, epsilon }, mayFuse });
  const normed = headNorm(arena, qkv.out, shape, layer.headNorm);
  const attention = attend(arena, model, normed.out, packing, narrows ? packing.wanted : packing.all, cache);
  const residual = narrows ? gatherRows(arena, x, arena.ints(packing.wantedRows), width) : preserved(x);
  const attentionOut = project(arena, attention.out, layer.attentionOut, { onto: residual, mayFuse });

  const gateUp = project(arena, residual, layer.gateUp, { norm: { weight: layer.mlpNorm, epsilon }, mayFuse });
  const down = project(arena, gateUp.out, layer.down, { isGated: true, onto: preserved(residual), mayFuse });

  return {
    out: down.out,
    backward(dOut) {
      const dResidual = gateUp.backward(down.backward(dOut), dOut);
      const dQkv = normed.backward(attention.backward(attentionOut.backward(dResidual)));
      const dx = narrows ? arena.zeros(x.length) : dResidual;
      if (narrows) {
        const plan = scatterPlan(arena, packing.wantedRows);
        arena.device.run('scatterAddRows', { ...plan, source: dResidual, out: dx, width });
      }
      return qkv.backward(dQkv, dx);
    },
  };
}

/** Leaves the layer's output in place of its input. Nothing is kept for a backward pass. */
function advance(arena: Arena, model: Model, index: number, x: Tensor, packing: Packing, cache?: Tensor): void {
  Arena.scoped(arena.device, (scratch) => block(scratch, model, index, x, packing, { cache }));
}

/** The last hidden state at each wanted row. `caches` has a tensor per layer, and is given when sampling. */
export function infer(arena: Arena, model: Model, ids: Tensor, packing: Packing, caches?: readonly Tensor[]): Tensor {
  const last = model.shape.layers - 1;
  const x = embed(arena, model.embedding, ids);
  for (let index = 0; index < last; index++) advance(arena, model, index, x, packing, caches?.[index]);
  const { out } = block(arena, model, last, x, packing, { cache: caches?.[last] });
  return rmsNorm(arena, out, model.finalNorm, model.shape.normEpsilon).out;
}

/** As `infer`, through `head`. */
export function nextLogits(
  arena: Arena,
  model: Model,
  ids: Tensor,
  packing: Packing,
  caches: readonly Tensor[],
  head: Projection,
): Tensor {
  if (canRunNarrow(arena.device, model)) return narrowLogits(arena, model, ids, packing, caches);
  return project(arena, infer(arena, model, ids, packing, caches), head, { mayFuse: true }).out;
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
