/** Compares answers that are JSON, field by field. */
import { compareLosslessNumber, isLosslessNumber, parse } from 'lossless-json';
import { afterReasoning, markedAnswer } from './final-answer.ts';

/** The last block of code, or else everything. */
export function fenced(reply: string): string {
  const text = afterReasoning(reply);
  const blocks = text.split('```').filter((_, i) => i % 2 === 1);
  return blocks.at(-1)?.replace(/^\w*[ \t]*\n/, '') ?? text;
}

/** An object or a list, whose numbers keep every digit. A key that has two values is refused. */
function structureIn(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return;
  try {
    return parse(text) as object;
  } catch {
    return undefined;
  }
}

export const isJsonAnswer = (reference: string): boolean => structureIn(fenced(reference)) !== undefined;

/** The JSON that a reply consists of, fences, tags, or ends with after a colon. */
export function jsonTextIn(reply: string): string {
  const text = fenced(reply);
  const candidates = [text, markedAnswer(reply)?.text, /^[^{[]*:\s*([{[][^]*)$/.exec(text)?.[1]];
  return candidates.find((some) => some && structureIn(some)) ?? text;
}

const isStructure = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !isLosslessNumber(value);

const plain = (text: string): string => text.normalize().toLowerCase().replace(/\s+/g, ' ').trim();

function sameLeaf(given: unknown, wanted: unknown): boolean {
  if (isLosslessNumber(given) && isLosslessNumber(wanted)) return compareLosslessNumber(given, wanted) === 0;
  return typeof given === 'string' && typeof wanted === 'string' ? plain(given) === plain(wanted) : given === wanted;
}

/** One entry for each field that either side has. */
function compared(given: unknown, wanted: unknown, path: string): { path: string; isRight: boolean }[] {
  if (!isStructure(given) || !isStructure(wanted) || Array.isArray(given) !== Array.isArray(wanted)) {
    return [{ path, isRight: sameLeaf(given, wanted) }];
  }
  const [mine, theirs] = [given, wanted].map((some) => new Map(Object.entries(some)));
  const keys = [...new Set([...theirs.keys(), ...mine.keys()])];
  if (keys.length === 0) return [{ path, isRight: true }];
  return keys.flatMap((key) => compared(mine.get(key), theirs.get(key), path ? `${path}.${key}` : key));
}

/** The share of fields that are right, and the paths of the rest. Keys have no order, and lists do. */
export function compareFields(reply: string, reference: string): { share: number; wrong: string[] } {
  const fields = compared(structureIn(jsonTextIn(reply)), structureIn(fenced(reference)), '');
  const wrong = fields.filter(({ isRight }) => !isRight).map(({ path }) => path);
  return { share: 1 - wrong.length / fields.length, wrong: wrong.filter(Boolean) };
}
