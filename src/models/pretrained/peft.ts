/** Adapters as the folder that PEFT saves and loads. */
import { z } from 'zod';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, validate } from '../../core/parse.ts';
import { jsonBytes } from '../hugging-face.ts';
import type { Shape } from '../model.ts';
import { readSafetensors, writeSafetensors } from '../safetensors.ts';
import { adapterTemplate, TEMPLATE_FILE } from './chat-tokenizer.ts';
import { AdapterLayout, adapterShape, MAX_RANK, type Adapter } from './lora.ts';
import { isCommit, isModelId } from './model-cache.ts';
import { pathIn, readOptional, readOptionalJson, type ModelFiles } from './model-files.ts';
import { MODULES } from './tensor-names.ts';

export const ADAPTER_CONFIG_FILE = 'adapter_config.json';
const ADAPTER_WEIGHTS_FILE = 'adapter_model.safetensors';
const MAX_ADAPTER_BYTES = 512 * 2 ** 20;

/** Each changes the maths, if it is set. */
const UNSUPPORTED = [
  'use_dora',
  'use_qalora',
  'use_bdlora',
  'rank_pattern',
  'alpha_pattern',
  'modules_to_save',
  'lora_bias',
  'target_parameters',
  'trainable_token_indices',
  'layer_replication',
  'alora_invocation_tokens',
  'arrow_config',
];
/** Other starts, such as PiSSA's, also change the base model's weights, and the adapter does not say how. */
const PLAIN_STARTS = ['true', 'false', 'gaussian', 'eva', 'orthogonal', 'mica', 'nora'];

const configSchema = z.looseObject({
  r: z.int().min(1).max(MAX_RANK, `use a rank of at most ${MAX_RANK}`),
  lora_alpha: z.number().default(8),
  use_rslora: z.boolean().nullish(),
  base_model_name_or_path: z.string().nullish(),
  revision: z.string().nullish(),
});
type PeftConfig = z.infer<typeof configSchema>;

const isSet = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);

function unsupportedIn(config: Record<string, unknown>): string | undefined {
  const { peft_type: type = 'LORA', bias = 'none', init_lora_weights: start } = config;
  if (String(type).toUpperCase() !== 'LORA') return `peft_type ${quote(String(type))}`;
  if (bias !== 'none') return `bias ${quote(String(bias))}`;
  if (!PLAIN_STARTS.includes(String(start ?? true).toLowerCase())) return `init_lora_weights ${quote(String(start))}`;
  return UNSUPPORTED.find((key) => isSet(config[key]));
}

function notAnAdapter(files: ModelFiles, file: string): InputError {
  return new InputError(`${files.name} has no ${file}. Name a LoRA adapter that Gymlet or PEFT saved as safetensors.`);
}

export async function readPeftConfig(files: ModelFiles): Promise<PeftConfig> {
  const json = await readOptionalJson(files, ADAPTER_CONFIG_FILE);
  const source = pathIn(files, ADAPTER_CONFIG_FILE);
  if (json === undefined) throw notAnAdapter(files, ADAPTER_CONFIG_FILE);
  const refused = isRecord(json) && unsupportedIn(json);
  if (refused) {
    throw new InputError(
      `${source} sets ${refused}, which Gymlet does not support. Use plain LoRA, or merge it with PEFT first.`,
    );
  }
  return validate(configSchema, json, source);
}

/** The model that an adapter names, at the commit that it was trained on. */
export async function namedBaseOf(adapter: ModelFiles): Promise<string> {
  const { base_model_name_or_path: name } = await readPeftConfig(adapter);
  if (name) return baseOfAdapter(name, adapter);
  throw new InputError(`${adapter.name} does not name its base model. Say which model it adapts.`);
}

/** `model` at the commit that this adapter was trained on, if the adapter names one of it and `model` names none. */
export async function baseOfAdapter(model: string, adapter: ModelFiles): Promise<string> {
  const { base_model_name_or_path: name, revision } = await readPeftConfig(adapter);
  const isTrainedOn = name === model && isModelId(model) && !model.includes('@');
  return isTrainedOn && revision && isCommit(revision) ? `${model}@${revision}` : model;
}

/** A targeted module that some layers lack gets zeros there. */
export async function readAdapter(files: ModelFiles, base: Shape): Promise<Adapter> {
  const config = await readPeftConfig(files);
  const bytes = await readOptional(files, ADAPTER_WEIGHTS_FILE, MAX_ADAPTER_BYTES);
  const source = pathIn(files, ADAPTER_WEIGHTS_FILE);
  if (!bytes) throw notAnAdapter(files, ADAPTER_WEIGHTS_FILE);
  const { tensors } = readSafetensors(bytes, source);
  const targets = MODULES.filter((name) => [...tensors.keys()].some((key) => key.includes(`.${name}.`)));
  const alpha = config.lora_alpha * (config.use_rslora ? Math.sqrt(config.r) : 1);
  const shape = adapterShape({ rank: config.r, alpha, targets, template: await adapterTemplate(files) }, base);
  const layout = new AdapterLayout(shape);
  const slots = new Map(layout.named.map((slot) => [slot.name, slot]));
  const refuse = (fault: string, remedy = 'Use it with the model that it was trained on.'): InputError =>
    new InputError(`${source} ${fault}. ${remedy}`);
  if (tensors.size === 0) throw refuse('holds no tensors', 'Save the adapter again.');

  const weights = new Float32Array(layout.length);
  for (const [name, { shape: found, values }] of tensors) {
    const slot = slots.get(name);
    if (!slot) {
      throw refuse(
        `has ${quote(name, 100)}, which is not LoRA on a projection of this model`,
        `Use an adapter of this model on: ${MODULES.join(', ')}.`,
      );
    }
    if (found.join() !== slot.shape.join()) {
      throw refuse(`has ${name} of shape [${found}], where rank ${config.r} on this model needs [${slot.shape}]`);
    }
    const partner = name.replace(/lora_([AB])\.weight$/, (_, side) => `lora_${side === 'A' ? 'B' : 'A'}.weight`);
    if (!tensors.has(partner)) throw refuse(`has no ${partner}`, 'Save the adapter again.');
    if (!values.every(Number.isFinite)) {
      throw refuse(`has numbers that are not finite in ${name}`, 'Use an earlier checkpoint.');
    }
    weights.set(values, slot.offset);
  }
  const choosesLayers =
    typeof config.target_modules === 'string' || isSet(config.exclude_modules) || config.layers_to_transform != null;
  const namesLayers =
    Array.isArray(config.target_modules) && config.target_modules.some((name) => /\d/.test(String(name)));
  const absent = layout.named.find(({ name }) => !tensors.has(name));
  if (absent && !choosesLayers && !namesLayers) throw refuse(`has no ${absent.name}`);
  return { shape, weights };
}

/** A value head stays behind: PEFT's causal model has no place for one. */
export function adapterFiles({ shape, weights }: Adapter, baseName: string): Record<string, Uint8Array> {
  const [id, revision] = isModelId(baseName) ? baseName.split('@') : [baseName];
  return {
    [ADAPTER_CONFIG_FILE]: jsonBytes({
      peft_type: 'LORA',
      task_type: 'CAUSAL_LM',
      base_model_name_or_path: id,
      revision,
      r: shape.rank,
      lora_alpha: shape.alpha,
      target_modules: shape.targets,
      lora_dropout: 0,
      bias: 'none',
      fan_in_fan_out: false,
      inference_mode: true,
    }),
    [ADAPTER_WEIGHTS_FILE]: writeSafetensors({
      tensors: new AdapterLayout(shape).namedTensors(weights),
      metadata: { format: 'pt' },
    }),
    ...(shape.template && { [TEMPLATE_FILE]: new TextEncoder().encode(shape.template) }),
  };
}
