/** Reads a person's table of objects and answers, from CSV or JSON. */
import Papa from 'papaparse';
import { z } from 'zod';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, lowerKeys, parseJson, validate } from '../../core/parse.ts';
import { LIMITS, tableSchema, type Table } from './table.ts';

/** A table as it was written. */
interface Sheet {
  questions: string[];
  rows: { place: string; object: string; cells: unknown[] }[];
}

const WORDS: Record<string, string> = { yes: '1', y: '1', true: '1', no: '0', n: '0', false: '0' };
const NAME_FIELD = /^(object|name)$/i;
const SEPARATORS = [',', ';', '\t', '|'];
/** On a scale of 1 to 5. */
const LOWEST_YES = 4;

const tidy = (text: string): string => text.replace(/\s+/g, ' ').trim();
const filled = (row: readonly string[]): number => row.filter((cell) => cell.trim()).length;

function csvSheet(text: string, source: string): Sheet {
  // Questions hold commas, so the separator is the one that cuts the last row, which holds answers, into most cells.
  const lastRow = text.slice(Math.max(...['\n', '\r'].map((end) => text.trimEnd().lastIndexOf(end))) + 1);
  const cellsBy = (separator: string): number => lastRow.split(separator).length;
  const [delimiter] = SEPARATORS.toSorted((a, b) => cellsBy(b) - cellsBy(a));
  const { data, errors } = Papa.parse<string[]>(text.replace(/\r\n?/g, '\n'), { delimiter, newline: '\n' });
  if (errors.length) {
    throw new InputError(`${source}, row ${(errors[0].row ?? 0) + 1}: a quotation mark is not closed. Mend that row.`);
  }
  const lines = data.map((cells, i) => ({ place: `row ${i + 1}`, cells })).filter(({ cells }) => filled(cells) > 0);
  // A title above the header fills one cell.
  const start = lines.findIndex(({ cells }) => filled(cells) > 1 || (cells.length === 2 && !cells[0].trim()));
  if (start < 0) {
    throw new InputError(`${source} has no columns. Save it as CSV, with a row per object and a column per question.`);
  }
  const [header, ...body] = lines.slice(start);
  const used = [
    ...new Set(lines.slice(start).flatMap(({ cells }) => cells.flatMap((cell, i) => (cell.trim() ? i : [])))),
  ];
  checkCounts(body.length, used.length - 1, source);
  used.sort((a, b) => a - b);
  const nameColumn = used.find((i) => NAME_FIELD.test(header.cells[i]?.trim())) ?? used[0];
  const others = (cells: string[]): string[] => {
    const picked = used.filter((i) => i !== nameColumn).map((i) => cells[i] ?? '');
    return picked.slice(0, picked.findLastIndex((cell) => cell.trim()) + 1);
  };
  const questions = others(header.cells);
  if (questions.every((cell) => /^(\d|yes|no|true|false)$/i.test(cell.trim()))) {
    throw new InputError(`${source} starts with answers. Add a first row that holds the questions.`);
  }
  const rows = body.map(({ place, cells }) => ({ place, object: cells[nameColumn] ?? '', cells: others(cells) }));
  return { questions, rows };
}

const gridRows = z.array(z.union([z.string(), z.array(z.unknown())], 'use a list of answers, or a string of digits'));
const gridSchema = z.object({ objects: z.array(z.string()), questions: z.array(z.string()), answers: gridRows });

function gridSheet(json: Record<string, unknown>, source: string): Sheet {
  const { objects, questions, answers } = validate(gridSchema, { answers: json.ratings, ...json }, source);
  if (answers.length !== objects.length) {
    throw new InputError(
      `${source} has ${objects.length} objects and ${answers.length} rows of answers. Give one each.`,
    );
  }
  return { questions, rows: objects.map((object, i) => ({ place: `entry ${i + 1}`, object, cells: [...answers[i]] })) };
}

/** In a list of records, the name is in the field called so, or else in the first. */
function named(record: unknown): [string, unknown] {
  const fields = isRecord(record) ? Object.entries(record) : [];
  const name = fields.find(([key]) => NAME_FIELD.test(key)) ?? fields[0];
  return [String(name?.[1]), name && Object.fromEntries(fields.filter((field) => field !== name))];
}

function jsonSheet(json: unknown, source: string): Sheet {
  if (isRecord(json) && Array.isArray(lowerKeys(json).objects)) return gridSheet(lowerKeys(json), source);
  const entries = Array.isArray(json) ? json.map(named) : Object.entries(json as object);
  if (!entries.every((entry): entry is [string, Record<string, unknown>] => isRecord(entry[1]))) {
    throw new InputError(`${source} is not a table. Write it like {"cat": {"Is it alive?": true}, "cup": {…}}.`);
  }
  const questions = [...new Set(entries.flatMap(([, answers]) => Object.keys(answers)))];
  checkCounts(entries.length, questions.length, source);
  return {
    questions,
    rows: entries.map(([object, answers], i) => ({
      place: `entry ${i + 1}`,
      object,
      cells: questions.map((question) => answers[question]),
    })),
  };
}

function checkCounts(objects: number, questions: number, source: string): void {
  if (objects > LIMITS.objects || questions > LIMITS.questions) {
    throw new InputError(
      `${source} has ${objects} objects and ${questions} questions. Keep it to ${LIMITS.objects} and ${LIMITS.questions}.`,
    );
  }
}

/** Spreadsheets and pandas write a whole number as 1.0, 1,0 or 1e+00 too. */
function cellText(cell: unknown): string {
  const text = typeof cell === 'object' && cell !== null ? '[…]' : String(cell ?? '');
  return text
    .trim()
    .toLowerCase()
    .replace(/^(\d)([.,]0+)?(e\+0+)?$/, '$1');
}

/** A 1 is yes among zeros and a firm no among ratings, so most of the other cells decide which the table holds. */
function holdsRatings(cells: readonly string[]): boolean {
  const ratings = cells.filter((cell) => /^[2-5]$/.test(cell)).length;
  return ratings > cells.filter((cell) => cell === '0' || Object.hasOwn(WORDS, cell)).length;
}

function answersOf({ questions, rows }: Sheet, source: string): string[] {
  const grid = rows.map(({ cells }) => cells.map(cellText));
  const rated = holdsRatings(grid.flat());
  return rows.map(({ place, object }, i) => {
    const where = `${source}, ${place} (${quote(object)})`;
    if (grid[i].length > questions.length) {
      throw new InputError(`${where} has more answers than there are questions. Remove one, or add its question.`);
    }
    const digits = questions.map((question, j) => {
      const cell = grid[i][j] ?? '';
      if (rated && /^[1-5]$/.test(cell)) return Number(Number(cell) >= LOWEST_YES);
      if (!rated && /^[01]$/.test(cell)) return cell;
      if (!rated && Object.hasOwn(WORDS, cell)) return WORDS[cell];
      const expected = rated ? 'a rating from 1 to 5, as in the other cells' : 'yes or no, or 1 or 0';
      throw new InputError(
        `${where} has ${cell ? quote(cell) : 'no answer'} for ${quote(question)}. Write ${expected}, or remove that question.`,
      );
    });
    return digits.join('');
  });
}

export function readTable(text: string, source: string): Table {
  const isJson = /^\s*[[{]/.test(text) || (/\.json$/i.test(source) && text.includes('{'));
  const sheet = isJson ? jsonSheet(parseJson(text, source), source) : csvSheet(text, source);
  checkCounts(sheet.rows.length, sheet.questions.length, source);
  const nameless = sheet.rows.find(({ object }) => !object.trim());
  if (nameless) throw new InputError(`${source}, ${nameless.place} has no object. Name one, or remove the row.`);
  const [objects, questions] = [sheet.rows.map(({ object }) => tidy(object)), sheet.questions.map(tidy)];
  return validate(tableSchema, { objects, questions, answers: answersOf(sheet, source) }, source);
}
