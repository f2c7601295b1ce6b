/** Tells what dropped files are, by their names and how they begin. */
import { InputError } from '../core/errors.ts';
import { baseName, decodeLoosely, isTaskFileName } from '../core/parse.ts';
import { GAME_FILES } from '../envs/alfworld/index.ts';
import { zipLibrary } from '../core/zip.ts';
import type { PickedFile } from './dropped-files.ts';

export type DropKind =
  'runs' | 'runFolder' | 'adapter' | 'policies' | 'episodes' | 'table' | 'tasks' | 'plugin' | 'games';

const START_BYTES = 2 ** 14;
const MAX_ZIP_ENTRIES = 1000;

const HIDDEN = /(^|\/)(\.|~\$|__MACOSX\/)/;
const SHEET = /\.(csv|tsv|txt|json|jsonl|ndjson|gz|parquet|xlsx|xls|ods|arrow)$/i;
const CHECKPOINT = /^checkpoint\.safetensors$/i;
const ADAPTER = /^adapter_config\.json$/i;
const MODEL = /^model.*\.safetensors$/i;

/** How the page's own files begin. These open in their own view, wherever they are dropped. */
const SAVED: [DropKind, RegExp][] = [
  ['policies', /^\s*\{\s*("format"\s*:\s*\d+\s*,\s*)?"policies"\s*:/],
  ['episodes', /^\{"format":\d+,"group":/],
  ['table', /^object,[^\n]*\?/],
  ['tasks', /^prompt,answer\r?\n/],
];
/** An experiment's exports. */
const RESULTS = /^method,seed,|^\{"method":"[^\n]*?","seed":\d+,"iteration":/;
/** Episodes, or the scored replies that a trainer dumps. */
const EPISODES = /"steps"\s*:|^(?=.*"(gts|step|advantages?)"\s*:).*"(score|reward)"\s*:/i;
/** A question as the name of a column or of a field. */
const QUESTION_NAMES =
  /^\s*"?(object|name)?"?[,;\t|][^\n]*\?|"objects"\s*:|\?"\s*:|\?"?[,;\t|][^\n?]*\?"?[,;\t|][^\n?]*\?/i;
/** A column or a field of prompts, which no table for 20 Questions has. */
const PROMPT_NAME = /(^|[,;\t|{])\s*"?(prompt|question|instruction|problem|query)"?\s*[,;\t|:\r\n]/i;

const WHAT_OPENS =
  'Drop tasks (CSV, JSON, Parquet or xlsx), a run’s zip or folder, an adapter’s zip, policies.json, episodes (JSONL), ' +
  `a plugin (.ts), or ALFWorld games (${GAME_FILES.extension}).`;

const CHOOSE_FOLDER = 'press “Choose a folder” beside the field for it';

/** Undefined if it cannot be read. The importer of runs then says why. */
async function namesIn(zip: File): Promise<string[] | undefined> {
  const { BlobReader, ZipReader } = await zipLibrary();
  const names: string[] = [];
  try {
    for await (const entry of new ZipReader(new BlobReader(zip), { useWebWorkers: false }).getEntriesGenerator()) {
      if (names.push(baseName(entry.filename)) > MAX_ZIP_ENTRIES) return undefined;
    }
    return names;
  } catch {
    return undefined;
  }
}

/** A run with LoRA holds its adapter too, so the checkpoint decides. */
async function kindOfZip(zip: File): Promise<DropKind> {
  const names = await namesIn(zip);
  if (!names || names.some((name) => CHECKPOINT.test(name) || /\.zip$/i.test(name))) return 'runs';
  if (names.some((name) => ADAPTER.test(name))) return 'adapter';
  if (names.some((name) => MODEL.test(name))) {
    throw new InputError(`${zip.name} holds a whole model. Unpack it, and ${CHOOSE_FOLDER}.`);
  }
  throw new InputError(`${zip.name} holds no run and no adapter. Unpack it, and drop what is in it.`);
}

/** Where several views could read it, the open one does. */
async function kindOfSheet(file: File, view: string): Promise<DropKind> {
  const start = decodeLoosely(new Uint8Array(await file.slice(0, START_BYTES).arrayBuffer()));
  const saved = SAVED.find(([, mark]) => mark.test(start));
  if (saved) return saved[0];
  if (/^policies\b.*\.json$/i.test(file.name)) return 'policies';
  if (view === 'task') return 'tasks';
  if (view === 'questions') return 'table';
  if (RESULTS.test(start)) {
    throw new InputError(`${file.name} holds an experiment’s results, for other programs. Its runs are under Runs.`);
  }
  if (/\.jsonl$/i.test(file.name) && (view === 'microscope' || EPISODES.test(start))) return 'episodes';
  return QUESTION_NAMES.test(start) && !PROMPT_NAME.test(start) ? 'table' : 'tasks';
}

async function kindOf(picked: readonly PickedFile[], view: string): Promise<DropKind> {
  const [{ path, file }] = picked;
  const some = (pattern: RegExp): boolean => picked.some((other) => pattern.test(other.file.name));
  const every = (pattern: RegExp): boolean => picked.every((other) => pattern.test(other.file.name));
  const isFolder = picked.some((other) => other.path.includes('/'));
  const isOne = picked.length === 1 && !isFolder;
  const name = picked.length > 1 && !isFolder ? `${file.name} with the other files` : path.split('/')[0];

  if (picked.some((other) => isTaskFileName(other.file.name, GAME_FILES.extension))) return 'games';
  if (some(CHECKPOINT) && !isOne && (isFolder || !every(/\.(zip|safetensors)$/i))) return 'runFolder';
  if (some(ADAPTER) || (some(MODEL) && !isOne)) {
    throw new InputError(`${name} holds a model or an adapter. To use it, ${CHOOSE_FOLDER}.`);
  }
  if (isOne && /\.zip$/i.test(file.name)) return kindOfZip(file);
  if (every(/\.(zip|safetensors)$/i)) return 'runs';
  if (isOne && /\.ts$/i.test(file.name)) return 'plugin';
  if (isOne && SHEET.test(file.name)) return kindOfSheet(file, view);
  if (isFolder ? some(SHEET) : every(SHEET)) return 'tasks';
  throw new InputError(`Gymlet cannot open ${name}. ${WHAT_OPENS}`);
}

/** It throws, with what to drop instead, if no view reads them. */
export async function sortDrop(
  dropped: readonly PickedFile[],
  view: string,
): Promise<{ kind: DropKind; picked: PickedFile[] }> {
  const picked = dropped.filter(({ path }) => !HIDDEN.test(path));
  if (picked.length === 0) throw new InputError(`That holds no files. ${WHAT_OPENS}`);
  const kind = await kindOf(picked, view);
  // The importer names a run after its folder.
  const inFolder = ({ path, file }: PickedFile): PickedFile => ({
    path: path.includes('/') ? path : `Dropped run/${path}`,
    file,
  });
  return { kind, picked: kind === 'runFolder' ? picked.map(inFolder) : picked };
}
