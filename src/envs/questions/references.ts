/** The right answers in a cell: one, or a list of which any will do. */
import { quote } from '../../core/errors.ts';
import { isRecord, lowerKeys } from '../../core/parse.ts';
import { isNumber, isText } from '../tables/json.ts';
import { listIn, structureIn, textIn, type Sheet } from '../tables/sheet.ts';
import { isLabelName, isReplyName, type Columns } from './columns.ts';
import { RowFault } from './left-out.ts';
import { keyOf } from './mapping.ts';

const isTextList = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);

/** Answers that come with a record of where they stand or how else they are written, as in SQuAD and TriviaQA. */
function annotatedAnswers(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) {
    const lists = value.map(annotatedAnswers);
    return lists.length > 0 && !lists.includes(undefined) ? lists.flat() : undefined;
  }
  if (!isRecord(value)) return;
  const fields = lowerKeys(value);
  if ('answer_start' in fields && 'text' in fields) return [fields.text].flat();
  if (isTextList(fields.aliases) && isText(fields.value)) return [fields.value, ...fields.aliases];
  const [only, ...others] = Object.keys(fields).filter((key) => key !== 'types');
  const isList = others.length === 0 && /^(text|target|spans|answers|aliases)$/.test(only) && isTextList(fields[only]);
  return isList ? (fields[only] as string[]) : undefined;
}

/** In JSON, a text that looks like a list is that text. In a grid, a list of numbers may be an interval. */
function structureOf({ isGrid }: Sheet, cell: unknown): object | undefined {
  if (typeof cell !== 'string') return structureIn(cell);
  const structure = isGrid ? structureIn(cell) : undefined;
  return Array.isArray(structure) && structure.some(isNumber) ? undefined : structure;
}

/**
 * Whether a column's lists hold answers of which any will do. Otherwise each list is one answer, as it is where the
 * task is to pick out or to sort: then some lists are empty, or hold numbers, or come wholly from the prompt.
 */
function listsAlternatives(sheet: Sheet, { prompt, context, answer: [answer] }: Columns): boolean {
  const lists = sheet.rows.flatMap(({ cells }) => {
    const list = structureOf(sheet, cells[answer]);
    return Array.isArray(list) && !annotatedAnswers(list) ? { list, cells } : [];
  });
  const isPlain = (item: unknown): boolean => typeof item !== 'object';
  if (lists.every(({ list }) => list.length === 0)) return true;
  const name = sheet.columns[answer];
  if (isReplyName(name) || isLabelName(name)) return false;
  if (lists.every(({ list }) => list.length === 1 && isPlain(list[0]))) return true;
  if (!lists.every(({ list }) => list.length > 0 && isTextList(list))) return false;
  // A name in the plural says so itself.
  if (/(answers|references|targets)$/.test(keyOf(name))) return true;
  return lists.some(({ list, cells }) => {
    const shown = [...prompt, ...context].map((at) => textIn(cells[at]).toLowerCase()).join('\n');
    return list.length > 1 && list.some((item) => !shown.includes(textIn(item).toLowerCase()));
  });
}

const FORMULA_ERROR = /^#(DIV\/0!|N\/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|WERT!|NV|BEZUG!)$/;
const NO_NUMBER = /^(nan|n\/?a|<na>|null)$/i;

/** Gives a test for what programs write where a value is missing. Among words, "n/a" may be a label. */
function gapTest({ rows }: Sheet, answer: number): (text: string) => boolean {
  const isNumeric = (text: string): boolean => !/\p{L}{2}/u.test(text) || NO_NUMBER.test(text);
  const texts = rows.map(({ cells }) => textIn(cells[answer])).filter((text) => !FORMULA_ERROR.test(text));
  const areNumbers = texts.some((text) => /\d/.test(text)) && texts.every(isNumeric);
  return (text) => FORMULA_ERROR.test(text) || (areNumbers && NO_NUMBER.test(text));
}

/** Gives the answers in a row's cells, the reference first. None where the data set says that there is none. */
export function answerReader(sheet: Sheet, columns: Columns): (cells: readonly unknown[]) => string[] {
  const [answer] = columns.answer;
  const [accepted] = columns.accepted;
  const areAlternatives = listsAlternatives(sheet, columns);
  const mayBeAnnotated = answer !== undefined && !isReplyName(sheet.columns[answer]);
  const isGap = gapTest(sheet, answer);
  return (cells) => {
    const structure = structureOf(sheet, cells[answer]);
    const listed = areAlternatives && Array.isArray(structure) ? structure : undefined;
    const own = (mayBeAnnotated ? annotatedAnswers(structure) : undefined) ?? listed ?? [cells[answer]];
    if (own.length === 0) return [];
    const further = listIn(cells[accepted]) ?? textIn(cells[accepted]).split(/[\n|;]/);
    const texts = [...own, ...further].map(textIn);
    if (columns.options.length === 0 && isGap(texts[0])) {
      const detail = ` has ${quote(texts[0])} in place of an answer. Fill it in, or remove the row.`;
      throw new RowFault('an error or a missing value in place of the answer', detail);
    }
    return [...new Set([texts[0], ...texts.filter(Boolean)])];
  };
}

/**
 * Whether the rows hold what a rule needs, and no answer to compare with. In Countdown any sum of the numbers that
 * makes the target is right, and the target itself is not.
 */
export function needsRule(sheet: Sheet, { answer: [answer] }: Columns): boolean {
  const [{ cells }] = sheet.rows;
  const keys = sheet.columns.map(keyOf);
  const hasNumbers = keys.some((key, at) => /(^|\.)(nums|numbers)$/.test(key) && listIn(cells[at])?.every(isNumber));
  if (hasNumbers && /(^|\.)target$/.test(keys[answer])) return true;
  const parameters = keys[answer] === keyOf('reward_model.ground_truth') && structureOf(sheet, cells[answer]);
  return isRecord(parameters) && !annotatedAnswers(parameters);
}
