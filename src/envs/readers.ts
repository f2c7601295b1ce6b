/** How a person's files become the settings that hold them. The page fetches this only when it is given a file. */
import { InputError } from '../core/errors.ts';
import { baseName, validate, type TextFile } from '../core/parse.ts';
import { keyOf } from './answers/final-answer.ts';
import { readDemonstrations } from './own-task/demonstrations.ts';
import { mappingSchema, type Mapping } from './questions/mapping.ts';
import { readQuestions } from './questions/read.ts';
import type { Question, QuestionSet } from './questions/set.ts';
import { skippedNotes, type GivenFiles } from './questions/sheets.ts';
import { splitNamed } from './questions/splits.ts';
import { checkCount, LIMITS } from './tables/limits.ts';
import { openFiles, textOnly, type StoredFile } from './tables/open.ts';
import { readBusiness } from './tau-bench/files.ts';
import { readTable } from './twenty-questions/table-file.ts';
import { readCatalogue } from './webshop/files.ts';

interface Reader {
  /** Of all its files together, unpacked. */
  maxBytes: number;
  /** Which of a folder's files it reads, by their paths inside the folder. Absent if it reads one file. */
  inFolder?(paths: string[]): string[];
  read(given: GivenFiles, mapping: Mapping): object;
}

/** The files whose names match the first pattern that finds any. */
const matching =
  (...patterns: RegExp[]) =>
  (paths: string[]): string[] =>
    patterns.map((pattern) => paths.filter((path) => pattern.test(baseName(path)))).find(({ length }) => length > 0) ??
    [];

/** Where one file is named for training, a file that is named for no split is something else. */
function taskFiles(paths: string[]): string[] {
  const tables = paths.filter((path) => /\.((csv|tsv|jsonl?|ndjson)(\.gz)?|parquet|xlsx)$/i.test(path));
  return tables.some((path) => splitNamed(path) === 'train') ? tables.filter(splitNamed) : tables;
}

/** GSM8K's answers, and MATH's solutions, show their work first. The warm start imitates only their key. */
function readProblems(given: GivenFiles, mapping: Mapping): QuestionSet {
  const set = readQuestions(given, mapping);
  if (!set.train[0].answer) throw new InputError(`${set.source} has no answers. Add a column named answer.`);
  const bare = (problem: Question): Question => ({ ...problem, answer: keyOf(problem.answer) });
  return { ...set, train: set.train.map(bare), heldOut: set.heldOut.map(bare) };
}

const ofTexts =
  (read: (files: TextFile[]) => { notes: string[] }) =>
  ({ files, skipped }: GivenFiles): object => {
    const content = read(files.map(textOnly));
    return { ...content, notes: [...content.notes, ...skippedNotes(skipped)] };
  };

/** By setting. */
export const READERS: Record<string, Reader> = {
  table: { maxBytes: 16 * 2 ** 20, read: ({ files: [file] }) => readTable(file) },
  catalogue: {
    maxBytes: 256 * 2 ** 20,
    inFolder: matching(/^items_(.*_1000|human_ins)\.json/i, /^items.*\.json/i, /\.jsonl?(\.gz)?$/i),
    read: ofTexts(readCatalogue),
  },
  data: {
    maxBytes: 64 * 2 ** 20,
    inFolder: matching(
      /^((users|orders|products|flights|reservations|tasks\w*)\.jsonl?(\.gz)?|tasks\w*\.py|(wiki|policy)\.md)$/i,
    ),
    read: ofTexts(readBusiness),
  },
  problems: { maxBytes: LIMITS.bytes, inFolder: taskFiles, read: readProblems },
  tasks: { maxBytes: LIMITS.bytes, inFolder: taskFiles, read: readQuestions },
  demonstrations: { maxBytes: LIMITS.bytes, read: readDemonstrations },
};

/** Such as `.git`, the "._" files that macOS leaves beside real ones, and the "~$" file of a workbook that is open. */
export const isHidden = (name: string): boolean => /^(\.|~\$|__MACOSX$)/.test(name);

/** The paths inside a folder that are read, and those that are not. */
export function chosenAmong(
  setting: string,
  folder: string,
  paths: readonly string[],
): { chosen: string[]; skipped: string[] } {
  const { inFolder } = READERS[setting];
  if (!inFolder) throw new InputError(`Cannot read ${folder}: it is a folder. Name a file.`);
  const visible = paths.filter((path) => !path.split('/').some(isHidden)).sort();
  checkCount(folder, 'files', visible.length);
  const chosen = new Set(inFolder(visible));
  if (chosen.size === 0) {
    throw new InputError(`${folder} has no file for env.${setting}. Check that it is the right folder.`);
  }
  return { chosen: [...chosen], skipped: visible.filter((path) => !chosen.has(path)) };
}

/** Unpacks and decodes. All that follows is synchronous, so the page can read the same files again with other columns. */
export async function openGiven(setting: string, files: StoredFile[], skipped?: string[]): Promise<GivenFiles> {
  return { files: await openFiles(files, READERS[setting].maxBytes), skipped };
}

export const mappingIn = (columns: unknown = {}): Mapping => validate(mappingSchema, columns, 'env.columns');

export function readContent(setting: string, given: GivenFiles, columns?: unknown): object {
  return READERS[setting].read(given, mappingIn(columns));
}
