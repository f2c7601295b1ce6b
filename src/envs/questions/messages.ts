/** Conversations as data sets hold them: lists of messages in any of the usual forms, or text with a chat template. */
import { isRecord, lowerKeys } from '../../core/parse.ts';
import { plainText } from '../tables/json.ts';
import { listIn, structureIn, textIn } from '../tables/sheet.ts';
import { RowFault } from './left-out.ts';

/** A tool call is a message of the assistant's, as JSON. Its result is a message of the tool's. */
export interface Turn {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
}

const SPEAKERS: Record<Turn['role'], string> = {
  system: 'system developer',
  user: 'user human prompter instruction input',
  assistant: 'assistant gpt chatgpt model bot ai response function_call tool_call',
  tool: 'tool function observation ipython tool_response function_response tool_result',
};
const ROLE_OF = new Map(
  Object.entries(SPEAKERS).flatMap(([role, names]) => names.split(' ').map((name) => [name, role as Turn['role']])),
);

function callText(call: unknown): string {
  const fields = isRecord(call) ? call : {};
  const { name, input, args = input, arguments: given = args } = isRecord(fields.function) ? fields.function : fields;
  return plainText({ name, arguments: structureIn(given) ?? given ?? {} });
}

/** Undefined for an image, a sound or a file. */
function contentText(content: unknown): string | undefined {
  if (Array.isArray(content)) {
    const parts = content.map(contentText);
    return parts.includes(undefined) ? undefined : parts.filter(Boolean).join('\n');
  }
  if (!isRecord(content)) return textIn(content);
  if (content.type === 'tool_use') return callText(content);
  if (content.type === 'tool_result') return contentText(content.content);
  if (content.type === 'thinking') return '';
  if (typeof content.text === 'string') return textIn(content.text);
  return /image|audio|video|file|document/.test(String(content.type ?? Object.keys(content)))
    ? undefined
    : textIn(content);
}

const speakerOf = ({ role, from, speaker }: Record<string, unknown>): unknown => role ?? from ?? speaker;

/** OpenAI's and Anthropic's `role` and `content`, ShareGPT's `from` and `value`, or Gemini's `parts`. */
function turnIn(message: unknown, index: number): Turn {
  const fields = isRecord(message) ? lowerKeys(message) : {};
  const role = ROLE_OF.get(textIn(speakerOf(fields)).toLowerCase());
  const content = fields.content ?? fields.value ?? fields.text ?? fields.parts;
  const text = contentText(content);
  if (!role || text === undefined) {
    throw new RowFault(
      role ? 'a message that is not text' : 'a message with an unknown role',
      `, message ${index + 1} cannot be used. Give it the role system, user, assistant or tool, and only text.`,
    );
  }
  const calls = listIn(fields.tool_calls) ?? (fields.function_call ? [structureIn(fields.function_call)] : []);
  const isResult = Array.isArray(content) && content.some((part) => part?.type === 'tool_result');
  return { role: isResult ? 'tool' : role, content: [text, ...calls.map(callText)].filter(Boolean).join('\n') };
}

const NAME = '(system|developer|user|assistant|model|tool|ipython|observation)';
const TEXT_START = /^(<s>|<bos>|<\|begin_of_text\|>|<｜begin▁of▁sentence｜>)\s*/;
const END_MARKER =
  '<\\|(?:im_end|eot_id|eom_id|end|endoftext|end_of_text|return)\\|>|<end_of_turn>|<eos>|</s>|<｜end▁of▁sentence｜>';
const LAST_END_MARKER = new RegExp(`(?:${END_MARKER})$`);

/** What opens a turn in each family of chat templates. The first group that takes part names the speaker. */
const OPENERS = [
  `<\\|im_start\\|>${NAME}(?:<\\|im_sep\\|>)?`,
  `<\\|start_header_id\\|>${NAME}<\\|end_header_id\\|>`,
  `<start_of_turn>${NAME}`,
  `<[|｜]${NAME}[|｜]>`,
  '(?:<s>)?(\\[INST\\] ?<<SYS>>|\\[INST\\]|<</SYS>>|\\[/INST\\])',
  '(?:^|\\n\\n|### )(system|human|assistant):',
  '### (instruction|input|response):',
].map((opener) => new RegExp(opener, 'gi'));
const INST_ROLES: Record<string, Turn['role']> = { '[INST]': 'user', '<</SYS>>': 'user', '[/INST]': 'assistant' };

/** A reply as a model's would be scored: without the markers that end it. `</s>` may also close HTML's `<s>`. */
export function withoutEndMarkers(text: string): string {
  let bare = text.trim();
  for (;;) {
    const marker = LAST_END_MARKER.exec(bare.slice(-30))?.[0];
    if (!marker || (marker === '</s>' && bare.includes('<s>'))) return bare;
    bare = bare.slice(0, -marker.length).trimEnd();
  }
}

/** Only a text that starts with a marker counts, so that one which merely speaks of markers stays as it is. */
function templatedTurns(written: string): Turn[] | undefined {
  const text = written.replace(TEXT_START, '');
  if (!/^(<|\[INST|### |(system|human):)/i.test(text)) return;
  const opener = OPENERS.find((some) => text.search(some) === 0);
  const marks = opener ? [...text.matchAll(opener)] : [];
  const turns = marks.map(({ 0: mark, 1: name, index }, i): Turn => {
    const role = ROLE_OF.get(name.toLowerCase()) ?? INST_ROLES[name.toUpperCase()] ?? 'system';
    return { role, content: withoutEndMarkers(text.slice(index + mark.length, marks[i + 1]?.index)) };
  });
  // Plain words such as "System:" also start ordinary texts.
  const isChat = /^[<[]/.test(text) ? turns.length > 0 : turns.some(({ role }) => role === 'assistant');
  return isChat ? turns : undefined;
}

function isMessage(value: unknown): boolean {
  const fields = isRecord(value) ? lowerKeys(value) : {};
  const hasText = ['content', 'value', 'text', 'parts'].some((key) => key in fields);
  return hasText && ROLE_OF.has(textIn(speakerOf(fields)).toLowerCase());
}

/** One sound message makes a list a conversation, so that a broken one beside it is named. */
function messagesIn(cell: unknown): unknown[] | undefined {
  const list = listIn(cell);
  return list?.some(isMessage) ? list : undefined;
}

export const isTemplated = (cell: unknown): boolean =>
  typeof cell === 'string' && templatedTurns(cell.trim()) !== undefined;

export const isChat = (cell: unknown): boolean => messagesIn(cell) !== undefined || isTemplated(cell);

/** Undefined if the cell holds no conversation. Empty turns, such as the one that a template leaves open, are dropped. */
export function turnsIn(cell: unknown): Turn[] | undefined {
  const turns = messagesIn(cell)?.map(turnIn) ?? (typeof cell === 'string' ? templatedTurns(textIn(cell)) : undefined);
  return turns?.filter(({ content }) => content);
}

/** A prompt and a reply, each of them text or messages, as one conversation. The reply may repeat all of it. */
export function exchangeOf(prompt: Turn[], reply: Turn[] = []): Turn[] {
  if (!reply.some(({ role }) => role === 'user')) return [...prompt, ...reply];
  const system = reply[0].role === 'system' ? [] : prompt.filter(({ role }) => role === 'system');
  return [...system, ...reply];
}

const TITLES: Record<Turn['role'], string> = { system: 'System', user: 'User', assistant: 'Assistant', tool: 'Tool' };

/** What the user alone said stands bare. A dialogue names who speaks. */
export function dialogueText(turns: readonly Turn[]): string {
  const isBare = turns.every(({ role }) => role === 'user');
  return turns.map(({ role, content }) => (isBare ? content : `${TITLES[role]}: ${content}`)).join('\n\n');
}
