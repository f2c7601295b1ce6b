/** How a person's files become the settings that hold them. The page fetches this only when it is given a file. */
import { Gunzip } from 'fflate';
import { InputError } from '../core/errors.ts';
import { baseName, checkSize, decodeText, validate, type TextFile } from '../core/parse.ts';
import { readDemonstrations } from './own-task/demonstrations.ts';
import { mappingSchema, readQuestions, type Mapping } from './questions/mapping.ts';
import { LIMITS, type QuestionSet } from './questions/set.ts';
import { readBusiness } from './tau-bench/files.ts';
import { readTable } from './twenty-questions/table-file.ts';
import { readCatalogue } from './webshop/files.ts';

interface Reader {
  /** Of all its files together, unpacked. */
  maxBytes: number;
  /** The names that are taken from a folder: those of the first pattern that finds any. Absent if it reads one file. */
  inFolder?: RegExp[];
  read(files: TextFile[], mapping: Mapping): object;
}

const ZIP_MARK = '80,75,3,4';

const SHEETS = [/(train|test|dev|valid).*\.(csv|tsv|jsonl?)(\.gz)?$/i, /\.(csv|tsv|jsonl?)(\.gz)?$/i];

function readProblems(files: TextFile[], mapping: Mapping): QuestionSet {
  const set = readQuestions(files, mapping);
  if (!set.train[0].answer) throw new InputError(`${set.source} has no answers. Add a column named answer.`);
  return set;
}

/** By setting. */
export const READERS: Record<string, Reader> = {
  table: { maxBytes: 16 * 2 ** 20, read: ([{ name, text }]) => readTable(text, name) },
  catalogue: {
    maxBytes: 256 * 2 ** 20,
    inFolder: [/^items_(.*_1000|human_ins)\.json/i, /^items.*\.json/i, /\.jsonl?(\.gz)?$/i],
    read: readCatalogue,
  },
  data: {
    maxBytes: 64 * 2 ** 20,
    inFolder: [
      /^((users|orders|products|flights|reservations|tasks\w*)\.jsonl?(\.gz)?|tasks\w*\.py|(wiki|policy)\.md)$/i,
    ],
    read: readBusiness,
  },
  problems: { maxBytes: LIMITS.bytes, inFolder: SHEETS, read: readProblems },
  tasks: { maxBytes: LIMITS.bytes, inFolder: SHEETS, read: readQuestions },
  demonstrations: { maxBytes: LIMITS.bytes, read: readDemonstrations },
};

/** What is read of a folder's files. macOS leaves a "._" file beside each. */
export function chosenAmong<File extends { name: string }>(
  setting: string,
  folder: string,
  files: readonly File[],
): File[] {
  const { inFolder } = READERS[setting];
  if (!inFolder) throw new InputError(`Cannot read ${folder}: it is a folder. Name a file.`);
  const real = files.filter(({ name }) => !baseName(name).startsWith('.'));
  const found = inFolder
    .map((pattern) => real.filter(({ name }) => pattern.test(baseName(name))))
    .find(({ length }) => length > 0);
  if (!found) throw new InputError(`${folder} has no file for env.${setting}. Check that it is the right folder.`);
  return found.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

/** In small pieces, so that a file that unpacks past the limit is refused at once. */
function unpacked(bytes: Uint8Array, name: string, limit: number): Uint8Array {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  const [pieces, step] = [[] as Uint8Array[], 2 ** 14];
  let size = 0;
  const stream = new Gunzip((piece) => (pieces.push(piece), (size += piece.length)));
  for (let at = 0; at < bytes.length; at += step) {
    try {
      stream.push(bytes.subarray(at, at + step), at + step >= bytes.length);
    } catch (cause) {
      throw new InputError(`${name} is cut short or damaged. Get a fresh copy of it.`, { cause });
    }
    checkSize(`${name}, unpacked,`, size, limit);
  }
  const whole = new Uint8Array(size);
  pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
  return whole;
}

export function textFile(setting: string, name: string, bytes: Uint8Array): TextFile {
  const plain = unpacked(bytes, name, READERS[setting].maxBytes);
  if (plain.subarray(0, 4).join() === ZIP_MARK) {
    throw new InputError(`${name} is no text file. Unpack it, or save the spreadsheet as CSV UTF-8.`);
  }
  return { name, text: decodeText(plain, name) };
}

export function checkSizes(setting: string, files: readonly { name: string; size: number }[]): void {
  const total = files.reduce((bytes, { size }) => bytes + size, 0);
  checkSize(files.map(({ name }) => name).join(' with '), total, READERS[setting].maxBytes);
}

export function readContent(setting: string, files: TextFile[], columns: unknown = {}): object {
  checkSizes(
    setting,
    files.map(({ name, text }) => ({ name, size: text.length })),
  );
  return READERS[setting].read(files, validate(mappingSchema, columns, 'env.columns'));
}
