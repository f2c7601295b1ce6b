/** Chat messages as datasets hold them: OpenAI's `role` and `content`, or ShareGPT's `from` and `value`. */
import type { Message } from '../../core/chat.ts';
import { isRecord, lowerKeys } from '../../core/parse.ts';

const ROLES = new Map<string, Message['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['gpt', 'assistant'],
]);

function textIn(content: unknown): string | undefined {
  if (typeof content === 'string') return content.replace(/\r\n?/g, '\n').trim().normalize();
  const parts = Array.isArray(content) ? content.map((part) => textIn(isRecord(part) ? part.text : part)) : [undefined];
  return parts.includes(undefined) ? undefined : parts.join('\n');
}

/** Undefined for anything but text from the system, the user or the assistant. */
export function messageIn(value: unknown): Message | undefined {
  const {
    from,
    value: said,
    role = from,
    content = said,
  } = isRecord(value) ? lowerKeys(value) : ({} as Record<string, unknown>);
  const [known, text] = [ROLES.get(String(role).trim().toLowerCase()), textIn(content)];
  return known && text !== undefined ? { role: known, content: text } : undefined;
}

export function messagesIn(value: unknown): Message[] | undefined {
  if (!Array.isArray(value) || !messageIn(value[0])) return;
  const messages = value.map(messageIn);
  return messages.includes(undefined) ? undefined : (messages as Message[]);
}

export const joinMessages = (messages: readonly Message[]): string =>
  messages.map(({ content }) => content).join('\n\n');
