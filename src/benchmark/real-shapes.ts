const SHARED = { tie_word_embeddings: true, max_position_embeddings: 8192, torch_dtype: 'bfloat16' };

function sizes(vocabulary: number, width: number, hidden: number, layers: number, heads: number, kv: number) {
  return {
    ...SHARED,
    vocab_size: vocabulary,
    hidden_size: width,
    intermediate_size: hidden,
    num_hidden_layers: layers,
    num_attention_heads: heads,
    num_key_value_heads: kv,
  };
}

/** What decides each model's size in its config.json. */
export const REAL_SHAPES = {
  'SmolLM2-135M': { model_type: 'llama', ...sizes(49152, 576, 1536, 30, 9, 3), rope_theta: 1e5, rms_norm_eps: 1e-5 },
  'Qwen2.5-0.5B': { model_type: 'qwen2', ...sizes(151936, 896, 4864, 24, 14, 2), rope_theta: 1e6 },
  'Qwen3-0.6B': { model_type: 'qwen3', ...sizes(151936, 1024, 3072, 28, 16, 8), head_dim: 128, rope_theta: 1e6 },
  'Llama-3.2-1B': { model_type: 'llama', ...sizes(128256, 2048, 8192, 16, 32, 8), rope_theta: 5e5 },
};
