/** From the rows of one sheet to questions. What needs all sheets, such as hidden labels, is settled afterwards. */
import type { Split } from '../../core/env.ts';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord, lowerKeys } from '../../core/parse.ts';
import { isText } from '../tables/json.ts';
import { listOfNames } from '../tables/notes.ts';
import {
  decimalOf,
  structureIn,
  textIn,
  withDecimalPoint,
  type Decimal,
  type Row,
  type Sheet,
} from '../tables/sheet.ts';
import { choiceIn, holdsItsKey, type Choice } from './choices.ts';
import { holdsReplies, isLabelName, isTrue, unusedColumns, type Columns } from './columns.ts';
import { LeftOut, RowFault } from './left-out.ts';
import { keyOf, ROLES, type Mapping, type Role } from './mapping.ts';
import { dialogueText, exchangeOf, isTemplated, turnsIn, withoutEndMarkers, type Turn } from './messages.ts';
import { answerReader, needsRule } from './references.ts';
import { LIMITS, type Question } from './set.ts';
import { splitNamed } from './splits.ts';

/** A question whose answer is still as it was written. */
export interface Draft {
  question: Question;
  choice?: Choice;
  split?: Split;
}

export interface SheetRows {
  drafts: Draft[];
  leftOut: LeftOut;
  /** The name of the answers' column. */
  answerName?: string;
  decimal: Decimal;
  /** Those that the rows name, whether or not they became drafts. */
  splits: Set<Split>;
  notes: string[];
}

/** Rows may share one long passage, so their text can be many times that of the file. */
const MAX_CHARACTERS = 2 * LIMITS.bytes;

function passageText(passage: unknown): string | undefined {
  if (isText(passage)) return passage;
  const fields = isRecord(passage) ? lowerKeys(passage) : {};
  const [title, body] = Array.isArray(passage)
    ? passage
    : [fields.title, fields.text ?? fields.paragraph_text ?? fields.content ?? fields.sentences];
  if (Array.isArray(passage) ? !isText(title) || !Array.isArray(body) : body === undefined) return;
  const text = [body].flat().map(textIn).join(' ');
  return title ? `${textIn(title)}: ${text}` : text;
}

/** A list of passages or of tests, one on a line. A passage may have a title, and titles may be a list of their own. */
function linesIn(cell: unknown): string {
  const structure = structureIn(cell);
  const { title, sentences, contexts, passage_text } = isRecord(structure)
    ? structure
    : ({} as Record<string, unknown>);
  const list =
    Array.isArray(title) && Array.isArray(sentences)
      ? title.map((name, i) => [name, sentences[i]])
      : (contexts ?? passage_text ?? structure);
  const lines = Array.isArray(list) ? list.map(passageText) : [undefined];
  return textIn(lines.includes(undefined) ? cell : lines.join('\n'));
}

/** Several columns, such as a premise and a hypothesis, each go after their name. */
function joinedColumns({ columns }: Sheet, places: readonly number[], texts: readonly string[]): string {
  if (places.length < 2) return texts[0] ?? '';
  return places.flatMap((at, i) => (texts[i] ? `${columns[at]}: ${texts[i]}` : [])).join('\n');
}

/** The row's system column, its system messages, and the tools that it offers. */
export function systemText(cells: readonly unknown[], at: Columns, turns: readonly Turn[]): string {
  const told = turns.filter(({ role }) => role === 'system').map(({ content }) => content);
  const tools = textIn(cells[at.tools[0]]).replace(/^\[\]$/, '');
  const parts = new Set([textIn(cells[at.system[0]]), ...told, tools && `Tools: ${tools}`]);
  return [...parts].filter(Boolean).join('\n\n');
}

export const markedBad = ({ columns }: Sheet, { verdict }: Columns): string =>
  `a reply that ${quote(columns[verdict[0]])} does not mark as good`;

export function missing(role: Role, column?: string): RowFault {
  const place = column === undefined ? '' : ` in the column ${quote(column)}`;
  return new RowFault(`having no ${role}`, ` has no ${role}${place}. Fill it in, or remove the row.`);
}

function checkLength(role: Role, text = ''): void {
  if (text.length <= LIMITS.characters) return;
  const most = `over ${LIMITS.characters.toLocaleString('en')} characters`;
  throw new RowFault(`a cell of ${most}`, `: the ${role} has ${most}. Shorten it.`);
}

function unnamed({ source, columns }: Sheet, role: Role): InputError {
  return new InputError(
    `${source} has no column that is plainly the ${role}. Choose one (env.columns.${role}) of: ${listOfNames(columns)}.`,
  );
}

const choiceOf = ({ columns }: Sheet, { options, answer }: Columns, cells: readonly unknown[]): Choice =>
  choiceIn(
    options.map((at) => columns[at]),
    options.map((at) => cells[at]),
    cells[answer[0]],
  );

/** Whether the sheet gives answers in any way: in a column, as a conversation's last reply, or among the options. */
export function hasAnswers(sheet: Sheet, at: Columns): boolean {
  if (at.answer.length > 0 || holdsReplies(sheet, at.prompt)) return true;
  return at.options.length > 0 && holdsItsKey(choiceOf(sheet, at, sheet.rows[0].cells));
}

/** `mayLackAnswers` holds for a test file beside one that has answers. */
export function checkColumns(sheet: Sheet, at: Columns, mapping: Mapping, mayLackAnswers: boolean): void {
  const { source, columns } = sheet;
  if (mapping.answer === undefined && at.answer.length > 0 && needsRule(sheet, at)) {
    throw new InputError(
      `${source}: the column ${quote(columns[at.answer[0]])} holds what a rule checks a reply against, as in ` +
        'Countdown, and no answer to compare with. Use own-task with env.columns.answer="", and a plugin’s reward, ' +
        'which gets the row’s columns.',
    );
  }
  if (at.prompt.length === 0) throw unnamed(sheet, 'prompt');
  const couldBeAnswer = unusedColumns(sheet, at).length + at.kind.length > 0;
  const needsAnswer = mapping.answer !== '' && at.tests.length === 0 && !mayLackAnswers;
  if (needsAnswer && couldBeAnswer && !hasAnswers(sheet, at)) throw unnamed(sheet, 'answer');
  for (const role of ROLES) {
    const isNamesake = (name: string): boolean =>
      mapping[role] === undefined ? keyOf(name) === keyOf(columns[at[role][0]]) : name === columns[at[role][0]];
    if (at[role].length === 1 && typeof mapping[role] !== 'number' && columns.filter(isNamesake).length > 1) {
      throw new InputError(
        `${source} has two columns named ${quote(columns[at[role][0]])}. Choose one by its number (env.columns.${role}).`,
      );
    }
  }
}

class RowReader {
  /** How many rows were changed, by what was done. */
  readonly counts = { markers: 0, lists: 0, commas: 0 };
  readonly splits = new Set<Split>();
  readonly decimal: Decimal;
  readonly unused: number[];
  readonly #answersIn: (cells: readonly unknown[]) => string[];

  constructor(
    private readonly sheet: Sheet,
    private readonly at: Columns,
    private readonly mapping: Mapping,
    usual: Mapping,
  ) {
    this.#answersIn = answerReader(sheet, at);
    this.unused = unusedColumns(sheet, at);
    const written = sheet.rows.map(({ cells }) => (sheet.isGrid ? textIn(cells[at.answer[0]]) : ''));
    // An option is matched as it was written.
    this.decimal = at.options.length > 0 ? 'point' : (mapping.decimal ?? decimalOf(sheet, written, usual.decimal));
  }

  #nameOf(role: Role): string | undefined {
    return this.sheet.columns[this.at[role][0]];
  }

  /** The turns that the model sees, and the right answers. */
  #exchange(cells: readonly unknown[]): { turns: Turn[]; answers: string[] } {
    const { prompt, answer } = this.at;
    const text = (): string =>
      joinedColumns(
        this.sheet,
        prompt,
        prompt.map((at) => textIn(cells[at])),
      );
    const chat = prompt.length === 1 ? turnsIn(cells[prompt[0]]) : undefined;
    // An answer may itself be a dialogue in plain words, where the task is to write one.
    const isWritten = /^\s*[#\p{L}]/u.test(textIn(cells[answer[0]])) && keyOf(this.#nameOf('answer')!) !== 'chosen';
    const replies = isWritten ? undefined : turnsIn(cells[answer[0]]);
    const turns = exchangeOf(chat ?? [{ role: 'user', content: text() }], replies);
    // A label is about the whole conversation.
    const isLabelled = answer.length > 0 && isLabelName(this.#nameOf('answer')!);
    const reply = turns.at(-1)?.role === 'assistant' && !isLabelled ? turns.pop()!.content : '';
    const written = answer.length > 0 && !replies ? this.#answersIn(cells) : [this.mapping.answer === '' ? '' : reply];
    const bare = written.map(withoutEndMarkers);
    const answers = this.decimal === 'comma' ? bare.map(withDecimalPoint) : bare;
    if (bare[0] !== written[0] || (chat && isTemplated(cells[prompt[0]]))) this.counts.markers++;
    if (answers[0] !== bare[0]) this.counts.commas++;
    if (answers.length > 1) this.counts.lists++;
    return { turns, answers };
  }

  #split(cells: readonly unknown[]): Split | undefined {
    if (this.at.split.length === 0) return;
    const text = textIn(cells[this.at.split[0]]);
    const split = splitNamed(text);
    if (split) return split;
    if (!text) throw missing('split', this.#nameOf('split'));
    throw new RowFault('an unknown split', ` has the split ${quote(text)}. Write train or test.`);
  }

  /** A text in place of a draft is why the row is no task. */
  read({ row, cells }: Row): Draft | string {
    const { sheet, at } = this;
    const split = this.#split(cells);
    if (split) this.splits.add(split);
    if (at.verdict.length > 0 && !isTrue(cells[at.verdict[0]])) return markedBad(sheet, at);
    const { turns, answers } = this.#exchange(cells);
    const [answer, ...accepted] = answers;
    if (answer === undefined) return 'an empty list of answers';
    const spoken = turns.filter(({ role, content }) => role !== 'system' && content);
    if (spoken.length === 0) throw missing('prompt', this.#nameOf('prompt'));
    const kind = textIn(cells[at.kind[0]]).slice(0, 40).toLowerCase() || 'task';
    const question: Question = { row, kind, prompt: dialogueText(spoken), answer };

    const texts = {
      system: systemText(cells, at, turns),
      context: joinedColumns(
        sheet,
        at.context,
        at.context.map((place) => linesIn(cells[place])),
      ),
      tests: linesIn(cells[at.tests[0]]),
    };
    if (at.tests.length > 0 && !texts.tests) throw missing('tests', this.#nameOf('tests'));
    for (const role of ['system', 'context', 'tests'] as const) {
      if (texts[role]) question[role] = texts[role];
      checkLength(role, texts[role]);
    }
    checkLength('prompt', question.prompt);
    for (const text of answers) checkLength('answer', text);
    if (accepted.length > 0) question.accepted = accepted;

    const others = this.unused.map((place) => [sheet.columns[place], textIn(cells[place])]);
    const kept = others.filter(([, text]) => text.length <= LIMITS.characters);
    if (kept.length > 0) question.columns = Object.fromEntries(kept);
    const isChoice = at.options.some((place) => !/^(\[\])?$/.test(textIn(cells[place])));
    const choice = isChoice ? choiceOf(sheet, at, cells) : undefined;
    // The accepted form of an option starts with its letter.
    for (const { text } of choice?.options ?? []) checkLength('options', `A. ${text}`);
    return { question, choice, split };
  }
}

function lengthOf({
  question: { prompt, answer, system, context, tests, accepted = [], columns = {} },
  choice,
}: Draft): number {
  const options = choice?.options.map(({ text }) => text) ?? [];
  const texts = [prompt, answer, system, context, tests, ...accepted, ...options, ...Object.entries(columns).flat()];
  return texts.reduce((total: number, text) => total + (text?.length ?? 0), 0);
}

export function readRows(sheet: Sheet, at: Columns, mapping: Mapping, usual: Mapping): SheetRows {
  const reader = new RowReader(sheet, at, mapping, usual);
  const leftOut = new LeftOut(sheet.source, sheet.rows.length);
  const drafts: Draft[] = [];
  let characters = 0;
  for (const row of sheet.rows) {
    const draft = leftOut.attempt(row.row, () => reader.read(row));
    if (typeof draft === 'string') leftOut.add(row.row, draft);
    if (typeof draft !== 'object') continue;
    drafts.push(draft);
    characters += lengthOf(draft);
    if (characters > MAX_CHARACTERS) {
      throw new InputError(
        `${sheet.source} has over ${MAX_CHARACTERS / 2 ** 20} MB of text in its rows. Keep a part of it.`,
      );
    }
  }
  const { commas, lists, markers } = reader.counts;
  const unused = reader.unused.map((place) => sheet.columns[place]);
  const notes = [
    commas > 0 && `Answers read with a decimal comma: ${commas}.`,
    lists > 0 && `Rows that accept any of several answers: ${lists}.`,
    markers > 0 && `Rows read without their chat template’s markers: ${markers}.`,
    unused.length > 0 && `Columns not used: ${listOfNames(unused)}.`,
  ];
  return {
    drafts,
    leftOut,
    answerName: sheet.columns[at.answer[0]],
    decimal: reader.decimal,
    splits: reader.splits,
    notes: [...sheet.notes, ...notes.filter((note) => note !== false)],
  };
}
