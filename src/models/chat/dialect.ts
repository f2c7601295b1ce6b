/** Servers differ in the fields that they take. Each says so when it refuses a request, and is then asked in its way. */

/** Tokens for a model that cannot be kept from thinking before it replies. */
export const THINKING_TOKENS = 4096;

export interface Dialect {
  model: string;
  /** OpenAI's reasoning models refuse the first, and Ollama ignores the second. */
  limitField: 'max_tokens' | 'max_completion_tokens';
  /** Ollama lets a model think unless it is told not to, and the thought uses up the reply's tokens. */
  reasoningEffort?: 'none' | 'minimal';
  thinks: boolean;
  refused: readonly ('temperature' | 'seed')[];
}

export const usualDialect = (model: string): Dialect => ({
  model,
  limitField: 'max_tokens',
  reasoningEffort: 'none',
  thinks: false,
  refused: [],
});

export function fieldsIn(dialect: Dialect, sampling: Record<'maxTokens' | 'temperature' | 'seed', number>): object {
  const { model, limitField, reasoningEffort, thinks, refused } = dialect;
  return {
    model,
    [limitField]: sampling.maxTokens + (thinks ? THINKING_TOKENS : 0),
    reasoning_effort: reasoningEffort,
    temperature: refused.includes('temperature') ? undefined : sampling.temperature,
    seed: refused.includes('seed') ? undefined : sampling.seed,
  };
}

/** What to try after a server has refused a request with `complaint`. Undefined if nothing is left to change. */
export function afterRefusal(dialect: Dialect, complaint: string): Dialect | undefined {
  if (dialect.limitField === 'max_tokens' && complaint.includes('max_completion_tokens')) {
    return { ...dialect, limitField: 'max_completion_tokens' };
  }
  // Some servers quote the whole request, and not all name the field that they do not know.
  if (dialect.reasoningEffort) {
    const takesMinimal = dialect.reasoningEffort === 'none' && complaint.includes('minimal');
    if (takesMinimal) return { ...dialect, reasoningEffort: 'minimal' };
    if (complaint.includes('reasoning') || !/temperature|seed/.test(complaint)) {
      return { ...dialect, reasoningEffort: undefined };
    }
  }
  const field = (['temperature', 'seed'] as const).find(
    (name) => complaint.includes(name) && !dialect.refused.includes(name),
  );
  return field && { ...dialect, refused: [...dialect.refused, field] };
}
