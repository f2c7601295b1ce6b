/** A merged model as llama.cpp and Ollama read it, with its matrices in 16 bits. */
import { range } from '../../core/arrays.ts';
import type { Watch } from '../../core/progress.ts';
import { narrow } from '../halves.ts';
import type { BaseConfig } from '../pretrained/base-config.ts';
import { ChatTokenizer, type StandingPrompt } from '../pretrained/chat-tokenizer.ts';
import type { Adapter } from '../pretrained/lora.ts';
import { MergedModel, type MergedFile } from '../pretrained/merge.ts';
import { readJson, type ModelFiles } from '../pretrained/model-files.ts';
import { ropePeriods } from '../rope.ts';
import { ggufHead, tensorPadding, type TensorInfo, type Value } from './container.ts';
import { GGUF_FILE, modelfile } from './modelfile.ts';
import { vocabularyMetadata } from './vocabulary.ts';

const MOSTLY_F16 = 1;
const ROPE_FACTORS = 'rope_freqs.weight';
const OLLAMA_CONTEXT = 2048;

const NAMES: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'self_attn.q_norm': 'attn_q_norm',
  'self_attn.k_norm': 'attn_k_norm',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

function ggufName(name: string): string {
  const [, layer, module, part] = /^(?:model\.layers\.(\d+)\.)?(.+)\.(weight|bias)$/.exec(name)!;
  return `${layer ? `blk.${layer}.` : ''}${NAMES[module]}.${part}`;
}

function shapeMetadata({ family, shape, rope: { theta, scaling } }: BaseConfig): Record<string, Value> {
  const values: Record<string, Value> = {
    block_count: shape.layers,
    context_length: shape.context,
    embedding_length: shape.width,
    feed_forward_length: shape.hidden,
    vocab_size: shape.vocabulary,
    'attention.head_count': shape.heads,
    'attention.head_count_kv': shape.kvHeads,
    'attention.key_length': shape.headSize,
    'attention.value_length': shape.headSize,
    'attention.layer_norm_rms_epsilon': { float: shape.normEpsilon },
    'rope.dimension_count': shape.headSize,
    'rope.freq_base': { float: theta },
    ...(scaling &&
      scaling.kind !== 'llama3' && {
        'rope.scaling.type': scaling.kind,
        'rope.scaling.factor': { float: scaling.factor },
      }),
    ...(scaling?.kind === 'yarn' && {
      'rope.scaling.original_context_length': scaling.original,
      'rope.scaling.yarn_beta_fast': { float: scaling.fast },
      'rope.scaling.yarn_beta_slow': { float: scaling.slow },
    }),
  };
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [`${family}.${key}`, value]));
}

/** By how much Llama 3's scaling slows each pair. */
function ropeFactors({ shape, rope }: BaseConfig): Float32Array {
  const plain = ropePeriods(shape.headSize, { theta: rope.theta });
  return Float32Array.from(ropePeriods(shape.headSize, rope), (period, pair) => period / plain[pair]);
}

/** Hugging Face's Llama rotates a head's two halves against each other, and llama.cpp's rotates neighbours. */
async function* withPairsAdjacent(
  parts: AsyncIterable<Float32Array>,
  rowLength: number,
  headSize: number,
): AsyncGenerator<Float32Array> {
  const rows: Float32Array[] = [];
  for await (const values of parts) {
    for (let start = 0; start < values.length; start += rowLength) rows.push(values.subarray(start, start + rowLength));
    while (rows.length >= headSize) {
      const head = rows.splice(0, headSize);
      const reordered = new Float32Array(headSize * rowLength);
      for (const i of range(headSize)) reordered.set(head[(i >> 1) + (i % 2) * (headSize / 2)], i * rowLength);
      yield reordered;
    }
  }
}

async function* ggufBytes(model: MergedModel, metadata: Record<string, Value>): AsyncGenerator<Uint8Array> {
  const { config, weights } = model;
  const { headSize } = config.shape;
  const tensors = [...weights].map(
    ([stored, { shape }]): TensorInfo & { parts(): AsyncIterable<Float32Array> | Float32Array[] } => {
      const isRotated = config.family === 'llama' && /\.[qk]_proj\./.test(stored);
      return {
        name: ggufName(stored),
        shape,
        format: shape.length === 1 ? 'F32' : 'F16',
        parts: () =>
          isRotated ? withPairsAdjacent(model.parts(stored), shape[1] ?? 1, headSize) : model.parts(stored),
      };
    },
  );
  if (config.rope.scaling?.kind === 'llama3') {
    tensors.push({ name: ROPE_FACTORS, shape: [headSize / 2], format: 'F32', parts: () => [ropeFactors(config)] });
  }
  yield ggufHead(metadata, tensors);
  for (const tensor of tensors) {
    for await (const values of tensor.parts()) yield narrow(values, tensor.format);
    yield tensorPadding(tensor);
  }
}

interface Conversion {
  prompt: StandingPrompt;
  context: number;
  maxReplyTokens?: number;
  watch?: Watch;
}

/** The model, and its Modelfile. */
export async function ggufFiles(
  files: ModelFiles,
  adapter: Adapter,
  { prompt, watch, ...decoding }: Conversion,
): Promise<MergedFile[]> {
  const model = await MergedModel.open(files, adapter, watch);
  const { family, shape } = model.config;
  const tokenizer = (await ChatTokenizer.read(files, shape.vocabulary)).forAdapter(adapter.shape);
  const [endOfTurn, endOfText = endOfTurn] = tokenizer.stops;
  const metadata = {
    'general.architecture': family,
    'general.type': 'model',
    'general.file_type': MOSTLY_F16,
    ...shapeMetadata(model.config),
    ...vocabularyMetadata(await readJson(files, 'tokenizer.json'), shape.vocabulary, files.name),
    'tokenizer.ggml.bos_token_id': tokenizer.startOfText ?? endOfText,
    'tokenizer.ggml.eos_token_id': endOfTurn,
    'tokenizer.chat_template': tokenizer.templateWith(prompt),
  };
  const context = Math.min(shape.context, Math.max(decoding.context, OLLAMA_CONTEXT));
  return [
    [GGUF_FILE, ggufBytes(model, metadata)],
    ['Modelfile', [new TextEncoder().encode(modelfile(tokenizer, prompt, { ...decoding, context }))]],
  ];
}
