/** A tiny model as the folder that `transformers` loads with AutoModelForCausalLM and AutoTokenizer. */
import { z } from 'zod';
import { ANY_SPACE, JOINED_SPACE, WORD_AFTER_MARK } from '../core/joins.ts';
import { validate } from '../core/parse.ts';
import { modelSettings, NORM_EPSILON, ROPE_THETA, shapeOf, WeightLayout, type Architecture } from './architecture.ts';
import { isPieceVocabulary } from './piece-tokenizer.ts';
import { missing, pathIn, readJson, readOptional, type ModelFiles } from './pretrained/model-files.ts';
import { readSafetensors, writeSafetensors } from './safetensors.ts';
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

/** For a model that answers a prompt without Gymlet. */
export interface Standalone {
  lowercase: boolean;
  preface: string;
  maxReplyTokens: number;
}

const replacing = (pattern: object, content: string): object => ({ type: 'Replace', pattern, content });

function tokenizerParts(words: readonly string[], standalone?: Standalone): object {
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
  const normalizers = [
    ...(standalone?.lowercase ? [{ type: 'Lowercase' }, replacing({ Regex: ANY_SPACE }, ' ')] : []),
    replacing({ Regex: WORD_AFTER_MARK }, JOINED_SPACE),
  ];
  const unjoin = standalone ? [replacing({ String: JOINED_SPACE }, '')] : [];
  return {
    ...(standalone && { normalizer: { type: 'Sequence', normalizers } }),
    pre_tokenizer: bytes,
    post_processor: null,
    decoder: { type: 'Sequence', decoders: [bytes, ...unjoin, { type: 'Strip', content: ' ', start: 1, stop: 0 }] },
    model: { type: 'WordPiece', ...table, continuing_subword_prefix: '', max_input_chars_per_word: LONGEST_TEXT },
  };
}

function tokenizerFile(words: readonly string[], standalone?: Standalone): object {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  return {
    version: '1.0',
    added_tokens: [UNKNOWN, START, TURN, END].map((id) => ({ id, content: words[id], ...flags })),
    normalizer: null,
    ...tokenizerParts(words, standalone),
  };
}

/** A system message is part of the next prompt, as it was in training. Without one, that of the rows comes first. */
function chatTemplate(words: readonly string[], { preface }: Standalone): string {
  return (
    `${words[START]}{% if messages[0].role != 'system' %}{{ ${JSON.stringify(preface)} }}{% endif %}` +
    "{% for message in messages %}{% if message.role == 'system' %}{{ message.content + '\\n\\n' }}" +
    `{% elif message.role == 'assistant' %}${words[TURN]}{{ message.content }}${words[END]}` +
    '{% else %}{{ message.content | trim }}{% endif %}{% endfor %}' +
    `{% if add_generation_prompt %}${words[TURN]}{% endif %}`
  );
}

export function jsonBytes(value: unknown): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(value, null, 2)}\n`);
}

export function modelFiles(
  architecture: Architecture,
  words: readonly string[],
  weights: Float32Array,
  standalone?: Standalone,
): Record<string, Uint8Array> {
  const tensors = new WeightLayout(architecture).namedTensors(weights);
  return {
    'config.json': jsonBytes(modelConfig(architecture)),
    'tokenizer.json': jsonBytes(tokenizerFile(words, standalone)),
    'tokenizer_config.json': jsonBytes({
      tokenizer_class: 'PreTrainedTokenizerFast',
      model_max_length: architecture.context,
      model_input_names: ['input_ids', 'attention_mask'],
      unk_token: words[UNKNOWN],
      bos_token: words[START],
      eos_token: words[END],
      pad_token: words[END],
      ...(isPieceVocabulary(words) && { clean_up_tokenization_spaces: false }),
      ...(standalone && { chat_template: chatTemplate(words, standalone) }),
    }),
    ...(standalone && {
      'generation_config.json': jsonBytes({
        bos_token_id: START,
        eos_token_id: END,
        pad_token_id: END,
        max_new_tokens: standalone.maxReplyTokens,
      }),
    }),
    'model.safetensors': writeSafetensors({ tensors, metadata: { format: 'pt' } }),
  };
}

const tokenizerSchema = z.object({ model: z.object({ vocab: z.record(z.string(), z.int()) }) });

/** The words of a tokenizer.json, in the order of their ids. */
export function vocabularyIn(tokenizer: unknown, source: string): string[] {
  const { vocab } = validate(tokenizerSchema, tokenizer, source).model;
  return Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
}

/** Without any value head. */
export async function readTinyModel(
  files: ModelFiles,
): Promise<{ architecture: Architecture; vocabulary: string[]; weights: Float32Array }> {
  const config = Object(await readJson(files, 'config.json'));
  const sizes = {
    width: config.hidden_size,
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
    kvHeads: config.num_key_value_heads,
    hidden: config.intermediate_size,
  };
  const vocabulary = vocabularyIn(await readJson(files, 'tokenizer.json'), pathIn(files, 'tokenizer.json'));
  const architecture = {
    ...validate(modelSettings, sizes, pathIn(files, 'config.json')),
    vocabulary: vocabulary.length,
  };
  const bytes = await readOptional(files, 'model.safetensors', Infinity);
  if (!bytes) throw missing(files, 'model.safetensors');
  const source = pathIn(files, 'model.safetensors');
  return {
    architecture,
    vocabulary,
    weights: new WeightLayout(architecture).flatten(readSafetensors(bytes, source), source),
  };
}
