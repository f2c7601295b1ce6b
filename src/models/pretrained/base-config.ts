/** A model's config.json, as `transformers` 4 and 5 write it. */
import { z } from 'zod';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, validate } from '../../core/parse.ts';
import { MAX_CONTEXT, type Shape } from '../model.ts';
import type { Rope, Scaling } from '../rope.ts';
import { pathIn, readJson, type ModelFiles } from './model-files.ts';

const FAMILIES = { llama: 'LlamaForCausalLM', qwen2: 'Qwen2ForCausalLM', qwen3: 'Qwen3ForCausalLM' } as const;
const REMEDY = 'Use a SmolLM2, Llama 3.2, Qwen2.5 or Qwen3 model, or another of those architectures.';

export interface BaseConfig {
  family: keyof typeof FAMILIES;
  /** Its context is the longest that can be used. */
  shape: Shape;
  rope: Rope;
  tied: boolean;
  biases: Record<'qkv' | 'attentionOut' | 'mlp', boolean>;
  /** What the config says of the files, which is known before they are downloaded. */
  storedInF32: boolean;
}

const size = (most: number): z.ZodInt => z.int().min(1).max(most);
const positive = z.number().positive();

const ropeSchema = z.looseObject({
  rope_type: z.string().nullish(),
  type: z.string().nullish(),
  rope_theta: positive.nullish(),
  factor: positive.nullish(),
  low_freq_factor: positive.nullish(),
  high_freq_factor: positive.nullish(),
  original_max_position_embeddings: positive.nullish(),
  beta_fast: positive.nullish(),
  beta_slow: positive.nullish(),
  attention_factor: positive.nullish(),
});

const configSchema = z.looseObject({
  vocab_size: size(2 ** 20),
  hidden_size: size(2 ** 14),
  intermediate_size: size(2 ** 17),
  num_hidden_layers: size(256),
  num_attention_heads: size(256),
  num_key_value_heads: size(256).nullish(),
  head_dim: size(256).nullish(),
  max_position_embeddings: z.int().min(2).default(2048),
  rms_norm_eps: z.number().min(0).default(1e-6),
  rope_theta: positive.nullish(),
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().nullish(),
  mlp_bias: z.boolean().nullish(),
  use_sliding_window: z.boolean().nullish(),
  sliding_window: z.int().min(2).nullish(),
});
type RawConfig = z.infer<typeof configSchema>;

function unsupported(source: string, what: string, remedy = REMEDY): InputError {
  return new InputError(`${source} has ${what}, which Gymlet does not support. ${remedy}`);
}

function familyOf(json: Record<string, unknown>, source: string): BaseConfig['family'] {
  const [named] = Array.isArray(json.architectures) ? json.architectures : [];
  const family = String(json.model_type) as BaseConfig['family'];
  if (!Object.hasOwn(FAMILIES, family) || (named ?? FAMILIES[family]) !== FAMILIES[family]) {
    const names = [named, json.model_type].filter(Boolean).map((name) => quote(String(name)));
    throw unsupported(source, names.length ? `the architecture ${names.join(', of type ')}` : 'no model_type');
  }
  if (json.quantization_config) {
    throw unsupported(source, 'a quantization_config', 'Use the bf16, f16 or f32 original.');
  }
  if (!['silu', 'swish'].includes(String(json.hidden_act ?? 'silu'))) {
    throw unsupported(source, `the hidden_act ${quote(String(json.hidden_act))}`);
  }
  return family;
}

function scalingOf(config: RawConfig, rope: z.infer<typeof ropeSchema>, source: string): Scaling | undefined {
  const kind = rope.rope_type ?? rope.type ?? 'default';
  const original = rope.original_max_position_embeddings ?? config.max_position_embeddings;
  const factor = rope.factor ?? (kind === 'yarn' ? config.max_position_embeddings / original : 1);
  if ((rope.partial_rotary_factor ?? config.partial_rotary_factor ?? 1) !== 1) {
    throw unsupported(source, 'a partial_rotary_factor');
  }
  // Dynamic scaling starts only past max_position_embeddings.
  if (kind === 'default' || kind === 'dynamic') return;
  if (kind === 'linear') return { kind, factor };
  if (kind === 'llama3') {
    return { kind, factor, original, low: rope.low_freq_factor ?? 1, high: rope.high_freq_factor ?? 4 };
  }
  if (kind === 'yarn' && !rope.mscale && rope.truncate !== false) {
    const gain = rope.attention_factor ?? 1 + 0.1 * Math.log(Math.max(1, factor));
    return { kind, factor, original, fast: rope.beta_fast ?? 32, slow: rope.beta_slow ?? 1, gain };
  }
  throw unsupported(source, `RoPE scaling of type ${quote(kind)}${kind === 'yarn' ? ' with mscale or truncate' : ''}`);
}

function shapeOf(config: RawConfig, family: BaseConfig['family'], source: string): Shape {
  const { hidden_size: width, num_attention_heads: heads } = config;
  const kvHeads = config.num_key_value_heads ?? heads;
  const headSize = config.head_dim ?? (family === 'qwen3' ? 128 : Math.floor(width / heads));
  if (heads % kvHeads || headSize % 2 || headSize < 2 || headSize > 256) {
    throw unsupported(source, `${heads} heads of size ${headSize} on ${kvHeads} key-value heads`);
  }
  // Within its window, sliding attention is plain attention.
  const window = (config.use_sliding_window && config.sliding_window) || Infinity;
  return {
    vocabulary: config.vocab_size,
    width,
    layers: config.num_hidden_layers,
    heads,
    kvHeads,
    headSize,
    hidden: config.intermediate_size,
    context: Math.min(config.max_position_embeddings, window, MAX_CONTEXT),
    normEpsilon: config.rms_norm_eps,
  };
}

export function parseBaseConfig(json: unknown, source: string): BaseConfig {
  const family = familyOf(isRecord(json) ? json : {}, source);
  const config = validate(configSchema, json, source);
  const rope = config.rope_scaling ?? config.rope_parameters ?? {};
  const attentionBias = family !== 'qwen2' && Boolean(config.attention_bias);
  return {
    family,
    shape: shapeOf(config, family, source),
    rope: { theta: rope.rope_theta ?? config.rope_theta ?? 10000, scaling: scalingOf(config, rope, source) },
    tied: config.tie_word_embeddings,
    biases: {
      qkv: family === 'qwen2' || attentionBias,
      attentionOut: attentionBias,
      mlp: family === 'llama' && Boolean(config.mlp_bias),
    },
    storedInF32: (config.dtype ?? config.torch_dtype) === 'float32',
  };
}

export async function readBaseConfig(files: ModelFiles): Promise<BaseConfig> {
  return parseBaseConfig(await readJson(files, 'config.json'), pathIn(files, 'config.json'));
}
