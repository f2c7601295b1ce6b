/** Which tensors a checkpoint has, as Hugging Face names them, and where each goes in our fused projections. */
import { range, sum } from '../../core/arrays.ts';
import { widthsOf, type ProjectionName, type Shape } from '../model.ts';
import { elementsOf } from '../safetensors.ts';
import type { BaseConfig } from './base-config.ts';

export const MODULES = ['q_proj', 'k_proj', 'v_proj', 'o_proj', 'gate_proj', 'up_proj', 'down_proj'] as const;
export type ModuleName = (typeof MODULES)[number];

export const EMBEDDING = 'model.embed_tokens.weight';
export const FINAL_NORM = 'model.norm.weight';
export const HEAD = 'lm_head.weight';

/** The sizes that decide whether an adapter fits. */
type Sizes = Pick<Shape, 'width' | 'layers' | 'heads' | 'kvHeads' | 'headSize' | 'hidden'>;

/** One linear module of a layer. It is the rows of `projection` from `first` on. */
export interface Module {
  name: ModuleName;
  path: string;
  projection: ProjectionName;
  first: number;
  outputs: number;
  inputs: number;
}

export function modulesOf(sizes: Sizes, layer: number): Module[] {
  const { width, hidden } = sizes;
  const { queryWidth, kvWidth } = widthsOf(sizes);
  const table: Record<ModuleName, [string, ProjectionName, first: number, outputs: number, inputs: number]> = {
    q_proj: ['self_attn', 'qkv', 0, queryWidth, width],
    k_proj: ['self_attn', 'qkv', queryWidth, kvWidth, width],
    v_proj: ['self_attn', 'qkv', queryWidth + kvWidth, kvWidth, width],
    o_proj: ['self_attn', 'attentionOut', 0, width, queryWidth],
    gate_proj: ['mlp', 'gateUp', 0, hidden, width],
    up_proj: ['mlp', 'gateUp', hidden, hidden, width],
    down_proj: ['mlp', 'down', 0, width, hidden],
  };
  return MODULES.map((name) => {
    const [parent, projection, first, outputs, inputs] = table[name];
    return { name, path: `model.layers.${layer}.${parent}.${name}`, projection, first, outputs, inputs };
  });
}

export function hasBias({ biases }: BaseConfig, projection: ProjectionName): boolean {
  return projection === 'qkv' || projection === 'attentionOut' ? biases[projection] : biases.mlp;
}

export function normsOf({ family }: BaseConfig, layer: number): { attention: string; mlp: string; heads: string[] } {
  const weight = (name: string): string => `model.layers.${layer}.${name}.weight`;
  return {
    attention: weight('input_layernorm'),
    mlp: weight('post_attention_layernorm'),
    heads: family === 'qwen3' ? ['self_attn.q_norm', 'self_attn.k_norm'].map(weight) : [],
  };
}

export function tensorsOf(config: BaseConfig): Map<string, { shape: number[] }> {
  const { vocabulary, width, layers, headSize } = config.shape;
  const tensors = new Map([[EMBEDDING, { shape: [vocabulary, width] }]]);
  for (const layer of range(layers)) {
    for (const { path, projection, outputs, inputs } of modulesOf(config.shape, layer)) {
      tensors.set(`${path}.weight`, { shape: [outputs, inputs] });
      if (hasBias(config, projection)) tensors.set(`${path}.bias`, { shape: [outputs] });
    }
    const { attention, mlp, heads } = normsOf(config, layer);
    for (const name of [attention, mlp]) tensors.set(name, { shape: [width] });
    for (const name of heads) tensors.set(name, { shape: [headSize] });
  }
  tensors.set(FINAL_NORM, { shape: [width] });
  if (!config.tied) tensors.set(HEAD, { shape: [vocabulary, width] });
  return tensors;
}

export function parametersOf(config: BaseConfig): number {
  return sum([...tensorsOf(config).values()].map(({ shape }) => elementsOf(shape)));
}
