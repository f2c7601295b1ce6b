/** Reads a person's table of objects and answers. */
import { z } from 'zod';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, lowerKeys, validate } from '../../core/parse.ts';
import { listOfNames } from '../tables/notes.ts';
import { firstSheet, jsonIn, type OpenedFile } from '../tables/open.ts';
import { textIn, withNestedColumns, type Layout, type Sheet } from '../tables/sheet.ts';
import { keyOf, LIMITS, tableSchema, type Table } from './table.ts';

const NAME_COLUMN = /^\s*(object|name)\s*$/i;
const QUESTION = /[?？]\s*$/;
const LAYOUT: Layout = { isKnownName: (name) => NAME_COLUMN.test(name) || QUESTION.test(name) };

const YES = /^(1|yes|y|true|ja|oui|sí|si|sim|wahr|vrai|verdadero)$/;
const NO = /^(0|no|n|false|nein|non|não|nee|falsch|faux|falso)$/;
const RATING = /^[1-5]$/;
/** On a scale of 1 to 5. */
const LOWEST_YES = 4;

const tidy = (cell: unknown): string => textIn(cell).replace(/\s+/g, ' ');

/** Spreadsheets and pandas write a whole number as 1.0, 1,0 or 1e+00 too. */
const answerText = (cell: unknown): string =>
  textIn(cell)
    .toLowerCase()
    .replace(/^\+?(\d)([.,]0+)?(e\+?0+)?$/, '$1');

const isAnswer = (text: string): boolean => YES.test(text) || NO.test(text) || RATING.test(text);

const answerRows = z.array(z.union([z.string(), z.array(z.unknown())], 'use a list of answers, or a string of digits'));
const listsSchema = z.object({ objects: z.array(z.string()), questions: z.array(z.string()), answers: answerRows });

/** The form in which a run stores its table: lists of objects, of questions and of rows of answers. */
function listsSheet(json: Record<string, unknown>, source: string): Sheet {
  const { objects, questions, answers } = validate(listsSchema, { answers: json.ratings, ...json }, source);
  if (answers.length !== objects.length) {
    throw new InputError(
      `${source} has ${objects.length} objects and ${answers.length} rows of answers. Give one each.`,
    );
  }
  checkCounts(objects.length, questions.length, source);
  const long = answers.findIndex(({ length }) => length > questions.length);
  if (long >= 0) {
    throw new InputError(
      `${source}, row ${long + 1} has more answers than there are questions. Remove one, or add its question.`,
    );
  }
  const rows = objects.map((object, i) => ({ row: i + 1, cells: [object, ...answers[i]] }));
  return { source, file: source, columns: ['object', ...questions], rows, isGrid: false, notes: [] };
}

function sheetOf(file: OpenedFile): Sheet {
  const json = jsonIn(file);
  const fields = json && 'whole' in json && isRecord(json.whole) ? lowerKeys(json.whole) : {};
  const isLists = Array.isArray(fields.objects) && !isRecord(fields.objects[0]);
  return isLists ? listsSheet(fields, file.name) : withNestedColumns(firstSheet(file, LAYOUT, json));
}

function checkCounts(objects: number, questions: number, source: string): void {
  if (objects > LIMITS.objects || questions > LIMITS.questions) {
    throw new InputError(
      `${source} has ${objects} objects and ${questions} questions. Keep it to ${LIMITS.objects} and ${LIMITS.questions}.`,
    );
  }
}

/** The column of names, the columns of questions, and the filled ones that are neither, such as remarks. */
function columnsOf({ columns, rows }: Sheet): { names: number; questions: number[]; unused: number[] } {
  const cellsOf = (at: number): string[] => rows.map(({ cells }) => answerText(cells[at]));
  const countsRows = (at: number): boolean =>
    /^(column \d+|unnamed: 0|id|no\.?|nr\.?|#|index|row)$/i.test(columns[at]) &&
    [0, 1].some((start) => cellsOf(at).every((text, i) => text === String(start + i)));
  const holdsAnswers = (at: number): boolean =>
    QUESTION.test(columns[at]) || (cellsOf(at).filter(isAnswer).length >= rows.length / 2 && !countsRows(at));
  const all = [...columns.keys()].filter((at) => !isRecord(rows[0]?.cells[at]));
  const others = all.filter((at) => !holdsAnswers(at) && cellsOf(at).some(Boolean));
  const names = all.find((at) => NAME_COLUMN.test(columns[at])) ?? others.find((at) => !countsRows(at)) ?? 0;
  return {
    names,
    questions: all.filter((at) => at !== names && holdsAnswers(at)),
    unused: others.filter((at) => at !== names),
  };
}

/** Each text must be one short line, and differ from the others. */
function checkNames(what: string, texts: readonly string[], longest: number, placeOf: (i: number) => string): void {
  const seen = new Set<string>();
  for (const [i, text] of texts.entries()) {
    const named = `${placeOf(i)}: the ${what} ${quote(text)}`;
    if (!keyOf(text)) throw new InputError(`${placeOf(i)} has no ${what}. Write one, or remove it.`);
    if (text.length > longest) throw new InputError(`${named} is too long. Shorten it to ${longest} characters.`);
    if (/\p{Cc}/u.test(text)) throw new InputError(`${named} has a control code. Write it as one line of text.`);
    if (seen.has(keyOf(text))) throw new InputError(`${named} is there twice. Remove or rename one.`);
    seen.add(keyOf(text));
  }
}

/** A 1 is yes among zeros and a firm no among ratings, so most of the other cells decide which the table holds. */
function holdsRatings(cells: readonly string[]): boolean {
  const telling = cells.filter((cell) => cell !== '1' && isAnswer(cell));
  return telling.filter((cell) => RATING.test(cell)).length > telling.length / 2;
}

function answersOf(grid: readonly string[][], questions: readonly string[], placeOf: (i: number) => string): string[] {
  const isRated = holdsRatings(grid.flat());
  return grid.map((cells, i) => {
    const digits = cells.map((cell, j) => {
      if (isRated && RATING.test(cell)) return Number(Number(cell) >= LOWEST_YES);
      if (!isRated && (YES.test(cell) || NO.test(cell))) return Number(YES.test(cell));
      const expected = isRated ? 'a rating from 1 to 5, as in the other cells' : 'yes or no, or 1 or 0';
      throw new InputError(
        `${placeOf(i)} has ${cell ? quote(cell) : 'no answer'} for ${quote(questions[j])}. Write ${expected}, or remove that question.`,
      );
    });
    return digits.join('');
  });
}

export function readTable(file: OpenedFile): Table {
  const sheet = sheetOf(file);
  const { source, columns, rows } = sheet;
  if (columns.length > 1 && columns.slice(1).every((name) => isAnswer(answerText(name)))) {
    throw new InputError(`${source} starts with answers. Add a first row that holds the questions.`);
  }
  if (rows.length < 2) throw new InputError(`${source} has too few objects: give at least 2, one in each row.`);
  checkCounts(rows.length, Math.min(columns.length - 1, LIMITS.questions), source);
  const at = columnsOf(sheet);
  checkCounts(rows.length, at.questions.length, source);
  if (at.questions.length === 0) {
    throw new InputError(`${source} has no columns of answers. Give it a row per object and a column per question.`);
  }

  if (QUESTION.test(columns[at.names])) {
    throw new InputError(`${source} has no column of objects. Add one named object, before the questions.`);
  }

  const objects = rows.map(({ cells }) => tidy(cells[at.names]));
  // A question inside an object, as in {"answers": {"Can it fly?": true}}, loses that object's name.
  const holders = columns.filter((_, place) => isRecord(rows[0].cells[place]));
  const questions = at.questions.map((place) => {
    const holder = holders.findLast((name) => columns[place].startsWith(`${name}.`));
    return tidy(columns[place].slice(holder ? holder.length + 1 : 0));
  });
  const rowAt = (i: number): string => `${source}, row ${rows[i].row}`;
  checkNames('object', objects, LIMITS.objectLength, rowAt);
  const written = questions.map((question) => (/^column \d+$/.test(question) ? '' : question));
  checkNames('question', written, LIMITS.questionLength, (j) => `${source}, column ${at.questions[j] + 1}`);
  const grid = rows.map(({ cells }) => at.questions.map((place) => answerText(cells[place])));
  const answers = answersOf(grid, questions, (i) => `${rowAt(i)} (${quote(objects[i])})`);

  const unused = at.unused.map((place) => columns[place]);
  const notes = [...sheet.notes, ...(unused.length > 0 ? [`Columns not used: ${listOfNames(unused)}.`] : [])];
  return validate(tableSchema, { objects, questions, answers, ...(notes.length > 0 && { notes }) }, source);
}
