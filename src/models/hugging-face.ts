/** A tiny model as the folder that `transformers` loads with AutoModelForCausalLM and AutoTokenizer. */
import { InputError } from '../core/errors.ts';
import { derivedSizes, NORM_EPSILON, ROPE_THETA, WeightLayout, type Architecture } from './architecture.ts';
import { writeSafetensors, type Safetensors } from './safetensors.ts';
import { END, START, TURN, UNKNOWN } from './tokenizer.ts';

export function namedTensors(layout: WeightLayout, flat: Float32Array, prefix = ''): Safetensors['tensors'] {
  return new Map(
    layout.named.map(({ name, shape, offset, length }) => [
      prefix + name,
      { shape, values: flat.subarray(offset, offset + length) },
    ]),
  );
}

export function flatWeights(layout: WeightLayout, { tensors }: Safetensors, source: string, prefix = ''): Float32Array {
  const flat = new Float32Array(layout.length);
  for (const { name, shape, offset } of layout.named) {
    const tensor = tensors.get(prefix + name);
    if (tensor?.shape.join() !== shape.join()) {
      throw new InputError(
        `${source} has no ${prefix + name} of shape [${shape}]. Use the file that was saved with this run.`,
      );
    }
    flat.set(tensor.values, offset);
  }
  return flat;
}

function modelConfig(architecture: Architecture): object {
  return {
    architectures: ['LlamaForCausalLM'],
    model_type: 'llama',
    vocab_size: architecture.vocabulary,
    hidden_size: architecture.width,
    intermediate_size: architecture.hidden,
    num_hidden_layers: architecture.layers,
    num_attention_heads: architecture.heads,
    num_key_value_heads: architecture.kvHeads,
    head_dim: derivedSizes(architecture).headSize,
    max_position_embeddings: architecture.context,
    hidden_act: 'silu',
    rms_norm_eps: NORM_EPSILON,
    rope_theta: ROPE_THETA,
    tie_word_embeddings: true,
    bos_token_id: START,
    eos_token_id: END,
    torch_dtype: 'float32',
  };
}

function tokenizerFile(words: readonly string[]): object {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  return {
    version: '1.0',
    added_tokens: [UNKNOWN, START, TURN, END].map((id) => ({ id, content: words[id], ...flags })),
    normalizer: null,
    pre_tokenizer: { type: 'WhitespaceSplit' },
    post_processor: null,
    decoder: null,
    model: {
      type: 'WordLevel',
      vocab: Object.fromEntries(words.map((word, id) => [word, id])),
      unk_token: words[UNKNOWN],
    },
  };
}

export function jsonBytes(value: unknown): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(value, null, 2)}\n`);
}

export function modelFiles(
  architecture: Architecture,
  words: readonly string[],
  weights: Float32Array,
): Record<string, Uint8Array> {
  const tensors = namedTensors(new WeightLayout(architecture), weights);
  return {
    'config.json': jsonBytes(modelConfig(architecture)),
    'tokenizer.json': jsonBytes(tokenizerFile(words)),
    'tokenizer_config.json': jsonBytes({
      tokenizer_class: 'PreTrainedTokenizerFast',
      model_max_length: architecture.context,
      model_input_names: ['input_ids', 'attention_mask'],
      unk_token: words[UNKNOWN],
      bos_token: words[START],
      eos_token: words[END],
      pad_token: words[END],
    }),
    'model.safetensors': writeSafetensors({ tensors, metadata: { format: 'pt' } }),
  };
}
