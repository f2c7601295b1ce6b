/** Where a tiny model's weights start. */
import type { Random } from '../core/random.ts';
import { WeightLayout, type Architecture } from './architecture.ts';
import { VALUE_HEAD, widthsOf } from './model.ts';
import { END } from './tokenizer.ts';

/** Standard deviations, times 1 / √(inputs). The customary 0.02 is made for widths in the thousands. */
function gainOf(name: string): number {
  if (name.includes('embed_tokens')) return 1;
  if (name.startsWith(VALUE_HEAD)) return 0;
  return /[vo]_proj/.test(name) ? 0.15 : 0.5;
}

const COPY_GAIN = 0.5;
const INHIBITION_GAIN = -0.35;

/**
 * Value and output projections start near the identity, so that a head copies what it attends to. With tied embeddings,
 * naming the thing that the task named then needs only the attention to be learned, and not a circuit for every word.
 * Such heads all learn to look at the task. With `inhibition`, those of the last layer subtract, and are left for the past.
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
    const inhibits = architecture.inhibition && name.includes(`layers.${architecture.layers - 1}.`);
    for (let column = 0; column < width; column++) {
      const source = Math.floor(column / (sharing * headSize)) * headSize + (column % headSize);
      weight[source * width + column] += (inhibits ? INHIBITION_GAIN : COPY_GAIN) / sharing;
    }
  }
  return flat;
}

/** How to find a token's stem, and the share of its variance that it has in common with that. Ġ is a piece's space. */
const STEMS = [
  { affix: /^Ġ[a-z]+(?=Ġ[a-z]+Ġ\d+$)/, share: 0.9 },
  { affix: /(?<=[a-z])Ġ?\d+$/, share: 0.5 },
];

/** "cabinet3" starts near "cabinet", and "take egg 2" near "egg 2", so that a head which copies one favours the other. */
export function shareStems(weights: Float32Array, { width }: Architecture, words: readonly string[]): void {
  const ids = new Map(words.map((word, id) => [word, id]));
  words.forEach((word, id) => {
    const rule = STEMS.find(({ affix }) => affix.test(word));
    const stem = rule && ids.get(word.replace(rule.affix, ''));
    if (stem === undefined) return;
    for (let i = 0; i < width; i++) {
      const [shared, own] = [stem, id].map((token) => weights[token * width + i]);
      weights[id * width + i] = Math.sqrt(rule!.share) * shared + Math.sqrt(1 - rule!.share) * own;
    }
  });
}

/** The first channel is the same for all tokens, and attention adds it to the second, where a token's prior lies. */
const PRIOR = { constant: 0.6, gain: 2, unlikely: -1.5, end: 0.4 };

/**
 * For a model that must find its first reward by writing. Random weights would repeat one token, or write stray bytes
 * up to the reply limit. These write a few of the `likely` tokens, and stop.
 */
export function favourShortReplies(
  weights: Float32Array,
  architecture: Architecture,
  likely: ReadonlySet<number>,
): void {
  const { width, vocabulary } = architecture;
  const matrices = new WeightLayout(architecture).namedTensors(weights);
  // The embedding comes first.
  for (let token = 0; token < vocabulary; token++) {
    weights[token * width] = PRIOR.constant;
    weights[token * width + 1] = token === END ? PRIOR.end : likely.has(token) ? 0 : PRIOR.unlikely;
  }
  matrices.get('model.layers.0.self_attn.o_proj.weight')!.values[width] = PRIOR.gain;
}
