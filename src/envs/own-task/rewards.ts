/** What each reward pays for a reply, from 0 to 1. */
import { groupBy, range, sum } from '../../core/arrays.ts';
import type { ChatModel } from '../../core/chat.ts';
import type { RunScript } from '../../core/env.ts';
import { InputError, messageOf, quote } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';
import { finalAnswer } from '../questions/final-answer.ts';
import { sameAnswer } from '../questions/same-answer.ts';
import { textOf, type Question } from '../questions/set.ts';
import { parsed, type OwnTaskSettings, type RewardName } from './settings.ts';

export interface Mark {
  paid: number;
  /** Why, where the number does not say. */
  remark?: string;
}

interface Case {
  reply: string;
  question: Question;
  settings: OwnTaskSettings;
  chat?: ChatModel;
  runScript?: RunScript;
}

const TOP_SCORE = 10;

/** Letter case, punctuation and English articles do not count, as in HotpotQA. A sign and a decimal point do. */
function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKC').toLowerCase().replaceAll('−', '-');
  const words =
    plain.match(/(?<![\p{L}\p{N}])-\d+(?:\.\d+)*|\d+(?:\.\d+)+|[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? plain.match(/\S+/g) ?? [];
  const telling = words.filter((word) => !/^(a|an|the)$/.test(word));
  return telling.length > 0 ? telling : words;
}

const plainForm = (text: string): string => wordsOf(text).join(' ');

/** F1 over words. */
function overlap(reply: string, answer: string): number {
  const [said, wanted] = [wordsOf(reply), wordsOf(answer)];
  const counts = groupBy(said, (word) => word);
  const shared = sum(
    [...groupBy(wanted, (word) => word)].map(([word, { length }]) => Math.min(length, counts.get(word)?.length ?? 0)),
  );
  return (2 * shared) / (said.length + wanted.length);
}

/** The last block of code, or else everything. */
function fenced(reply: string): string {
  const blocks = reply.split('```').filter((_, i) => i % 2 === 1);
  return blocks.at(-1)?.replace(/^\w*[ \t]*\n/, '') ?? reply;
}

function hasShape(value: unknown, example: unknown): boolean {
  if (example === null) return value !== undefined;
  if (Array.isArray(example)) {
    return Array.isArray(value) && (example.length === 0 || value.every((item) => hasShape(item, example[0])));
  }
  if (!isRecord(example)) return typeof value === typeof example;
  return (
    isRecord(value) &&
    Object.entries(example).every(([key, inner]) => Object.hasOwn(value, key) && hasShape(value[key], inner))
  );
}

let compiled: { pattern: string; matches(text: string): boolean } | undefined;

/** RE2 takes time in proportion to the text, so no pattern can run away. */
async function matches(pattern: string, reply: string): Promise<boolean> {
  const { RE2JS } = await import('re2js');
  try {
    if (compiled?.pattern !== pattern) {
      const expression = RE2JS.compile(pattern);
      compiled = { pattern, matches: (text) => expression.test(text) };
    }
  } catch (error) {
    throw new InputError(
      `The pattern ${quote(pattern)} cannot be used (${messageOf(error)}). Write it without lookarounds and backreferences, and close every bracket.`,
    );
  }
  return compiled.matches(reply);
}

async function judged({ reply, question, settings, chat }: Case): Promise<Mark> {
  const parts = {
    Prompt: textOf(question),
    'Reference answer': question.answer,
    Reply: reply,
    Criterion: settings.criterion,
  };
  const shown = Object.entries(parts).flatMap(([name, part]) => (part ? `${name}: ${part}` : []));
  const score = await chat!.reply({
    messages: [
      {
        role: 'system',
        content: `You grade a reply. Give a score from 0 (criterion not met) to ${TOP_SCORE} (fully met), and nothing else.`,
      },
      { role: 'user', content: shown.join('\n\n') },
    ],
    choices: range(TOP_SCORE + 1).map(String),
    maxTokens: 4,
    temperature: 0,
    seed: 0,
  });
  return { paid: Number(score) / TOP_SCORE };
}

const RULES: Record<RewardName, (given: Case) => boolean | Mark | Promise<boolean | Mark>> = {
  exact: ({ reply, question }) =>
    [reply, finalAnswer(reply)].some((said) => plainForm(said) === plainForm(question.answer)),
  numeric: ({ reply, question }) => sameAnswer(reply, finalAnswer(question.answer)),
  contains: ({ reply, question }) => ` ${plainForm(reply)} `.includes(` ${plainForm(question.answer)} `),
  overlap: ({ reply, question }) => ({
    paid: Math.max(...[reply, finalAnswer(reply)].map((said) => overlap(said, question.answer))),
  }),
  pattern: ({ reply, settings }) => matches(settings.pattern, reply),
  json({ reply, question, settings }) {
    const own = parsed(question.answer);
    return hasShape(
      parsed(fenced(reply)),
      settings.shape ? parsed(settings.shape) : own && typeof own === 'object' ? own : {},
    );
  },
  length({ reply, settings }) {
    const count = reply.match(/\S+/g)?.length ?? 0;
    return count >= settings.minWords && count <= settings.maxWords;
  },
  judge: (given) => given.reply !== '' && judged(given),
  tests: async ({ reply, question, runScript }) =>
    (await import('./code-tests.ts')).runTests(fenced(reply), question, runScript!),
};

export async function markFor(name: RewardName, given: Case): Promise<Mark> {
  const mark = await RULES[name](given);
  return typeof mark === 'boolean' ? { paid: Number(mark) } : mark;
}
