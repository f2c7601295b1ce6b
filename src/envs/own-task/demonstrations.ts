/** Conversations to imitate, one on each line. */
import type { Message } from '../../core/chat.ts';
import { InputError } from '../../core/errors.ts';
import { baseName, isRecord, lowerKeys, type TextFile } from '../../core/parse.ts';
import { readJsonRecords } from '../questions/json-records.ts';
import { joinMessages, messageIn } from '../questions/messages.ts';
import { LIMITS } from '../questions/set.ts';
import type { Demonstrations } from './settings.ts';

const EXAMPLE = '{"messages": [{"role": "user", "content": "…"}, {"role": "assistant", "content": "…"}]}';

function listIn(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const { conversations, messages = conversations, prompt, completion } = lowerKeys(value);
  const said = (role: string, content: unknown): unknown => (Array.isArray(content) ? content : { role, content });
  return messages ?? (prompt && completion ? [said('user', prompt), said('assistant', completion)].flat() : undefined);
}

/** What precedes a reply is its prompt, a system message included. */
function turnsIn(value: unknown, where: string): Demonstrations['conversations'][number] {
  const list = listIn(value);
  if (!Array.isArray(list)) throw new InputError(`${where} is not a conversation. Write it like ${EXAMPLE}.`);
  const turns = [];
  let waiting: Message[] = [];
  for (const [i, item] of list.entries()) {
    const message = messageIn(item);
    if (!message?.content || message.content.length > LIMITS.characters) {
      throw new InputError(
        `${where}, message ${i + 1} cannot be used. Give it the role system, user or assistant, and a text of 1 to ${LIMITS.characters.toLocaleString('en')} characters.`,
      );
    }
    if (message.role !== 'assistant') waiting.push(message);
    else if (waiting.length === 0) {
      throw new InputError(`${where}, message ${i + 1} answers nothing. Put a user’s message before it.`);
    } else {
      turns.push({ prompt: joinMessages(waiting), reply: message.content });
      waiting = [];
    }
  }
  if (waiting.length > 0 || turns.length === 0) {
    throw new InputError(`${where} does not end with the assistant’s reply. Add it, or remove the row.`);
  }
  return turns;
}

export function readDemonstrations([{ name, text }]: readonly TextFile[]): Demonstrations {
  const conversations = readJsonRecords(text, name).map(({ row, value }) => turnsIn(value, `${name}, row ${row}`));
  if (conversations.length === 0) {
    throw new InputError(`${name} has no conversations. Write one a line, like ${EXAMPLE}.`);
  }
  return { source: baseName(name), conversations };
}
