/** Finds the answer in a reply that also reasons. Every reward that compares with a reference starts here. */
import { AND, ANSWER, HEDGE, IS, matcher, NEGATION, OR, RETRACTION, SECOND_THOUGHT } from './lexicon.ts';

export interface FinalAnswer {
  text: string;
  /** What set it apart. Without a marker it is the reply's last sentence. */
  marker?: 'box' | 'tag' | 'label';
  /** The whole line, which matters where a full stop may be part of the answer. */
  line?: string;
}

interface Marked extends FinalAnswer {
  start: number;
  end: number;
}

const THOUGHT = '(?:think|thinking|thought|reasoning|scratchpad)';
const THOUGHT_END = matcher(`</${THOUGHT}>`);
const THOUGHT_START = matcher(`<${THOUGHT}>`);

const BOX = /\\(?:boxed|fbox)\s*(?:\{|(?<= )(?=[^\s{]))/g;
const TAG = /<answer>((?:(?!<\/?answer>)[^])*)(?:<\/answer>)?/gi;
/** GSM8K's two labels, and a word for "answer" before a colon, a verb or the end of a heading. */
const LABEL = matcher(
  String.raw`(?<!#)####(?!#)(?![ \t]*\p{L}[^\n]*\n\s*\S)|^A:|${ANSWER}(?:[ \t*]*(?:[:：=]|${IS}[ \t*]*[:：]?)|(?<=^[#* \t]{0,9}(?:final )?\p{L}{2,10})\**(?=\n))`,
  'gm',
);

const SENTENCE_END = /(?<!\b(?:St|Mr|Mrs|Ms|Dr|Mt|vs))[.!?][$)"”*]*\s+(?=[\p{Lu}\p{Lo}])|[。！？]|\n/gu;
/** Between two operands, the same mark is a power. */
const BOLD = /(?<![\w)])\*\*|\*\*(?![\w(])/g;
const CLAUSE_START = /[.!?,;:，。；：\n]/;
const SOMETHING = /[\p{L}\p{N}\p{S}]/u;

const [IS_NEGATED, IS_HEDGED, IS_RETRACTED] = [NEGATION, HEDGE, RETRACTION].map((words) => matcher(words));
const ENDS_NEGATED = matcher(String.raw`${NEGATION}(?: (?:be|equal|to))*[^\p{L}\p{N}]*$`);
const STARTS_NEGATED = matcher(String.raw`^[\s$)\]\\]*(?:${IS} )?${NEGATION}`);
const STARTS_DOUBTING = matcher(
  String.raw`^[^\p{L}\p{N}]*(?:but |however, )?(?:it |that |this |i(?:['’]m| am) )?(?!alternatively, we)${SECOND_THOUGHT}`,
);
const ALTERNATIVE = matcher(String.raw`^[\s$),\\]*(?:text\{ ?)?${OR}`);
/** What stands just outside a box may still change its number. */
const MINUS_BEFORE = /(?:^|[=$(]|\p{L}{2} ) ?([-−])$/u;
const SCALE_AFTER = /^[$ ]*((?:thousand|[mb]illion)\b|[万亿])/;
const JOINING = matcher(String.raw`\\[a-z]+|${AND}|${OR}`, 'g');

/** What follows the last block of reasoning. A block that never closes has no answer in it. */
export function afterReasoning(reply: string): string {
  return reply.split(THOUGHT_END).at(-1)!.split(THOUGHT_START)[0].trim();
}

/** Where the brace that opens just before `from` closes. */
function closingBrace(text: string, from: number): number | undefined {
  let depth = 1;
  for (let at = from; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at;
  }
}

function boxesIn(text: string): Marked[] {
  const boxes: Marked[] = [];
  for (const { 0: opening, index: start } of text.matchAll(BOX)) {
    const from = start + opening.length;
    // Without braces, a box holds the one number after it.
    const to = opening.endsWith('{')
      ? closingBrace(text, from)
      : from + /^(?:\d+(?:\.\d+)?)?/.exec(text.slice(from))![0].length;
    if (to === undefined) break;
    if (boxes.length > 0 && start < boxes.at(-1)!.end) boxes.pop();
    if (to > from) {
      boxes.push({ marker: 'box', text: text.slice(from, to).trim(), start, end: to + Number(text[to] === '}') });
    }
  }
  return boxes;
}

const tagsIn = (text: string): Marked[] =>
  [...text.matchAll(TAG)].map(({ 0: whole, 1: inner, index: start }) => ({
    marker: 'tag',
    text: inner.trim(),
    start,
    end: start + whole.length,
  }));

function sentencesOf(text: string): { text: string; end: number }[] {
  const ends = [...[...text.matchAll(SENTENCE_END)].map(({ 0: mark, index }) => index + mark.length), text.length];
  return ends
    .map((end, i) => ({
      text: text
        .slice(ends[i - 1] ?? 0, end)
        .replace(BOLD, '')
        .trim(),
      end,
    }))
    .filter((sentence) => SOMETHING.test(sentence.text.replace(/[`$]/g, '')));
}

/** A sentence's exclamation mark is no factorial. */
const withoutExclamation = (sentence: string): string => sentence.replace(/!+$/, '');

function lastLabelIn(text: string): Marked | undefined {
  const label = [...text.matchAll(LABEL)].at(-1);
  if (!label) return;
  const from = label.index + label[0].length;
  const [first] = sentencesOf(text.slice(from));
  if (!first) return;
  const end = from + first.end;
  const rest = text[end - 1] === '\n' ? '' : text.slice(end).split('\n')[0];
  return {
    marker: 'label',
    text: /\p{L}\s*$/u.test(label[0]) ? withoutExclamation(first.text) : first.text,
    line: `${first.text} ${rest}`.trim(),
    start: label.index,
    end,
  };
}

/** Boxes or tags in one sentence, or with no words between them, are the parts of one answer. */
function lastGroup(text: string, marked: readonly Marked[]): Marked | undefined {
  let first = marked.length - 1;
  if (first < 0) return;
  for (; first > 0; first--) {
    const between = text.slice(marked[first - 1].end, marked[first].start);
    const hasWords = /\p{L}{2}|\d/u.test(between.replace(JOINING, ''));
    if (hasWords && between.search(SENTENCE_END) >= 0) break;
  }
  const group = marked.slice(first);
  const parts = group.map(({ text: part, start }) => {
    const name = /(?<![\p{L}\\])[a-z](?:_\{?\d\}?)? ?= ?$/iu.exec(text.slice(Math.max(0, start - 12), start));
    return group.length > 1 && name ? name[0] + part : part;
  });
  return { ...group[0], text: [...new Set(parts)].join(', '), end: group.at(-1)!.end };
}

function lastMarked(text: string): Marked | undefined {
  const enclosed = [lastGroup(text, boxesIn(text)), lastGroup(text, tagsIn(text))]
    .filter((some) => some !== undefined)
    .sort((a, b) => a.end - b.end)
    .at(-1);
  const label = lastLabelIn(text);
  if (!enclosed || !label) return enclosed ?? label;
  // "This answer is correct" gives no new answer.
  const isNew =
    label.start >= enclosed.end && (/\d/.test(label.text) || text.slice(label.start, label.end).includes(':'));
  return isNew ? label : enclosed;
}

/** Whether what follows an answer takes it back, and does not come round to it again. */
function isTakenBack(answer: string, rest: string): boolean {
  const sentences = sentencesOf(rest).map(({ text }) => text);
  if (sentences.some((sentence) => IS_RETRACTED.test(sentence))) return true;
  if (!sentences.some((sentence) => STARTS_DOUBTING.test(sentence))) return false;
  const [first, again] = [answer, rest].map((text) => (text.match(/-?\d+(?:[.,]\d+)*/g) ?? []).join(' '));
  return !first || !` ${again}`.endsWith(` ${first}`);
}

function standing({ start, end, ...answer }: Marked, text: string): FinalAnswer | undefined {
  const before = text
    .slice(Math.max(0, start - 200), start)
    .split(CLAUSE_START)
    .at(-1)!;
  if (IS_HEDGED.test(before)) return;
  if (answer.marker === 'label') {
    return IS_NEGATED.test(before) || isTakenBack(answer.text, text.slice(end)) ? undefined : answer;
  }
  const after = text.slice(end);
  if (ENDS_NEGATED.test(before) || STARTS_NEGATED.test(after)) return;
  if (ALTERNATIVE.test(after)) return { ...answer, text: `${answer.text} ${sentencesOf(after)[0].text}` };
  if (isTakenBack(answer.text, after)) return;
  const sign = MINUS_BEFORE.exec(before)?.[1] ?? '';
  const scale = SCALE_AFTER.exec(after)?.[1] ?? '';
  if (sign || scale) return { ...answer, text: `${sign}${answer.text} ${scale}`.trim() };
  // A tag may hold a box, or a sentence with a label.
  return (answer.marker === 'tag' && markedAnswer(answer.text)) || answer;
}

/** The last answer that the text marks as one. Undefined if it marks none, or denies or doubts it. */
export function markedAnswer(reply: string): FinalAnswer | undefined {
  const text = afterReasoning(reply);
  const marked = lastMarked(text);
  return marked && standing(marked, text);
}

/**
 * The last box, tag or label, or else the last sentence in which `sought` is found.
 * Undefined if the reply denies that answer, doubts it or takes it back.
 */
export function finalAnswer(reply: string, sought = SOMETHING): FinalAnswer | undefined {
  const text = afterReasoning(reply);
  const marked = lastMarked(text);
  if (marked) return standing(marked, text);
  const sentences = sentencesOf(text);
  const last = sentences.findLast((sentence) => sought.test(sentence.text)) ?? sentences.at(-1);
  if (!last || isTakenBack(last.text, text.slice(last.end))) return;
  const line = text.slice(0, last.end).trimEnd().split('\n').at(-1)!;
  return { text: /\p{L}{2}/u.test(last.text) ? withoutExclamation(last.text) : last.text, line };
}

/** The answer that a reference stands for. A worked one shows its steps first. */
export const keyOf = (reference: string): string =>
  markedAnswer(reference)?.text || afterReasoning(reference) || reference;
