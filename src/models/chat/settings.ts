import { z } from 'zod';
import { ROLES, type Role } from '../../core/chat.ts';
import { integer, text, word } from '../../core/settings.ts';
import { CHAT_WORDS } from './wording.ts';

const PROVIDERS = ['webllm', 'engine', 'openai'] as const;
type Provider = (typeof PROVIDERS)[number];

/** WebLLM's is small enough for most laptops, and needs no shader-f16. A server that refuses this name is asked for its own. */
export const DEFAULT_MODELS: Record<Provider, string> = {
  webllm: 'Qwen2.5-1.5B-Instruct-q4f32_1-MLC',
  engine: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  openai: 'default',
};

export const DEFAULT_CHAT_URL = 'http://localhost:8080/v1';

/** The one spelling of a server's address, up to its `/v1`. */
export function serverAddress(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + (pathname.replace(/(\/chat\/completions)?\/*$/, '') || '/v1');
}

/** The config is stored and shared, so its address may hold nothing that could be a secret. */
function isPlainAddress(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, username, password, search, hash } = new URL(address);
  return /^https?:$/.test(protocol) && !(username || password || search || hash);
}

export const chatSettings = z.strictObject({
  provider: word(PROVIDERS).default('webllm').meta({
    title: 'Provider',
    description: 'WebLLM, which runs in the page only; Gymlet’s own engine; or an OpenAI-compatible server.',
  }),
  model: text(
    '',
    'Chat model name',
    'A WebLLM id, a Hugging Face id or folder, or the server’s name for it. Empty takes a default.',
  ),
  url: text(
    DEFAULT_CHAT_URL,
    'Server address',
    `Up to /v1. Its key is never a setting, and goes in ${CHAT_WORDS.keyPlace}.`,
    (schema) =>
      schema.refine(
        isPlainAddress,
        `use an address such as http://localhost:11434/v1, with no user, password or query. A key goes in ${CHAT_WORDS.keyPlace}`,
      ),
  ),
  timeout: integer(
    [1, 86400],
    120,
    'Timeout',
    'Seconds of silence from WebLLM or the server before a call counts as failed.',
  ),
  retries: integer([0, 10], 2, 'Retries', 'Of a call that failed.'),
  thinking: integer([0, 2048], 64, 'Thinking', 'Tokens of reasoning before an action or a score. 0 answers at once.'),
  context: integer([64, 8192], 2048, 'Engine context', 'Tokens in view, for Gymlet’s own engine.'),
});
export type ChatSettings = z.infer<typeof chatSettings>;

/** Roles that have a model of their own. */
export const castSettings = z.partialRecord(
  z.enum(ROLES),
  z.strictObject({
    provider: word(PROVIDERS).optional(),
    model: chatSettings.shape.model.unwrap().optional(),
    url: chatSettings.shape.url.unwrap().optional(),
  }),
);

export function chatSettingsFor(
  { chat, cast }: { chat: ChatSettings; cast: z.infer<typeof castSettings> },
  role: Role,
): ChatSettings {
  const {
    provider = chat.provider,
    url = chat.url,
    model = provider === chat.provider ? chat.model : '',
  } = cast[role] ?? {};
  return { ...chat, provider, url, model };
}

/** Equal for settings that name the same model. */
export const chatIdentity = (settings: ChatSettings): string =>
  JSON.stringify([settings.provider, chatModelName(settings), settings.provider === 'openai' && settings.url]);

export const chatModelName = ({ provider, model }: Pick<ChatSettings, 'provider' | 'model'>): string =>
  model || DEFAULT_MODELS[provider];
