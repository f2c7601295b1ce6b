/** A tiny model as the folder that `transformers` loads with AutoModelForCausalLM and AutoTokenizer. */
import { NORM_EPSILON, ROPE_THETA, shapeOf, WeightLayout, type Architecture } from './architecture.ts';
import { isPieceVocabulary } from './piece-tokenizer.ts';
import { writeSafetensors } from './safetensors.ts';
import { END, START, TURN, UNKNOWN } from './tokenizer.ts';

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
    head_dim: shapeOf(architecture).headSize,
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

/** Gymlet itself has no limit. */
const LONGEST_TEXT = 1_000_000;

function tokenizerParts(words: readonly string[]): object {
  const table = { vocab: Object.fromEntries(words.map((word, id) => [word, id])), unk_token: words[UNKNOWN] };
  if (!isPieceVocabulary(words)) {
    return {
      pre_tokenizer: { type: 'WhitespaceSplit' },
      post_processor: null,
      decoder: null,
      model: { type: 'WordLevel', ...table },
    };
  }
  const bytes = { type: 'ByteLevel', add_prefix_space: true, trim_offsets: false, use_regex: false };
  return {
    pre_tokenizer: bytes,
    post_processor: null,
    decoder: { type: 'Sequence', decoders: [bytes, { type: 'Strip', content: ' ', start: 1, stop: 0 }] },
    model: { type: 'WordPiece', ...table, continuing_subword_prefix: '', max_input_chars_per_word: LONGEST_TEXT },
  };
}

function tokenizerFile(words: readonly string[]): object {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  return {
    version: '1.0',
    added_tokens: [UNKNOWN, START, TURN, END].map((id) => ({ id, content: words[id], ...flags })),
    normalizer: null,
    ...tokenizerParts(words),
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
  const tensors = new WeightLayout(architecture).namedTensors(weights);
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
      ...(isPieceVocabulary(words) && { clean_up_tokenization_spaces: false }),
    }),
    'model.safetensors': writeSafetensors({ tensors, metadata: { format: 'pt' } }),
  };
}
