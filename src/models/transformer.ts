/** The forward and backward pass of the Llama family, written once against the kernel interface. */
import { renumber } from '../core/arrays.ts';
import { Arena, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { attend } from './attention.ts';
import { canRunNarrow, narrowLogits } from './fused.ts';
import { widthsOf, type Model, type Projection, type Shape } from './model.ts';
import { addRows, embed, gatherRows, headNorm, rmsNorm, type Differentiable } from './operations.ts';
import { activationBytes, passRows, type Packing } from './passes.ts';
import { project } from './projections.ts';

/** Of activations that wait for the backward pass. The layers that do not fit are computed again. */
export const KEPT_BYTES = 384 * 2 ** 20;

/** With fewer, reading the weights would be much of a pass. */
const LEAST_CPU_ROWS = 256;

/** Of a pass in training. The CPU gains nothing from a pass so large that layers must be computed again. */
export function trainingRows(device: Device, shape: Shape): number {
  const rows = passRows(shape, device.tokenBudget);
  const allKept = Math.floor(KEPT_BYTES / (shape.layers * activationBytes(shape)));
  return device.kind === 'cpu' ? Math.min(rows, Math.max(LEAST_CPU_ROWS, allKept)) : rows;
}

interface Pass {
  /** One for each wanted row. */
  hidden: Tensor;
  backward(dHidden: Tensor): void;
}

/** A tensor holds ids that only the device knows. */
export type Ids = readonly number[] | Tensor;

/** The first layer's queries, keys and values depend on the token alone, so they are computed once for each. */
interface Distinct {
  ids: number[];
  embedded: Tensor;
  /** For each row of the pass, its row of `embedded`. */
  indices: number[];
  /** Of `embedded`, once the backward pass has come this far. */
  gradient?: Tensor;
}

/** Undefined where it would save little, or where a GPU would lose more to the extra kernels. */
function distinctOf(arena: Arena, model: Model, all: Ids): Distinct | undefined {
  if ('block' in all || arena.device.runFused) return;
  const indexOf = new Map<number, number>();
  const indices = renumber(all, indexOf);
  if (2 * indexOf.size > all.length) return;
  const ids = [...indexOf.keys()];
  return { ids, indices, embedded: embed(arena, model.embedding, arena.ints(ids)) };
}

const uploaded = (arena: Arena, ids: Ids): Tensor => ('block' in ids ? ids : arena.ints(ids));

interface BlockOptions {
  /** Whether to keep what the backward pass needs. */
  needsGradient?: boolean;
  /** Given when sampling. */
  cache?: Tensor;
  /** Only the first layer uses it. */
  distinct?: Distinct;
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
  const distinct = index === 0 ? options.distinct : undefined;
  const { qkvWidth } = widthsOf(shape);

  const qkv = project(arena, distinct?.embedded ?? x, layer.qkv, {
    norm: { weight: layer.attentionNorm, epsilon },
    mayFuse,
  });
  const normed = headNorm(arena, qkv.out, shape, layer.headNorm);
  const byRow = distinct ? gatherRows(arena, normed.out, arena.ints(distinct.indices), qkvWidth) : normed.out;
  const attention = attend(arena, model, byRow, packing, narrows ? packing.wanted : packing.all, cache);
  const residual = narrows ? gatherRows(arena, x, arena.ints(packing.wantedRows), width) : preserved(x);
  const attentionOut = project(arena, attention.out, layer.attentionOut, { onto: residual, mayFuse });

  const gateUp = project(arena, residual, layer.gateUp, { norm: { weight: layer.mlpNorm, epsilon }, mayFuse });
  const down = project(arena, gateUp.out, layer.down, { isGated: true, onto: preserved(residual), mayFuse });

  return {
    out: down.out,
    backward(dOut) {
      const dResidual = gateUp.backward(down.backward(dOut), dOut);
      const dQkv = attention.backward(attentionOut.backward(dResidual));
      const dx = narrows ? addRows(arena, dResidual, packing.wantedRows, arena.zeros(x.length)) : dResidual;
      if (!distinct) return qkv.backward(normed.backward(dQkv), dx);
      const dNormed = addRows(arena, dQkv, distinct.indices, arena.zeros(normed.out.length));
      qkv.backward(normed.backward(dNormed), distinct.gradient);
      return dx;
    },
  };
}

/** Leaves the layer's output in place of its input. Nothing is kept for a backward pass. */
function advance(arena: Arena, model: Model, index: number, x: Tensor, packing: Packing, options: BlockOptions): void {
  Arena.scoped(arena.device, (scratch) => block(scratch, model, index, x, packing, options));
}

/** The last hidden state at each wanted row. `caches` has a tensor per layer, and is given when sampling. */
export function infer(arena: Arena, model: Model, ids: Ids, packing: Packing, caches?: readonly Tensor[]): Tensor {
  const last = model.shape.layers - 1;
  const x = embed(arena, model.embedding, uploaded(arena, ids));
  const distinct = distinctOf(arena, model, ids);
  for (let index = 0; index < last; index++) {
    advance(arena, model, index, x, packing, { cache: caches?.[index], distinct });
  }
  const { out } = block(arena, model, last, x, packing, { cache: caches?.[last], distinct });
  return rmsNorm(arena, out, model.finalNorm, model.shape.normEpsilon).out;
}

/** As `infer`, through `head`. */
export function nextLogits(
  arena: Arena,
  model: Model,
  ids: Ids,
  packing: Packing,
  caches: readonly Tensor[],
  head: Projection,
): Tensor {
  if (canRunNarrow(arena.device, model)) return narrowLogits(arena, model, uploaded(arena, ids), packing, caches);
  return project(arena, infer(arena, model, ids, packing, caches), head, { mayFuse: true }).out;
}

/** As `infer`, with a backward pass that adds to the gradients of the model's weights. */
export function forward(
  arena: Arena,
  model: Model,
  ids: readonly number[],
  packing: Packing,
  keptBytes = KEPT_BYTES,
): Pass {
  const { layers, normEpsilon } = model.shape;
  const firstKept = layers - Math.max(1, Math.floor(keptBytes / (ids.length * activationBytes(model.shape))));
  let x = embed(arena, model.embedding, arena.ints(ids));
  const distinct = distinctOf(arena, model, ids);
  const keeping = { needsGradient: true, distinct };
  const stages = model.layers.map((_, index) => {
    const input = x;
    const memory = arena.child();
    const kept = index >= firstKept ? block(memory, model, index, input, packing, keeping) : undefined;
    x = kept?.out ?? arena.clone(input);
    if (!kept) advance(arena, model, index, x, packing, { distinct });
    return { input, memory, kept };
  });
  const norm = rmsNorm(arena, x, model.finalNorm, normEpsilon);

  return {
    hidden: norm.out,
    backward(dHidden) {
      if (distinct) distinct.gradient = arena.zeros(distinct.embedded.length);
      const dFirst = stages.reduceRight(
        (dOut, { input, memory, kept }, index) => {
          const dx = (kept ?? block(memory, model, index, input, packing, keeping)).backward(dOut);
          if (dx === dOut) memory.release();
          return dx;
        },
        norm.backward(dHidden, arena.zeros(x.length)),
      );
      const [{ gradient }] = model.embedding.pieces;
      if (!gradient) return;
      addRows(arena, dFirst, ids, gradient);
      if (distinct) addRows(arena, distinct.gradient!, distinct.ids, gradient);
    },
  };
}
