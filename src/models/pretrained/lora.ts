/** LoRA (arXiv 2106.09685): W + (α / r) · B · A, with W frozen and B starting at zero. */
import { z } from 'zod';
import { range } from '../../core/arrays.ts';
import type { Random } from '../../core/random.ts';
import type { Tensor } from '../../kernels/signatures.ts';
import {
  dense,
  FlatLayout,
  weightAt,
  type Extent,
  type Layer,
  type Network,
  type ProjectionName,
  type Shape,
} from '../model.ts';
import type { BaseConfig } from './base-config.ts';
import type { Pretrained } from './pretrained.ts';
import { MODULES, modulesOf, parametersOf, type Module } from './tensor-names.ts';

export const MAX_RANK = 256;
/** PEFT's, before the module's path. */
const ADAPTER_PREFIX = 'base_model.model.';
const MIN_CACHE_BYTES = 640 * 2 ** 20;

const count = z.int().positive();

/** All that is needed to read an adapter's numbers without its base model. */
export const adapterShapeSchema = z.object({
  rank: count.max(MAX_RANK),
  alpha: z.number(),
  targets: z.array(z.enum(MODULES)),
  base: z.object({
    width: count,
    layers: count.max(256),
    heads: count,
    kvHeads: count,
    headSize: count,
    hidden: count,
  }),
  /** The chat template that it was trained under, where that came with it. It takes the place of the base model's. */
  template: z.string().optional(),
});
export type AdapterShape = z.infer<typeof adapterShapeSchema>;

export interface Adapter {
  shape: AdapterShape;
  /** In the order of `AdapterLayout`. A value head may follow. */
  weights: Float32Array;
}

export function adapterShape(settings: Omit<AdapterShape, 'base'>, shape: Shape): AdapterShape {
  const { rank, alpha, targets, template } = settings;
  const { width, layers, heads, kvHeads, headSize, hidden } = shape;
  const ordered = MODULES.filter((name) => targets.includes(name));
  return {
    rank,
    alpha,
    targets: ordered,
    base: { width, layers, heads, kvHeads, headSize, hidden },
    ...(template && { template }),
  };
}

/** Leaves the base model as it is. */
export function noAdapter({ shape }: BaseConfig): Adapter {
  return { shape: adapterShape({ rank: 1, alpha: 1, targets: [] }, shape), weights: new Float32Array() };
}

export class AdapterLayout extends FlatLayout {
  /** By layer. */
  readonly updates: (Module & { down: Extent; up: Extent })[][];
  readonly valueHead?: Extent;
  readonly scale: number;

  constructor({ rank, alpha, targets, base }: AdapterShape, valueHead = false) {
    super();
    this.scale = alpha / rank;
    this.updates = range(base.layers).map((layer) =>
      modulesOf(base, layer)
        .filter(({ name }) => targets.includes(name))
        .map((module) => ({
          ...module,
          down: this.add(`${ADAPTER_PREFIX}${module.path}.`, { lora_A: [rank, module.inputs] }),
          up: this.add(`${ADAPTER_PREFIX}${module.path}.`, { lora_B: [module.outputs, rank] }),
        })),
    );
    this.decayed = this.length;
    this.valueHead = this.addValueHead(base.width, valueHead);
  }
}

/** A is uniform within ±1 / √inputs, as in PEFT. */
export function freshAdapter(shape: AdapterShape, random: Random): Adapter {
  const layout = new AdapterLayout(shape);
  const weights = new Float32Array(layout.length);
  for (const { down, inputs } of layout.updates.flat()) {
    for (let i = 0; i < down.length; i++) weights[down.offset + i] = (2 * random.uniform() - 1) / Math.sqrt(inputs);
  }
  return { shape, weights };
}

/** The sizes of a network, which are known before its weights are. */
export function outlineOf(config: BaseConfig, context: number): Pick<Network, 'shape' | 'cacheBytes'> {
  return {
    shape: { ...config.shape, context: Math.min(context, config.shape.context) },
    // A larger model has a larger cache per episode, and whoever runs one has more memory.
    cacheBytes: Math.max(MIN_CACHE_BYTES, Math.min(2 ** 30, 2 * parametersOf(config))),
  };
}

export function loraNetwork(
  { config, frozen }: Pick<Pretrained, 'config' | 'frozen'>,
  layout: AdapterLayout,
  context: number,
): Network {
  const outline = outlineOf(config, context);

  function bind(weights: Tensor, gradient?: Tensor): ReturnType<Network['bind']> {
    const layers = frozen.layers.map((layer, index): Layer => {
      const adapted = (name: ProjectionName): Layer[ProjectionName] => ({
        ...layer[name],
        updates: layout.updates[index]
          .filter(({ projection }) => projection === name)
          .map(({ down, up, first, outputs }) => ({
            down: weightAt(down, weights, gradient),
            up: weightAt(up, weights, gradient),
            scale: layout.scale,
            first,
            count: outputs,
          })),
      });
      return {
        ...layer,
        qkv: adapted('qkv'),
        attentionOut: adapted('attentionOut'),
        gateUp: adapted('gateUp'),
        down: adapted('down'),
      };
    });
    const valueHead = layout.valueHead && dense(weightAt(layout.valueHead, weights, gradient), config.shape.width);
    return { ...frozen, shape: outline.shape, layers, valueHead };
  }

  return { ...outline, rope: config.rope, layout, bind };
}
