import type { Random } from '../core/random.ts';
import { WeightLayout, type Architecture } from './architecture.ts';
import { VALUE_HEAD } from './flat-layout.ts';
import { widthsOf } from './model.ts';

/** Standard deviations, times 1 / √(inputs). The customary 0.02 is made for widths in the thousands. */
function gainOf(name: string): number {
  if (name.includes('embed_tokens')) return 1;
  if (name.startsWith(VALUE_HEAD)) return 0;
  return /[vo]_proj/.test(name) ? 0.15 : 0.5;
}

const COPY_GAIN = 0.5;

/**
 * Value and output projections start near the identity, so that a head copies what it attends to. With tied embeddings,
 * naming the thing that the task named then needs only the attention to be learned, and not a circuit for every word.
 */
export function initialWeights(architecture: Architecture, random: Random): Float32Array {
  const layout = new WeightLayout(architecture);
  const { width, heads, kvHeads, headSize } = layout.shape;
  const { kvWidth } = widthsOf(layout.shape);
  const sharing = heads / kvHeads;
  const flat = new Float32Array(layout.length);

  for (const { name, shape, offset, length } of layout.named) {
    const weight = flat.subarray(offset, offset + length);
    const spread = gainOf(name) / Math.sqrt(shape[1]);
    for (let i = 0; i < length; i++) weight[i] = shape.length === 1 ? 1 : spread * random.normal();
    if (name.includes('v_proj')) for (let i = 0; i < kvWidth; i++) weight[i * width + i] += COPY_GAIN;
    if (!name.includes('o_proj')) continue;
    for (let column = 0; column < width; column++) {
      const source = Math.floor(column / (sharing * headSize)) * headSize + (column % headSize);
      weight[source * width + column] += COPY_GAIN / sharing;
    }
  }
  return flat;
}
