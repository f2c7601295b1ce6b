/** Which of the tables in a person's files hold tasks, and for which split. */
import type { Split } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { baseName } from '../../core/parse.ts';
import { listOfNames } from '../tables/notes.ts';
import { sheetsIn, type OpenedFile } from '../tables/open.ts';
import { NoTable, withNestedColumns, type Sheet } from '../tables/sheet.ts';
import { columnsOf, layoutFor } from './columns.ts';
import { keyOf, type Mapping } from './mapping.ts';
import { shortPaths, splitNamed } from './splits.ts';

/** The files that a person gave for one setting. */
export interface GivenFiles {
  files: OpenedFile[];
  /** Present if they were found in a folder: the names of its other files. */
  skipped?: string[];
}

export interface TaskSheet extends Sheet {
  /** What tells it from the other sheets, for notes. */
  title: string;
  /** The one that its name gives. */
  split?: Split;
}

export interface TaskSheets {
  source: string;
  sheets: TaskSheet[];
  notes: string[];
}

interface Candidate {
  sheet: Sheet | NoTable;
  path: string;
  title: string;
  split?: Split;
  hasPrompts: boolean;
}

const MOST_FILES_NAMED = 5;

export const skippedNotes = (skipped: readonly string[] = []): string[] =>
  skipped.length > 0 ? [`Files not read: ${listOfNames(skipped)}.`] : [];

function hasPrompts(sheet: Sheet, { prompt }: Mapping, usual: Mapping): boolean {
  try {
    return sheet.rows.length > 0 && columnsOf(sheet, { prompt }, usual).prompt.length > 0;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

function candidatesIn(files: readonly OpenedFile[], mapping: Mapping, usual: Mapping): Candidate[] {
  const paths = shortPaths(files.map(({ name }) => name));
  const layout = layoutFor({ header: usual.header, ...mapping }, usual);
  return files.flatMap((file, i) =>
    sheetsIn(file, layout).map((found): Candidate => {
      const path = paths[i];
      const title = path + found.source.slice(file.name.length);
      if (found instanceof NoTable) return { sheet: found, path, title, split: splitNamed(title), hasPrompts: false };
      const sheet = withNestedColumns(found);
      const split = splitNamed(`${path} ${sheet.part ?? ''}`);
      return { sheet, path, title, split, hasPrompts: hasPrompts(sheet, mapping, usual) };
    }),
  );
}

const columnKeys = ({ sheet }: Candidate): string[] => (sheet instanceof NoTable ? [] : sheet.columns.map(keyOf));

/** Why a candidate is left out. One that is named for a split never is, so that a fault in it stops the reading. */
function reasonToSkip(candidate: Candidate, usable: readonly Candidate[], isFolder: boolean): string | undefined {
  const { path, split } = candidate;
  if (usable.length === 0) return;
  if (!candidate.hasPrompts) {
    const isBesideTasks = usable.some((other) => other.path === path) && split === splitNamed(path);
    return split && !isBesideTasks ? undefined : 'having no prompts';
  }
  // In a folder, only a file with the test file's columns is more of the same data.
  const tested = isFolder && !split ? usable.find((other) => other.split === 'heldOut') : undefined;
  if (tested && !columnKeys(tested).every((key) => columnKeys(candidate).includes(key))) return 'having other columns';
}

function listOfFiles(sheets: readonly Sheet[]): string {
  const names = [...new Set(sheets.map(({ file }) => baseName(file)))];
  const more = names.length - MOST_FILES_NAMED;
  return names.slice(0, MOST_FILES_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** `usual` is how an earlier file was read. */
export function openSheets({ files, skipped }: GivenFiles, mapping: Mapping, usual: Mapping = {}): TaskSheets {
  const candidates = candidatesIn(files, mapping, usual);
  const usable = candidates.filter((candidate) => candidate.hasPrompts);
  const sheets: TaskSheet[] = [];
  const notes = skippedNotes(skipped);
  for (const candidate of candidates) {
    const { sheet, title, split } = candidate;
    const reason = reasonToSkip(candidate, usable, skipped !== undefined);
    if (reason) notes.push(`Not read, for ${reason}: ${title}.`);
    else if (sheet instanceof NoTable) throw sheet;
    else if (sheet.rows.length > 0) sheets.push({ ...sheet, title, split });
    else throw new InputError(`${sheet.source} has no rows of tasks. Add some below the column names.`);
  }
  return { source: listOfFiles(sheets), sheets, notes };
}
