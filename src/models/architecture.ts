/** The tiny model, all of whose weights learn: its settings and its layout. */
import { z } from 'zod';
import { flag, integer } from '../core/settings.ts';
import { MAX_TENSOR_BYTES } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import {
  dense,
  FlatLayout,
  weightAt,
  widthsOf,
  type Extent,
  type Model,
  type Network,
  type ProjectionName,
  type Shape,
  type Weight,
} from './model.ts';

export const NORM_EPSILON = 1e-5;
export const ROPE_THETA = 10000;
export const MAX_TINY_CONTEXT = 4096;

/** The upper limits keep the flat weights within one 128 MiB binding. */
export const modelSettings = z
  .strictObject({
    width: integer([2, 384], 64, 'Width', 'Size of the residual stream.'),
    layers: integer([1, 12], 2, 'Layers', 'Transformer blocks.'),
    heads: integer([1, 16], 4, 'Heads', 'Query heads. Width ÷ heads must be even.'),
    kvHeads: integer([1, 16], 4, 'Key-value heads', 'Must divide the heads.'),
    hidden: integer([1, 1536], 176, 'Hidden size', 'Size of the SwiGLU layer.'),
    context: integer([16, MAX_TINY_CONTEXT], 512, 'Context', 'Tokens in view. Past it, the oldest steps are cut.'),
    inhibition: flag(
      false,
      'Inhibition',
      'The last layer starts out lowering what it attends to, which helps a search. Use it with three layers or more.',
    ),
  })
  .refine(({ width, heads }) => width % (2 * heads) === 0, {
    path: ['heads'],
    error: 'width ÷ heads must be an even whole number. Change one of them',
  })
  .refine(({ heads, kvHeads }) => heads % kvHeads === 0, {
    path: ['kvHeads'],
    error: 'kvHeads must divide heads. Set it to heads, or to a divisor',
  });

/** A Llama with tied embeddings, and perhaps a value head on its last hidden state. */
export type Architecture = Omit<z.infer<typeof modelSettings>, 'inhibition'> & {
  vocabulary: number;
  inhibition?: boolean;
  valueHead?: boolean;
};

export function shapeOf(architecture: Architecture): Shape {
  return { ...architecture, headSize: architecture.width / architecture.heads, normEpsilon: NORM_EPSILON };
}

/** Matrices come first, because only they decay. */
export class WeightLayout extends FlatLayout {
  readonly #embedding: Extent;
  readonly #layers: Record<ProjectionName | 'attentionNorm' | 'mlpNorm', Extent>[];
  readonly #finalNorm: Extent;
  readonly #valueHead?: Extent;
  readonly shape: Shape;

  constructor(architecture: Architecture) {
    super();
    this.shape = shapeOf(architecture);
    const { vocabulary, width, hidden, layers } = architecture;
    const { kvWidth } = widthsOf(this.shape);
    this.#embedding = this.add('model.', { embed_tokens: [vocabulary, width] });
    const matrices = Array.from({ length: layers }, (_, i) => {
      const attention = `model.layers.${i}.self_attn.`;
      const mlp = `model.layers.${i}.mlp.`;
      return {
        qkv: this.add(attention, { q_proj: [width, width], k_proj: [kvWidth, width], v_proj: [kvWidth, width] }),
        attentionOut: this.add(attention, { o_proj: [width, width] }),
        gateUp: this.add(mlp, { gate_proj: [hidden, width], up_proj: [hidden, width] }),
        down: this.add(mlp, { down_proj: [width, hidden] }),
      };
    });
    this.decayed = this.length;
    this.#layers = matrices.map((layer, i) => ({
      ...layer,
      attentionNorm: this.add(`model.layers.${i}.`, { input_layernorm: [width] }),
      mlpNorm: this.add(`model.layers.${i}.`, { post_attention_layernorm: [width] }),
    }));
    this.#finalNorm = this.add('model.', { norm: [width] });
    this.#valueHead = this.addValueHead(width, architecture.valueHead);
  }

  bind(weights: Tensor, gradient?: Tensor): Omit<Model, 'angles'> {
    const { shape } = this;
    const weight = (extent: Extent): Weight => weightAt(extent, weights, gradient);
    const embedding = dense(weight(this.#embedding), shape.width);
    return {
      shape,
      embedding,
      layers: this.#layers.map((layer) => ({
        attentionNorm: weight(layer.attentionNorm),
        qkv: dense(weight(layer.qkv), shape.width),
        attentionOut: dense(weight(layer.attentionOut), shape.width),
        mlpNorm: weight(layer.mlpNorm),
        gateUp: dense(weight(layer.gateUp), shape.width),
        down: dense(weight(layer.down), shape.hidden),
      })),
      finalNorm: weight(this.#finalNorm),
      head: embedding,
      flatWeights: weights,
      valueHead: this.#valueHead && dense(weight(this.#valueHead), shape.width),
    };
  }
}

export function tinyNetwork(architecture: Architecture): Network {
  const layout = new WeightLayout(architecture);
  return {
    shape: layout.shape,
    layout,
    cacheBytes: MAX_TENSOR_BYTES,
    bind: (weights, gradient) => layout.bind(weights, gradient),
    rope: { theta: ROPE_THETA },
  };
}
