/** An mlc-chat-config.json for a Qwen2.5-0.5B shape with the fixtures' tokenizer. */
export const CHAT_CONFIG = {
  tokenizer_files: ['tokenizer.model'],
  tokenizer_info: { token_postproc_method: 'byte_level', prepend_space_in_encode: false, strip_space_in_decode: false },
  vocab_size: 151936,
  context_window_size: 4096,
  sliding_window_size: -1,
  attention_sink_size: -1,
  temperature: 0.7,
  top_p: 0.8,
  repetition_penalty: 1.1,
  frequency_penalty: 0,
  presence_penalty: 0,
  conv_template: {
    system_template: '<|start|>system\n{system_message}<|end|>\n',
    system_message: 'Help.',
    roles: { user: '<|start|>user', assistant: '<|start|>assistant' },
    seps: ['<|end|>\n'],
    role_content_sep: '\n',
    role_empty_sep: '\n',
    stop_str: ['<|end|>'],
    stop_token_ids: [2],
  },
};

/** A tensor-cache.json with one tensor of this size. */
export const indexOf = (nbytes = 400) => ({
  records: [{ dataPath: 'params_shard_0.bin', nbytes, records: [{ shape: [nbytes / 4], dtype: 'float32' }] }],
});
