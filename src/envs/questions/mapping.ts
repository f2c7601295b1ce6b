/** From a sheet's columns to tasks, and from those to the two splits. */
import { z } from 'zod';
import type { Split } from '../../core/env.ts';
import { InputError, quote } from '../../core/errors.ts';
import { baseName, type TextFile } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { word } from '../../core/settings.ts';
import { withDecimalPoints } from './decimals.ts';
import { checkRowCount } from './json-records.ts';
import { identityOf, LIMITS, type Question, type QuestionSet, type Unsplit } from './set.ts';
import { readSheet, type Sheet } from './sheet.ts';

/** The names that each role is recognised by, the likeliest first. */
const NAMES = {
  prompt: 'prompt question problem instruction input query user text sentence frage pregunta pergunta domanda vraag q',
  answer:
    'answer answers target expected ground_truth output completion response assistant label solution result category class antwort respuesta resposta réponse risposta antwoord a',
  context: 'context passages passage paragraphs documents',
  tests: 'tests test test_list',
  kind: 'subject topic type kind',
  split: 'split',
};
export type Role = keyof typeof NAMES;
export const ROLES = Object.keys(NAMES) as Role[];

/** A column's name, or its number from 1. An empty name is no column. */
const column = z.union([z.string(), z.int().min(1)], 'use a column’s name or number').optional();

export const mappingSchema = z.strictObject({
  ...(Object.fromEntries(ROLES.map((role) => [role, column])) as Record<Role, typeof column>),
  header: z.int('use a row’s number, or 0 if no row holds names').min(0).optional(),
  decimal: word(['point', 'comma']).optional(),
});
export type Mapping = z.infer<typeof mappingSchema>;

const HELD_OUT_ONE_IN = 5;
const MAX_KINDS = 24;
const HELD_OUT_NAME = /test|valid|^val$|dev|eval|held/i;

const keyOf = (name: string): string =>
  name
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[:?]$/, '')
    .replace(/[\s-]+/g, '_');

export function openSheet(file: TextFile, mapping: Mapping = {}): Sheet {
  const given = ROLES.flatMap((role) =>
    typeof mapping[role] === 'string' && mapping[role] ? keyOf(mapping[role]) : [],
  );
  const known = new Set(
    [...Object.values(NAMES).join(' ').split(' '), ...given].filter((name) => name.length > 1 || given.includes(name)),
  );
  return readSheet(file, { header: mapping.header, isKnownName: (name) => known.has(keyOf(name)) });
}

/** Each role's column from 0, or −1. */
export function columnsOf({ source, columns }: Sheet, mapping: Mapping): Record<Role, number> {
  const keys = columns.map(keyOf);
  const chosen = ROLES.map((role) => {
    const given = mapping[role];
    if (given === undefined || given === '') return -1;
    const at = typeof given === 'number' ? given - 1 : keys.indexOf(keyOf(given));
    if (at >= 0 && at < keys.length) return at;
    throw new InputError(`${source} has no column ${quote(String(given))}. Use one of: ${listOf(columns)}.`);
  });
  for (const [i, role] of ROLES.entries()) {
    // Alpaca's format: an instruction, and an input that it is about.
    const names = `${NAMES[role]}${role === 'context' ? ' input' : ''}`.split(' ');
    if (mapping[role] === undefined) {
      chosen[i] = names.map((name) => keys.indexOf(name)).find((at) => at >= 0 && !chosen.includes(at)) ?? -1;
    }
  }
  return Object.fromEntries(ROLES.map((role, i) => [role, chosen[i]])) as Record<Role, number>;
}

const listOf = (columns: readonly string[]): string =>
  columns
    .slice(0, 20)
    .map((name) => quote(name, 30))
    .join(', ');

/** A JSON list of texts is passages, or lines of tests. */
function joinedList(cell: string): string {
  try {
    const list: unknown = cell.startsWith('[') ? JSON.parse(cell) : undefined;
    return Array.isArray(list) && list.every((part) => typeof part === 'string') ? list.join('\n') : cell;
  } catch {
    return cell;
  }
}

type Placed = { question: Question; split?: Split };

function questionsIn(sheet: Sheet, mapping: Mapping): { placed: Placed[]; notes: string[] } {
  const { source, columns, rows } = sheet;
  const at = columnsOf(sheet, mapping);
  const unnamed =
    at.prompt < 0 ? 'prompt' : at.answer < 0 && mapping.answer !== '' && at.tests < 0 && columns.length > 1 && 'answer';
  if (unnamed) {
    throw new InputError(
      `${source} has no column that is plainly the ${unnamed}. Choose one (env.columns.${unnamed}) of: ${listOf(columns)}.`,
    );
  }
  for (const role of ROLES) {
    const isDouble =
      typeof mapping[role] !== 'number' &&
      columns.filter((name) => keyOf(name) === keyOf(columns[at[role]] ?? '')).length > 1;
    if (isDouble) {
      throw new InputError(
        `${source} has two columns named ${quote(columns[at[role]])}. Choose one by its number (env.columns.${role}).`,
      );
    }
  }
  const cellsOf = (role: Role): string[] =>
    rows.map(({ row, cells }) => {
      const cell = cells[at[role]]?.trim().normalize() ?? '';
      if (cell.length > LIMITS.characters) {
        throw new InputError(
          `${source}, row ${row}: the ${role} has over ${LIMITS.characters.toLocaleString('en')} characters. Shorten it.`,
        );
      }
      if (cell || at[role] < 0 || role === 'context' || role === 'kind') return cell;
      throw new InputError(
        `${source}, row ${row} has no ${role} in the column ${quote(columns[at[role]])}. Fill it in, or remove the row.`,
      );
    });
  const [prompts, written, contexts, tests, kinds, splits] = ROLES.map(cellsOf);
  const answers = withDecimalPoints(sheet, written, mapping.decimal);
  const hasKinds = new Set(kinds).size <= MAX_KINDS;

  const placed = rows.map(({ row }, i): Placed => {
    const question: Question = {
      row,
      kind: (hasKinds && kinds[i].slice(0, 40).toLowerCase()) || 'task',
      prompt: prompts[i],
      answer: answers[i],
    };
    if (contexts[i]) question.context = joinedList(contexts[i]);
    if (tests[i]) question.tests = joinedList(tests[i]);
    if (!splits[i] || /^train/i.test(splits[i])) return { question, split: splits[i] ? 'train' : undefined };
    if (HELD_OUT_NAME.test(splits[i])) return { question, split: 'heldOut' };
    throw new InputError(`${source}, row ${row} has the split ${quote(splits[i])}. Write train or test.`);
  });
  const changed = answers.filter((answer, i) => answer !== written[i]).length;
  const unused = columns.filter((_, i) => !Object.values(at).includes(i) && rows.some(({ cells }) => cells[i]?.trim()));
  const notes = [
    ...sheet.notes,
    ...(changed > 0 ? [`Answers read with a decimal comma: ${changed}.`] : []),
    ...(unused.length > 0 ? [`Columns not used: ${listOf(unused)}.`] : []),
  ];
  return { placed, notes };
}

/** Unless the file says, a hash of the prompt holds out a fifth. No prompt is in both splits. */
function splitUp(source: string, placed: readonly Placed[], notes: string[]): QuestionSet {
  const isGiven = new Set(placed.map(({ split }) => split)).size > 1;
  const hashed = placed
    .map(({ question, split }) => {
      const identity = identityOf(question.prompt + (question.context ?? ''));
      return { question, split, identity, hash: deriveSeed('split', identity) };
    })
    .sort((a, b) => a.hash - b.hash);
  const [first, last] = [hashed[0].hash, hashed.at(-1)!.hash];
  if (first === last) throw new InputError(`${source} has only one prompt, and one must be held out. Add more rows.`);
  // However few there are, each split gets one.
  const cut = Math.min(last - 1, Math.max(first, 2 ** 32 / HELD_OUT_ONE_IN));
  const trains = ({ split, hash }: (typeof hashed)[number]): boolean => (isGiven ? split !== 'heldOut' : hash > cut);
  const trained = new Set(hashed.filter(trains).map(({ identity }) => identity));
  const [train, heldOut] = [true, false].map((wanted) =>
    hashed.filter(({ identity }) => trained.has(identity) === wanted),
  );
  if (heldOut.length === 0) throw new InputError(`${source} has no test prompt that is not also trained on. Add some.`);
  const moved = train.filter((some) => !trains(some)).length;
  const [inTraining, inTest] = [train, heldOut].map((some) => some.map(({ question }) => question));
  return {
    source,
    notes: moved > 0 ? [...notes, `Test rows that repeat a training prompt, and so are trained on: ${moved}.`] : notes,
    train: inTraining,
    heldOut: inTest,
  };
}

/** Among several sheets, those with a name such as test.jsonl are held out. */
export function questionSet(sheets: readonly Sheet[], mapping: Mapping = {}): QuestionSet {
  const source = sheets.map((sheet) => baseName(sheet.source)).join(', ');
  const read = sheets.map((sheet) => questionsIn(sheet, mapping));
  const placed = read.flatMap(({ placed: own }, i) => {
    const named = HELD_OUT_NAME.test(baseName(sheets[i].source)) ? 'heldOut' : 'train';
    return own.map(({ question, split }): Placed => ({ question, split: split ?? named }));
  });
  checkRowCount(source, placed.length);
  return splitUp(source, placed, [...new Set(read.flatMap(({ notes }) => notes))]);
}

export function readAllQuestions(files: readonly TextFile[], mapping: Mapping): Unsplit {
  const read = files.map((file) => questionsIn(openSheet(file, mapping), mapping));
  return {
    source: files.map(({ name }) => baseName(name)).join(', '),
    notes: read.flatMap(({ notes }) => notes),
    questions: read.flatMap(({ placed }) => placed.map(({ question }) => question)),
  };
}

export function readQuestions(files: readonly TextFile[], mapping: Mapping = {}): QuestionSet {
  return questionSet(
    files.map((file) => openSheet(file, mapping)),
    mapping,
  );
}
