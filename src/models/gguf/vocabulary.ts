/** A byte-level BPE tokenizer.json as GGUF's metadata. */
import { z } from 'zod';
import { range } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import type { Value } from './container.ts';

const TOKEN_TYPES = { normal: 1, control: 3, added: 4, unused: 5 };

const splitPattern = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp does not read a tokenizer's rules for cutting text into words. It knows them by these names. */
const NAMES_OF_RULES = new Map([
  ['ByteLevel', 'gpt-2'],
  ['Digits ByteLevel', 'smollm'],
  [`${splitPattern(String.raw`\p{N}`)} ByteLevel`, 'qwen2'],
  [`${splitPattern(String.raw`\p{N}{1,3}`)} ByteLevel`, 'llama-bpe'],
]);

const ruleSchema = z.looseObject({
  type: z.string(),
  pattern: z.object({ Regex: z.string() }).optional(),
  add_prefix_space: z.literal(false).optional(),
});

const tokenizerSchema = z.object({
  pre_tokenizer: z.union([
    z.object({ pretokenizers: z.array(ruleSchema) }).transform((all) => all.pretokenizers),
    ruleSchema.transform((one) => [one]),
  ]),
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })),
  model: z.object({
    type: z.literal('BPE'),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(' '))])),
  }),
});

/** `size` is the model's, which may have rows that no token has. */
export function vocabularyMetadata(tokenizer: unknown, size: number, source: string): Record<string, Value> {
  const { data } = tokenizerSchema.safeParse(tokenizer);
  const rules =
    data && NAMES_OF_RULES.get(data.pre_tokenizer.map(({ type, pattern }) => pattern?.Regex ?? type).join(' '));
  if (!rules) {
    throw new InputError(
      `The tokenizer of ${source} is not one that Gymlet writes as GGUF: it knows those of SmolLM2, Llama 3 and Qwen. Merge the model, and convert it with llama.cpp's own script.`,
    );
  }
  const tokens = range(size).map((id) => `[PAD${id}]`);
  const types = new Int32Array(size).fill(TOKEN_TYPES.unused);
  const listed = [
    ...Object.entries(data.model.vocab).map(([content, id]) => ({ id, content, type: TOKEN_TYPES.normal })),
    ...data.added_tokens.map((added) => ({ ...added, type: added.special ? TOKEN_TYPES.control : TOKEN_TYPES.added })),
  ];
  for (const { id, content, type } of listed.filter((token) => token.id < size)) {
    tokens[id] = content;
    types[id] = type;
  }
  return {
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': rules,
    'tokenizer.ggml.tokens': tokens,
    'tokenizer.ggml.token_type': types,
    'tokenizer.ggml.merges': data.model.merges,
    // The chat template writes any first token itself.
    'tokenizer.ggml.add_bos_token': false,
  };
}
