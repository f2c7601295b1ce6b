/** Where a hardware GPU would mostly wait between small kernels, these do several in one. They have no backward pass. */
import type { Arena, Device } from '../kernels/device.ts';
import { FORMATS, MATVEC_LIMITS, NARROW_LIMITS, type Tensor } from '../kernels/signatures.ts';
import { attendRotated } from './attention.ts';
import type { Model, Projection, Weight } from './model.ts';
import type { Packing } from './passes.ts';

/** What happens to a product's input first, and where its result goes. */
export interface Surroundings {
  norm?: { weight: Weight; epsilon: number };
  /** Whether the input is gates and values, for SwiGLU. */
  isGated?: boolean;
  /** The result is added to this, in place. */
  onto?: Tensor;
}

const rowsOf = (x: Tensor, { inputs }: Projection, { isGated }: Surroundings): number =>
  x.length / (isGated ? 2 * inputs : inputs);

const rankOf = ({ inputs, updates }: Projection): number =>
  updates?.length ? updates[0].down.values.length / inputs : 0;

export function canRunMatvec(device: Device, x: Tensor, projection: Projection, surroundings: Surroundings): boolean {
  return (
    device.runFused !== undefined &&
    rowsOf(x, projection, surroundings) <= MATVEC_LIMITS.rows &&
    rankOf(projection) <= MATVEC_LIMITS.rank &&
    projection.inputs % 4 === 0
  );
}

export function matvec(arena: Arena, x: Tensor, projection: Projection, surroundings: Surroundings): Tensor {
  const { inputs, outputs, pieces, bias, updates = [] } = projection;
  const { norm, isGated, onto } = surroundings;
  const rows = rowsOf(x, projection, surroundings);
  const out = onto ?? arena.empty(rows * outputs);
  // An adapter is one flat array, so a projection's updates all lie after the start of its first.
  const adapter = updates[0]?.down.values ?? x;
  const [[first0, count0, down0, up0], [first1, count1, down1, up1], [first2, count2, down2, up2]] = [0, 1, 2].map(
    (i) => {
      if (i >= updates.length) return [0, 0, 0, 0];
      const { first, count, down, up } = updates[i];
      return [first, count, down.values.offset - adapter.offset, up.values.offset - adapter.offset];
    },
  );
  for (const { values: b, first, count, format } of pieces) {
    arena.device.runFused!('matvec', {
      x,
      normWeight: norm?.weight.values ?? x,
      b,
      bias: bias ?? x,
      adapter,
      out,
      rows,
      inputs,
      outputs,
      first,
      count,
      format: FORMATS.indexOf(format),
      isNormed: Number(norm !== undefined),
      isGated: Number(isGated === true),
      hasBias: Number(bias !== undefined),
      accumulate: Number(onto !== undefined),
      epsilon: norm?.epsilon ?? 0,
      rank: rankOf(projection),
      scale: updates[0]?.scale ?? 0,
      ...{ first0, count0, down0, up0, first1, count1, down1, up1, first2, count2, down2, up2 },
    });
  }
  return out;
}

export function canRunNarrow(device: Device, { shape, flatWeights }: Model): boolean {
  const { width, hidden } = NARROW_LIMITS;
  return device.runFused !== undefined && flatWeights !== undefined && shape.width <= width && shape.hidden <= hidden;
}

/** The logits of each wanted row, with one kernel before the first attention, between any two, and after the last. */
export function narrowLogits(
  arena: Arena,
  model: Model,
  ids: Tensor,
  packing: Packing,
  caches: readonly Tensor[],
): Tensor {
  const { shape, layers, angles } = model;
  const { width, hidden, heads, kvHeads, headSize, normEpsilon: epsilon } = shape;
  const weights = model.flatWeights!;
  const placeOf = ({ values }: Weight): number => values.offset - weights.offset;
  const matrixAt = ({ pieces }: Projection): number => placeOf(pieces[0]);
  const x = arena.empty(packing.rows * width);
  let attended = weights;

  /** Finishes the layer before `index`, and begins that one or the head. */
  function runStage(index: number): Tensor {
    const isLast = index === layers.length;
    const ending = layers[Math.max(0, index - 1)];
    const next = isLast ? model.head : layers[index].qkv;
    const rows = isLast ? packing.wantedRows.length : packing.rows;
    const out = arena.empty(rows * next.outputs);
    arena.device.runFused!('narrowStage', {
      weights,
      indices: isLast ? arena.ints(packing.wantedRows) : ids,
      attended,
      angles,
      tables: packing.tables,
      x,
      out,
      cache: caches[Math.min(index, layers.length - 1)],
      ...{ rows, width, hidden, heads, kvHeads, headSize, epsilon },
      isFirst: Number(index === 0),
      isLast: Number(isLast),
      embeddingAt: matrixAt(model.embedding),
      attentionOutAt: matrixAt(ending.attentionOut),
      mlpNormAt: placeOf(ending.mlpNorm),
      gateUpAt: matrixAt(ending.gateUp),
      downAt: matrixAt(ending.down),
      nextNormAt: placeOf(isLast ? model.finalNorm : layers[index].attentionNorm),
      nextAt: matrixAt(next),
      outputs: next.outputs,
    });
    return out;
  }

  for (let index = 0; index < layers.length; index++) {
    const queries = index === layers.length - 1 ? packing.wanted : packing.all;
    attended = attendRotated(arena, shape, runStage(index), packing, queries, caches[index]).out;
  }
  return runStage(layers.length);
}
