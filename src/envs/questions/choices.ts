/** Multiple choice: a row's options in any of their usual forms, and which of them its answer names. */
import { quote } from '../../core/errors.ts';
import { isRecord, lowerKeys } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { isNumber } from '../tables/json.ts';
import { structureIn, textIn } from '../tables/sheet.ts';
import { RowFault } from './left-out.ts';
import { keyOf, type KeyStyle } from './mapping.ts';
import { identityOf, letterOf, type Question } from './set.ts';

const MAX_OPTIONS = 26;

interface Option {
  /** Empty for a column that this row leaves blank. */
  text: string;
  /** What the file itself calls it. */
  label?: string;
  isRight?: boolean;
}

export interface Choice {
  options: Option[];
  /** The answer as it was written. */
  key: string;
  /** The ways to read it, the likeliest first. */
  styles: KeyStyle[];
}

/** Columns of wrong options, which the answer's own text joins. */
export const isDistractor = (name: string): boolean =>
  /^(distractor|(incorrect|wrong)(answer|option|choice)?)s?(\d+|[a-h])?$/.test(keyOf(name));

const PREFIX = /^\(?([a-z])\s?[.):]\s*(?=\S)/i;

/** Options that all start with their own letter, as in "A) 21", lose it. */
function fromTexts(texts: readonly string[]): Option[] {
  const isLettered = texts.every((text, i) => !text || PREFIX.exec(text)?.[1].toUpperCase() === letterOf(i));
  return texts.map((text) => ({ text: isLettered ? text.replace(PREFIX, '') : text }));
}

/** Options typed into one cell: after their letters, or else between line ends, bars, semicolons or commas. */
function splitOptions(text: string): string[] {
  const starts: number[] = [];
  for (const { 1: letter, index } of text.matchAll(/(?<!\S)\(?([a-z])\s?[.):]/gi)) {
    if (letter.toUpperCase() === letterOf(starts.length)) starts.push(index);
  }
  const parts =
    starts[0] === 0 && starts.length > 1
      ? starts.map((start, i) =>
          text
            .slice(start, starts[i + 1])
            .trim()
            .replace(/[,;|]$/, ''),
        )
      : text.split(['\n', '|', ';'].find((mark) => text.includes(mark)) ?? ',');
  return parts.map((part) => part.trim()).filter(Boolean);
}

const isOne = (score: unknown): boolean => /^(1(\.0)?|true)$/i.test(textIn(score));
const isScore = (score: unknown): boolean => typeof score === 'boolean' || /^[01](\.0)?$/.test(textIn(score));

function optionIn(entry: unknown): Option {
  if (!isRecord(entry)) return { text: textIn(entry) };
  const { value, content = value, text = content, key, label = key, correct, is_correct = correct } = lowerKeys(entry);
  return { text: textIn(text ?? entry), label: textIn(label), isRight: isOne(is_correct) || undefined };
}

function optionsInCell(cell: unknown): Option[] {
  const structure = structureIn(cell);
  if (!structure) return fromTexts(splitOptions(textIn(cell)));
  if (Array.isArray(structure)) {
    return structure.some(isRecord) ? structure.map(optionIn) : fromTexts(structure.map(textIn));
  }
  const { text, label, choices, labels } = lowerKeys(structure as Record<string, unknown>);
  if (Array.isArray(text)) {
    return text.map((some, i) => ({ text: textIn(some), label: textIn((label as unknown[])?.[i]) }));
  }
  if (Array.isArray(choices) && Array.isArray(labels)) {
    return choices.map((some, i) => ({ text: textIn(some), isRight: isOne(labels[i]) }));
  }
  const entries = Object.entries(structure).filter(([, value]) => value !== null);
  // BIG-bench gives each option's text a score.
  const isScored = entries.every(([, score]) => isScore(score)) && entries.some(([name]) => !/^[a-z]$/i.test(name));
  return entries.map(([name, value]) =>
    isScored ? { text: textIn(name), isRight: isOne(value) } : { text: textIn(value), label: name },
  );
}

/** `names` are those of the columns that hold `cells`. */
export function choiceIn(names: readonly string[], cells: readonly unknown[], answer: unknown): Choice {
  const given = Array.isArray(answer) && answer.length === 1 ? answer[0] : answer;
  const key = textIn(given);
  let options: Option[];
  if (names.every(isDistractor)) {
    const wrong = cells.flatMap((cell) => (structureIn(cell) ? optionsInCell(cell) : { text: textIn(cell) }));
    options = [{ text: key, isRight: true }, ...wrong];
  } else if (cells.length === 1) {
    options = optionsInCell(cells[0]);
  } else {
    options = fromTexts(cells.map(textIn)).map((option, i) => ({ ...option, label: names[i] }));
  }
  // Columns such as option1 or A count from 1, and a list counts from 0.
  const places: KeyStyle[] = cells.length > 1 && !names[0].endsWith('0') ? ['from1', 'from0'] : ['from0', 'from1'];
  // Among options that are texts, the number 2 is a place and the text "2" is an option.
  const isPlace = isNumber(given) && cells.flat().every((cell) => !isNumber(cell));
  return { options, key, styles: isPlace ? ['letter', ...places, 'text'] : ['letter', 'text', ...places] };
}

export const holdsItsKey = ({ options }: Choice): boolean => options.some(({ isRight }) => isRight);

function placeByLetter({ options, key }: Choice): number {
  const labelled = options.findIndex(({ label }) => label && keyOf(label) === keyOf(key));
  if (labelled >= 0) return labelled;
  const [, letter, rest] = /^(?:(?:option|choice|answer)[\s_]*)?\(?([a-z])(?:$|[.):]\s*(.*)$)/is.exec(key) ?? [];
  const place = letter ? letter.toUpperCase().charCodeAt(0) - letterOf(0).charCodeAt(0) : -1;
  return !rest || identityOf(rest) === identityOf(options[place]?.text ?? '') ? place : -1;
}

function placeByText({ options, key }: Choice): number {
  const exact = options.findIndex(({ text }) => text === key);
  return exact >= 0 ? exact : options.findIndex(({ text }) => identityOf(text) === identityOf(key));
}

/** Of the right option, or −1 if the answer names none in that style. */
export function placeOf(choice: Choice, style: KeyStyle): number {
  const { options, key } = choice;
  const number = key ? Number(key.normalize('NFKC').replace(/,0{1,2}$/, '')) : NaN;
  const places = {
    letter: () => placeByLetter(choice),
    text: () => placeByText(choice),
    from0: () => number,
    from1: () => number - 1,
  };
  const place = holdsItsKey(choice) ? options.findIndex(({ isRight }) => isRight) : places[style]();
  return options[place]?.text ? place : -1;
}

/** One row cannot tell whether "2" is the second option, the third, or an option's text. All rows together can. */
export function styleOf(choices: readonly Choice[], usual?: KeyStyle): { style: KeyStyle; share: number } {
  const styles = new Set([...(usual ? [usual] : []), ...choices[0].styles]);
  const fits = [...styles].map((style) => ({
    style,
    share: choices.filter((choice) => placeOf(choice, style) >= 0).length / choices.length,
  }));
  return fits.reduce((best, next) => (next.share > best.share ? next : best));
}

/** Whether the prompt already lists each option after its letter. */
function listsOptions(prompt: string, texts: readonly string[]): boolean {
  const plain = (text: string): string => text.replace(/[\s.():]+/g, ' ');
  const listed = plain(` ${prompt}`);
  return texts.every((text, i) => listed.includes(plain(` ${letterOf(i)} ${text}`)));
}

/** The question with lettered options. Its answer is the right one's letter, and that option's text is accepted too. */
export function withOptions(question: Question, choice: Choice, style: KeyStyle | undefined): Question {
  const shown = choice.options.filter(({ text }) => text);
  if (shown.length < 2 || shown.length > MAX_OPTIONS) {
    throw new RowFault(
      `having fewer than 2 or more than ${MAX_OPTIONS} options`,
      ` has ${shown.length} options. Give it 2 to ${MAX_OPTIONS}, or choose no options (env.columns.options="").`,
    );
  }
  // Where options carry their own key, the right one mostly comes first.
  const order = ({ text }: Option): number => deriveSeed('option', question.prompt, text);
  if (holdsItsKey(choice)) shown.sort((a, b) => order(a) - order(b));
  const texts = shown.map(({ text }) => text);
  const asked = listsOptions(question.prompt, texts) ? question : { ...question, options: texts };
  if (!style) return { ...asked, answer: '' };

  const place = [style, 'letter' as const, 'text' as const].map((some) => placeOf(choice, some)).find((at) => at >= 0);
  if (place === undefined || shown.filter(({ isRight }) => isRight).length > 1) {
    throw new RowFault(
      'an answer that names no single option',
      `: the answer ${quote(choice.key)} names no single one of the ${shown.length} options. ` +
        'Write an option’s letter, number or text, or choose no options (env.columns.options="").',
    );
  }
  const { text } = choice.options[place];
  const letter = letterOf(shown.indexOf(choice.options[place]));
  // An option that reads "B" must not earn the reward for the letter B.
  const isLetter = texts.some((_, i) => letterOf(i) === text.replace(/[\s.():]/g, '').toUpperCase());
  return { ...asked, answer: letter, accepted: [...(isLetter ? [] : [text]), `${letter}. ${text}`] };
}
