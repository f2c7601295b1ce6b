/** Which columns of a sheet play which role: as a person says, or by their names and what they hold. */
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';
import { listOfNames } from '../tables/notes.ts';
import { listIn, structureIn, textIn, type Layout, type Sheet } from '../tables/sheet.ts';
import { choiceIn, isDistractor, styleOf } from './choices.ts';
import { RowFault } from './left-out.ts';
import { keyOf, ROLES, type Mapping, type Role } from './mapping.ts';
import { isChat, turnsIn } from './messages.ts';
import { spreadOver } from './set.ts';
import { splitNamed } from './splits.ts';

/** Each role's columns, from 0. Most have one or none. */
export type Columns = Record<Role, number[]>;

const names = (list: string): string[] => list.trim().split(/\s+/).map(keyOf);

// Each list has the likeliest name first.
const CHATS = names('messages conversations conversation chat dialog dialogue contents');
const PROMPTS = names(`prompt question.stem question.text question question_stem question_text problem instruction input
  inputs query text sentence ctx startphrase goal frage pregunta pergunta domanda vraag 问题 質問 вопрос q`);
/** The prompt only where no other column is. */
const TEXTS = names('utterance review tweet comment message content body article document dialogue passage user');
const KEYS = names(`final_answer answer answers answer_key correct_answer best_answer expected_answer gold_answer
  golden_answers reward_model.ground_truth target targets expected ground_truth gts`);
const REPLIES = names('chosen output expected_output completion response assistant');
const LABELS = names('label gold_label labels');
const LATE_KEYS = names('solution result gold reference references ideal summary highlights');
const CLASSES = names('category class intent sentiment');
const FOREIGN_KEYS = names('antwort respuesta resposta réponse risposta antwoord 答案 回答 ответ a');
const ANSWERS = [...KEYS, ...REPLIES, ...LABELS, ...LATE_KEYS, ...CLASSES, ...FOREIGN_KEYS];
/** The answer only beside options. */
const OPTION_KEYS = names('correct correct_option correct_choice answer_index answer_idx cop key');
const CONTEXTS = names(`context contexts passages passage paragraphs paragraph documents document story body article
  premise background scenario input`);
/** The context only if they do not repeat the prompt, as a column with the whole formatted example does. */
const LOOSE_CONTEXTS = names('text sentence');
const OPTION_LISTS = names('choices options question.choices endings answer_choices mc1_targets target_scores');
const NAMES = {
  accepted: names('accepted accepted_answers aliases answer_aliases correct_answers possible_answers answers'),
  system: names('system system_prompt system_message'),
  tools: names('tools functions'),
  tests: names('tests test test_list'),
  verdict: names('label kto_tag is_correct desirable'),
  kind: names('subject topic type kind category'),
  split: names('split'),
};

const KNOWN = new Set(
  [CHATS, PROMPTS, ANSWERS, CONTEXTS, OPTION_LISTS, NAMES.system, NAMES.tests, NAMES.kind, NAMES.split]
    .flat()
    .concat('user', 'hypothesis', 'sentence1', 'sentence2')
    .filter((name) => !/^[a-z]$/.test(name)),
);

export const isLabelName = (name: string): boolean => [...LABELS, ...CLASSES].includes(keyOf(name));
export const isReplyName = (name: string): boolean => REPLIES.includes(keyOf(name));

export function layoutFor(...mappings: Mapping[]): Layout {
  const given = mappings.flatMap((mapping) => ROLES.flatMap((role) => mapping[role] ?? []));
  const keys = given.flatMap((name) => (typeof name === 'string' && name ? keyOf(name) : []));
  return { header: mappings[0].header, isKnownName: (name) => KNOWN.has(keyOf(name)) || keys.includes(keyOf(name)) };
}

const SAMPLE_ROWS = 200;
const MAX_KINDS = 24;
/** A column named Test may as well hold "Midterm (May)". */
const CODE = /[\w\])]\(|\b(assert|throw)\b|[=!]==?\s*\S/;

export const isTrue = (cell: unknown): boolean => /^(true|1(\.0)?)$/i.test(textIn(cell));
const isFalse = (cell: unknown): boolean => /^(false|0(\.0)?)$/i.test(textIn(cell));

function endsInReply(cell: unknown): boolean {
  try {
    return turnsIn(cell)?.at(-1)?.role === 'assistant';
  } catch (error) {
    if (error instanceof RowFault) return false;
    throw error;
  }
}

export const holdsReplies = ({ rows }: Sheet, prompt: readonly number[]): boolean =>
  prompt.length === 1 && spreadOver(rows, SAMPLE_ROWS).some(({ cells }) => endsInReply(cells[prompt[0]]));

/** Hands out each column once. */
class Finder {
  readonly taken = new Set<number>();
  readonly #keys: string[];
  readonly #sample: unknown[][];

  constructor(private readonly sheet: Sheet) {
    this.#keys = sheet.columns.map(keyOf);
    this.#sample = spreadOver(sheet.rows, SAMPLE_ROWS).map(({ cells }) => cells);
  }

  /** Whether most of a column's filled cells pass a test. */
  mostly(at: number, test: (cell: unknown, cells: unknown[]) => boolean): boolean {
    const filled = this.#sample.filter((cells) => textIn(cells[at]));
    return filled.filter((cells) => test(cells[at], cells)).length > filled.length / 2;
  }

  /** The free columns with these names, in their order. */
  named(wanted: readonly string[]): number[] {
    return wanted.map((name) => this.#keys.indexOf(name)).filter((at) => at >= 0 && !this.taken.has(at));
  }

  /** The free columns inside others, such as `row.question`, whose last name is one of these. */
  nested(wanted: readonly string[]): number[] {
    const places = wanted.map((name) => this.#keys.findIndex((key) => name.length > 1 && key.endsWith(`.${name}`)));
    const isInsideTaken = (at: number): boolean =>
      [...this.taken].some((other) => other === at || this.#keys[at].startsWith(`${this.#keys[other]}.`));
    return places.filter((at) => at >= 0 && !isInsideTaken(at) && this.mostly(at, (cell) => !isRecord(cell)));
  }

  /** Two or more free columns such as option_a, option_b or ending0, ending1, whose common start matches `stem`. */
  series(stem: RegExp): number[] {
    const parts = this.#keys.flatMap((key, at) => {
      const [, start, end] = /^(.*?)(\d{1,2}|[a-z])$/.exec(key) ?? [];
      return end && stem.test(start) && !this.taken.has(at) ? { start, end, at } : [];
    });
    for (const group of groupBy(parts, ({ start }) => start).values()) {
      for (const endAt of [(i: number) => `${i}`, (i: number) => `${i + 1}`, (i: number) => (i + 10).toString(36)]) {
        const places = group.map((_, i) => group.find(({ end }) => end === endAt(i))?.at ?? -1);
        const run = places.includes(-1) ? places.slice(0, places.indexOf(-1)) : places;
        if (run.length > 1) return run;
      }
    }
    return [];
  }

  prompt(): number[] {
    const chats = (wanted: string[]): number[] => this.named(wanted).filter((at) => this.mostly(at, isChat));
    const isPlain = (at: number): boolean => this.mostly(at, (cell) => !isRecord(cell));
    const [one] = [...chats(CHATS), ...this.named(PROMPTS).filter(isPlain)];
    // Beside anything but an assistant, a user is likelier a name than a message.
    const asked = this.named(['assistant']).length > 0 ? this.named(['user']) : [];
    if (asked.length > 0 && (one === undefined || this.#keys[one] === 'text')) return asked;
    if (one !== undefined) return [one];
    const pairs = [this.named(['premise', 'hypothesis']), this.series(/^(sentence|question|text)$/)];
    const pair = pairs.find(({ length }) => length > 1);
    const rest = [chats(['chosen']), this.nested([...CHATS, ...PROMPTS]), this.named(PROMPTS), this.named(TEXTS)];
    return pair ?? rest.flat().slice(0, 1);
  }

  /** Whether the cells of `answer` name options, as far as a sample shows. */
  namesOptions(options: readonly number[], answer: number): boolean {
    const titles = options.map((at) => this.sheet.columns[at]);
    const choices = this.#sample.map((cells) =>
      choiceIn(
        titles,
        options.map((at) => cells[at]),
        cells[answer],
      ),
    );
    const { style, share } = styleOf(choices);
    // Two columns a and b beside the answers 0 and 1 are likelier the terms of a sum.
    const isDoubtful = options.length === 2 && titles[0].length === 1 && style.startsWith('from');
    return share > 0.5 && !isDoubtful;
  }

  options(answer: readonly number[] | undefined): number[] {
    const [list] = [...this.named(OPTION_LISTS), ...this.nested(OPTION_LISTS)].filter((at) =>
      this.mostly(at, (cell) => choiceIn(['options'], [cell], '').options.length > 1),
    );
    if (list !== undefined) return [list];
    const series = this.series(/^(option|choice|ending)s?$/);
    if (series.length > 0) return series;
    // Names such as A, B or sol1, sol2 are options only if some column chooses among them.
    const loose = this.series(/^(|op|opt|ans|answer|sol|solution|alternative|candidate|response)$/);
    const keys = (answer ?? this.named([...ANSWERS, ...OPTION_KEYS])).filter((at) => !loose.includes(at));
    if (loose.length > 0 && keys.some((at) => this.namesOptions(loose, at))) return loose;
    return this.sheet.columns
      .flatMap((name, at) => (isDistractor(name) && !this.taken.has(at) ? at : []))
      .filter((at) => this.mostly(at, (cell) => !isTrue(cell) && !isFalse(cell)) || /\d$/.test(this.#keys[at]));
  }

  answer({ prompt, options }: Columns): number[] {
    // Beside a conversation that ends in its answer, a label or a category says something else.
    const wanted = holdsReplies(this.sheet, prompt) ? ANSWERS.filter((name) => !isLabelName(name)) : ANSWERS;
    const found = [...this.named(wanted), ...this.nested(wanted)];
    const keys = options.length > 0 ? [...found, ...this.named(OPTION_KEYS)] : [];
    return [...keys.filter((at) => this.namesOptions(options, at)), ...found].slice(0, 1);
  }

  context({ prompt: [prompt] }: Columns): number[] {
    const isNew = (at: number): boolean =>
      !this.mostly(at, (cell, cells) => textIn(cell).includes(textIn(cells[prompt])) || isChat(cell));
    return [...this.named(CONTEXTS), ...this.named(LOOSE_CONTEXTS).filter(isNew), ...this.nested(CONTEXTS)].slice(0, 1);
  }

  /** A column of true and false that says whether the answer is a good one, and does not just repeat the answer. */
  verdict({ prompt, answer }: Columns): number[] {
    if (answer.length === 0 && !holdsReplies(this.sheet, prompt)) return [];
    const { rows } = this.sheet;
    const answers = groupBy(rows, ({ cells }) => textIn(cells[answer[0] ?? prompt[0]]));
    const repeatsAnswer = (at: number): boolean =>
      answers.size <= Math.max(2, rows.length / 2) &&
      answers.size < rows.length &&
      [...answers.values()].every((alike) => new Set(alike.map(({ cells }) => isTrue(cells[at]))).size === 1);
    const isVerdict = (cell: unknown): boolean => isTrue(cell) || isFalse(cell);
    return this.named(NAMES.verdict)
      .filter(
        (at) => this.mostly(at, isVerdict) && rows.every(({ cells }) => isVerdict(cells[at]) || !textIn(cells[at])),
      )
      .filter((at) => !repeatsAnswer(at))
      .slice(0, 1);
  }

  hasFewValues(at: number): boolean {
    return new Set(this.sheet.rows.map(({ cells }) => textIn(cells[at]))).size <= MAX_KINDS;
  }

  find(role: Role, found: Columns, given: Partial<Columns>): number[] {
    if (role === 'prompt') return this.prompt();
    if (role === 'options') return this.options(given.answer);
    if (role === 'answer') return this.answer(found);
    if (role === 'context') return this.context(found);
    if (role === 'verdict') return this.named(NAMES.verdict).length > 0 ? this.verdict(found) : [];
    const tests: Partial<Record<Role, (at: number) => boolean>> = {
      tools: (at) => this.mostly(at, (cell) => isRecord(listIn(cell)?.[0] ?? structureIn(cell))),
      tests: (at) => this.mostly(at, (cell) => CODE.test(textIn(cell))),
      accepted: () => found.answer.length > 0 && found.options.length === 0,
      kind: (at) => this.hasFewValues(at),
    };
    const inside = role === 'split' ? this.nested(NAMES.split) : [];
    const splits = inside.filter((at) => this.mostly(at, (cell) => splitNamed(textIn(cell)) !== undefined));
    return [...this.named(NAMES[role]).filter(tests[role] ?? (() => true)), ...splits].slice(0, 1);
  }
}

/** From 0, or −1 for a column that is not there. */
function placesOf({ columns }: Sheet, given: Mapping['prompt']): number[] {
  return [given ?? []]
    .flat()
    .filter((name) => name !== '')
    .map((name) => {
      if (typeof name === 'number') return name <= columns.length ? name - 1 : -1;
      return columns.includes(name) ? columns.indexOf(name) : columns.map(keyOf).indexOf(keyOf(name));
    });
}

/** Options are found before the answer, since they show which column it is. */
const FINDING_ORDER = new Set<Role>(['prompt', 'options', ...ROLES]);

/** `usual` is how an earlier file was read. It holds wherever this sheet has those columns. */
export function columnsOf(sheet: Sheet, mapping: Mapping, usual: Mapping = {}): Columns {
  const given: Partial<Columns> = {};
  for (const role of ROLES) {
    const places = placesOf(sheet, mapping[role] ?? usual[role]);
    if (!places.includes(-1)) {
      if ((mapping[role] ?? usual[role]) !== undefined) given[role] = places;
    } else if (mapping[role] !== undefined) {
      const missing = quote(String([mapping[role]].flat()[places.indexOf(-1)]));
      throw new InputError(`${sheet.source} has no column ${missing}. Use one of: ${listOfNames(sheet.columns)}.`);
    }
  }
  const finder = new Finder(sheet);
  for (const at of Object.values(given).flat()) finder.taken.add(at);
  const found = Object.fromEntries(ROLES.map((role) => [role, given[role] ?? []])) as Columns;
  for (const role of FINDING_ORDER) {
    found[role] = given[role] ?? finder.find(role, found, given);
    for (const at of found[role]) finder.taken.add(at);
  }
  found.kind = found.kind.filter((at) => finder.hasFewValues(at));
  return found;
}

/** The filled columns that play no role. Of a column of objects that is used in part, its other keys. */
export function unusedColumns({ columns, rows }: Sheet, found: Columns): number[] {
  const used = Object.values(found).flat();
  const holds = (outer: number, inner: number): boolean => columns[inner].startsWith(`${columns[outer]}.`);
  const free = [...columns.keys()].filter(
    (at) => !used.some((some) => some === at || holds(some, at) || holds(at, some)),
  );
  return free.filter((at) => !free.some((other) => holds(other, at)) && rows.some(({ cells }) => textIn(cells[at])));
}
