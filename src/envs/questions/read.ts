/** From the sheets of a person's files to questions: which rows have a key, and the two splits. */
import { groupBy } from '../../core/arrays.ts';
import type { Split } from '../../core/env.ts';
import { InputError, quote } from '../../core/errors.ts';
import { validate } from '../../core/parse.ts';
import { checkCount } from '../tables/limits.ts';
import type { Sheet } from '../tables/sheet.ts';
import { holdsItsKey, placeOf, styleOf, withOptions } from './choices.ts';
import { columnsOf, isLabelName } from './columns.ts';
import { mappingSchema, type KeyStyle, type Mapping } from './mapping.ts';
import { checkColumns, hasAnswers, missing, readRows, type Draft, type SheetRows } from './rows.ts';
import type { QuestionSet, Unsplit } from './set.ts';
import { openSheets, type GivenFiles, type TaskSheet, type TaskSheets } from './sheets.ts';
import { splitUp, type Placed } from './splits.ts';

/** What data sets write in place of a label that they keep secret, or that their annotators did not agree on. */
const PLACEHOLDER = /^(-1(\.0)?|-100|-|\?)$/;
/** A label that is rarer than this among the training rows is no class of its own. */
const RARE = 0.02;

/** Gives a test of whether an answer of one split of one sheet stands for a label that is not given. */
function hiddenTest(
  trained: readonly string[],
  drafts: readonly Draft[],
  isLabel: boolean,
): (answer: string) => boolean {
  const answers = new Set(drafts.map(({ question }) => question.answer));
  const isHeldOut = drafts[0].split === 'heldOut';
  const hidden = [...answers].filter((answer) => {
    if (!answer) return isHeldOut && answers.size === 1;
    if (!PLACEHOLDER.test(answer)) return false;
    const share = trained.filter((some) => some === answer).length / trained.length;
    // In a column of answers, −1 is only suspect if a whole test set has nothing else.
    return (share < RARE || share === 1) && (isLabel || (isHeldOut && answers.size === 1 && drafts.length > 2));
  });
  return (answer) => hidden.includes(answer);
}

/** The rows that have a usable key, with their options. `style` is absent where no answers are given or wanted. */
function keyedRows(sheet: SheetRows, trained: readonly string[], style: KeyStyle | undefined): Placed[] {
  const { drafts, leftOut, answerName } = sheet;
  const isLabel = isLabelName(answerName ?? '');
  const tests = new Map(
    [...groupBy(drafts, ({ split }) => split)].map(([split, some]) => [split, hiddenTest(trained, some, isLabel)]),
  );
  return drafts.flatMap(({ question, choice, split }) => {
    const { row, answer } = question;
    const isKeyed = choice && style && placeOf(choice, style) >= 0;
    if (style && !isKeyed && (tests.get(split)!(answer) || (choice && PLACEHOLDER.test(answer)))) {
      leftOut.add(row, answer ? `the hidden label ${quote(answer)}` : 'a hidden answer');
      return [];
    }
    const keyed = leftOut.attempt(row, () => {
      if (style && !isKeyed && !answer) throw missing('answer', answerName);
      return choice ? withOptions(question, choice, style) : question;
    });
    return keyed ? { question: keyed, split: split! } : [];
  });
}

/** A note that holds for every sheet is given once, and any other names its sheet. */
function notesOf({ sheets }: TaskSheets, read: readonly SheetRows[]): string[] {
  const lists = read.map(({ notes, leftOut }) => [...notes, ...leftOut.notes]);
  const isCommon = (note: string): boolean => lists.every((list) => list.includes(note));
  const notes = lists.flatMap((list, i) => list.map((note) => (isCommon(note) ? note : `${sheets[i].title}: ${note}`)));
  return [...new Set(notes)];
}

interface AllRows {
  placed: Placed[];
  /** The splits that rows were given, before any was left out. */
  given: Set<Split>;
  notes: string[];
  reading: Mapping;
}

function readAll(opened: TaskSheets, mapping: Mapping, usual: Mapping = {}, like?: QuestionSet): AllRows {
  const { source, sheets } = opened;
  let rowCount = 0;
  for (const { rows } of sheets) rowCount += rows.length;
  checkCount(source, 'rows', rowCount);
  const isTestBesideOthers = ({ split }: TaskSheet): boolean =>
    split === 'heldOut' && sheets.some((other) => other.split !== 'heldOut');
  // A test file may lack the column of answers that the training file has.
  const columns = sheets.map((sheet) =>
    isTestBesideOthers(sheet)
      ? columnsOf(sheet, { ...mapping, answer: undefined }, { ...usual, answer: mapping.answer ?? usual.answer })
      : columnsOf(sheet, mapping, usual),
  );
  const chosen = { ...mapping, answer: mapping.answer ?? (usual.answer === '' ? '' : undefined) };
  const read = sheets.map((sheet, i) => {
    checkColumns(sheet, columns[i], chosen, isTestBesideOthers(sheet));
    const rows = readRows(sheet, columns[i], chosen, usual);
    for (const draft of rows.drafts) draft.split ??= sheet.split ?? 'train';
    return rows;
  });

  const drafts = read.flatMap((sheet) => sheet.drafts);
  const choices = drafts.flatMap(({ choice }) => (choice && !holdsItsKey(choice) ? choice : []));
  const key = mapping.key ?? (choices.length > 0 ? styleOf(choices, usual.key).style : undefined);
  const isAnswered = chosen.answer !== '' && sheets.some((sheet, i) => hasAnswers(sheet, columns[i]));
  const training = like?.train ?? drafts.filter(({ split }) => split === 'train').map(({ question }) => question);
  const trained = (training.length > 0 ? training : drafts.map(({ question }) => question)).map(({ answer }) => answer);
  const placed = read.flatMap((sheet) => keyedRows(sheet, trained, isAnswered ? (key ?? 'letter') : undefined));

  const notes = [...opened.notes, ...notesOf(opened, read)];
  if (isAnswered && key?.startsWith('from')) {
    notes.push(`Answers are read as the options’ numbers, from ${key.at(-1)}.`);
  }
  if (placed.length === 0) {
    throw new InputError(`${source} has no row that can be used. ${notes.join(' ')} Give a file with answers.`);
  }
  const decimal = read.some((sheet) => sheet.decimal === 'comma') ? 'comma' : mapping.decimal;
  const given = new Set(
    read.flatMap(({ splits }, i) => (splits.size > 0 ? [...splits] : (sheets[i].split ?? 'train'))),
  );
  return { placed, given, notes, reading: { ...byName(sheets[0], mapping), key, decimal } };
}

/** Another file may have its columns in another order, and its names in another row. */
function byName({ columns }: Sheet, { header, ...mapping }: Mapping): Mapping {
  if (header === 0) return { header, ...mapping };
  const nameOf = (given: unknown): unknown => {
    if (Array.isArray(given)) return given.map(nameOf);
    const name = typeof given === 'number' ? columns[given - 1] : undefined;
    return name !== undefined && columns.indexOf(name) === columns.lastIndexOf(name) ? name : given;
  };
  return Object.fromEntries(Object.entries(mapping).map(([role, given]) => [role, nameOf(given)]));
}

export function questionSet(opened: TaskSheets, mapping: Mapping = {}): QuestionSet {
  const { source, sheets } = opened;
  const { placed, given, notes, reading } = readAll(opened, mapping);
  const left = new Set(placed.map(({ split }) => split));
  if (given.has('heldOut') && !left.has('heldOut')) {
    notes.push('No held-out row is left, so a fifth of the training rows is held out.');
  } else if (!left.has('train') && (given.has('train') || sheets.length > 1)) {
    notes.push('No row is meant for training, so four fifths of these are trained on.');
  }
  const { train, heldOut, notes: splitNotes } = splitUp(source, placed);
  const said = Object.entries(reading).filter(([, value]) => value !== undefined);
  const set = { source, notes: [...notes, ...splitNotes], train, heldOut };
  return said.length > 0 ? { ...set, reading: Object.fromEntries(said) } : set;
}

export const readQuestions = (given: GivenFiles, mapping: Mapping): QuestionSet =>
  questionSet(openSheets(given, mapping), mapping);

/** Every row, whatever its split, read as the files of `like` were unless `mapping` says otherwise. */
export function readAllQuestions(given: GivenFiles, mapping: Mapping, like?: QuestionSet): Unsplit {
  const usual = validate(mappingSchema, like?.reading ?? {}, 'The run’s env.columns');
  const opened = openSheets(given, mapping, usual);
  const { placed, notes } = readAll(opened, mapping, usual, like);
  return { source: opened.source, notes, questions: placed.map(({ question }) => question) };
}

/** Every row of one sheet, by its columns' own names. */
export function questionsIn(sheet: Sheet): Omit<Unsplit, 'source'> {
  const { placed, notes } = readAll(
    { source: sheet.source, sheets: [{ ...sheet, title: sheet.source }], notes: [] },
    {},
  );
  return { notes, questions: placed.map(({ question }) => question) };
}
