import { InputError } from './errors.ts';

export interface Message {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

/** What a chat model can be asked to do. Methods ask for the last six. */
export const ROLES = [
  'policy',
  'oracle',
  'judge',
  'teacher',
  'critic',
  'gradient',
  'optimizer',
  'evaluator',
  'refiner',
  'backup',
] as const;
export type Role = (typeof ROLES)[number];

/** A text in a structured reply. */
export interface Field {
  name: string;
  choices?: readonly string[];
}

export interface ChatRequest {
  /** A system message comes first if at all, and a user's last. */
  messages: readonly Message[];
  /** The reply is then exactly one of these, whatever `maxTokens` is. */
  choices?: readonly string[];
  /** Asks for a JSON object of these, with `maxTokens` for each. The caller checks it: a server may ignore the request. */
  fields?: readonly Field[];
  maxTokens: number;
  temperature: number;
  /** Any whole number. Neighbours give unrelated replies. */
  seed: number;
  signal?: AbortSignal;
  /** Hears the reply so far, where the model streams. */
  onText?(text: string): void;
}

export interface ChatModel {
  /** Throws ContextOverflow if the messages are too long. Nothing is cut silently. */
  reply(request: ChatRequest): Promise<string>;
  close(): void;
}

export class ContextOverflow extends InputError {
  constructor(model: string) {
    super(`The conversation does not fit the context of ${model}. Shorten it, or use a model with a longer context.`);
  }
}

/** Tries ever shorter forms of a request until one fits. */
export async function firstThatFits<Form, Result>(
  forms: readonly Form[],
  attempt: (form: Form) => Promise<Result>,
): Promise<Result> {
  for (let i = 0; ; i++) {
    try {
      return await attempt(forms[i]);
    } catch (error) {
      if (!(error instanceof ContextOverflow) || i === forms.length - 1) throw error;
    }
  }
}

/** `count`, half of it, and so on down to 0. */
export function halvings(count: number): number[] {
  return count > 0 ? [count, ...halvings(Math.floor(count / 2))] : [0];
}

/** A template may have opened the thought already, and a token limit may leave it open. */
const THOUGHT = /^\s*<(think|thinking)>.*?(<\/\1>\s*|$)|^(?:(?!<think>).)*?<\/think>\s*/s;

/** A reasoning model's reply, without the thought at its head. */
export const withoutThought = (reply: string): string => reply.replace(THOUGHT, '');

export function withoutThoughts(chat: ChatModel): ChatModel {
  return { reply: async (request) => withoutThought(await chat.reply(request)), close: () => chat.close() };
}
