/** What each reward pays for a reply, from 0 to 1. */
import { median } from 'd3-array';
import { range } from '../../core/arrays.ts';
import type { ChatModel } from '../../core/chat.ts';
import type { RunScript } from '../../core/env.ts';
import { quote } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { isRecord } from '../../core/parse.ts';
import { wordsOf } from '../../core/words.ts';
import { keyOf } from '../answers/final-answer.ts';
import { compareFields, fenced, isJsonAnswer, jsonTextIn } from '../answers/json-fields.ts';
import { isMathsAnswer, sameValue } from '../answers/same-value.ts';
import { containsText, overlap, readingsOf, sameText } from '../answers/words.ts';
import { spreadOver, textOf, type Question, type QuestionSet } from '../questions/set.ts';
import { labelAmong, labelsOf } from './labels.ts';
import { matches } from './pattern.ts';
import { comparesAnswers, parsed, tasksOf, type Mark, type OwnTaskSettings, type RewardName } from './settings.ts';

interface Case {
  reply: string;
  question: Question;
  settings: OwnTaskSettings;
  chat?: ChatModel;
  runScript?: RunScript;
}

const TOP_SCORE = 10;
/** Of a graded reward. */
const PASS_MARK = 0.5;
/** Longer answers are sentences, which no model repeats word for word. */
const LONG_ANSWER_WORDS = 8;
const NAMED_FIELDS = 5;
/** Data sets store the answer to a question of yes or no as true or false. */
const YES_OR_NO = new Map(Object.entries({ true: 'yes', false: 'no' }));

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

const referencesOf = ({ answer, accepted = [] }: Question): string[] => [answer, ...accepted];

const hasLongAnswers = cachedFor(
  ({ train }: QuestionSet) =>
    median(spreadOver(train, 1000), ({ answer }) => wordsOf(keyOf(answer)).length)! > LONG_ANSWER_WORDS,
);

/** What `auto` stands for in this row. Under `exact`, JSON is compared by its fields. */
function automatic({ question, settings }: Case): RewardName {
  if (isJsonAnswer(question.answer)) return 'exact';
  if (isMathsAnswer(question.answer, question.prompt)) return 'numeric';
  return hasLongAnswers(tasksOf(settings)) ? 'overlap' : 'exact';
}

/** Undefined unless the reply names one of the file's labels, which is then right or wrong as a whole. */
function labelMark({ reply, question, settings }: Case): boolean | undefined {
  const labels = labelsOf(settings);
  if (labels.length === 0) return;
  const label =
    labelAmong(labels, reply) ??
    readingsOf(reply)
      .flatMap((reading) => labelAmong(labels, reading) ?? [])
      .at(0);
  if (label === undefined) return;
  // An option's text may be another option's letter.
  return labelAmong(question.options ? [question.answer] : referencesOf(question), label) !== undefined;
}

function fieldMark(reply: string, reference: string): Mark {
  const { share, wrong } = compareFields(reply, reference);
  const named = wrong.slice(0, NAMED_FIELDS).map((path) => quote(path, 30));
  return { paid: share, isMet: share === 1, remark: named.length > 0 ? `wrong: ${named.join(', ')}` : undefined };
}

const markOf = (verdict: boolean | Mark): Mark => (typeof verdict === 'boolean' ? { paid: Number(verdict) } : verdict);

/** The best that the reply gets against any accepted answer. */
const against =
  (compare: (reply: string, reference: string, given: Case) => boolean | Mark) =>
  (given: Case): Mark =>
    referencesOf(given.question)
      .flatMap((reference) => [reference, YES_OR_NO.get(reference.toLowerCase()) ?? []].flat())
      .map((reference) => markOf(compare(given.reply, reference, given)))
      .reduce((best, next) => (next.paid > best.paid ? next : best));

function exact(reply: string, reference: string): boolean | Mark {
  if (!isJsonAnswer(reference)) return sameText(reply, reference);
  const { isMet, remark } = fieldMark(reply, reference);
  return { paid: Number(isMet), remark };
}

function json(given: Case): boolean | Mark {
  const { reply, question, settings } = given;
  if (!settings.shape && isJsonAnswer(question.answer)) return against(fieldMark)(given);
  return hasShape(parsed(jsonTextIn(reply)), settings.shape ? parsed(settings.shape) : {});
}

const RULES: Record<Exclude<RewardName, 'auto'>, (given: Case) => boolean | Mark | Promise<boolean | Mark>> = {
  exact: against(exact),
  numeric: against((reply, reference, { question }) => sameValue(reply, reference, textOf(question))),
  contains: against((reply, reference) =>
    isJsonAnswer(reference) ? exact(reply, reference) : containsText(reply, reference),
  ),
  overlap: against((reply, reference) =>
    isJsonAnswer(reference) ? fieldMark(reply, reference) : { paid: overlap(reply, reference) },
  ),
  pattern: ({ reply, settings }) => matches(settings.pattern, reply),
  json,
  length({ reply, settings }) {
    const count = wordsOf(reply).length;
    return count >= settings.minWords && count <= settings.maxWords;
  },
  judge: (given) => given.reply !== '' && judged(given),
  tests: async ({ reply, question, runScript }) =>
    (await import('./code-tests.ts')).runTests(fenced(reply), question, runScript!),
};

/** `rule` is how the reply was compared, which for `auto` and for a label is not the reward's own name. */
export async function markFor(name: RewardName, given: Case): Promise<Mark & { rule: string; isMet: boolean }> {
  const asLabel = comparesAnswers(name) ? labelMark(given) : undefined;
  if (asLabel !== undefined) return { rule: name === 'auto' ? 'label' : name, paid: Number(asLabel), isMet: asLabel };
  const rule = (name === 'auto' ? automatic(given) : name) as keyof typeof RULES;
  const mark = markOf(await RULES[rule](given));
  return { rule, isMet: mark.paid >= PASS_MARK, ...mark };
}
