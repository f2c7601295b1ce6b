/** Sends dropped files to the view that reads them. */
import { decodeLoosely } from '../core/parse.ts';
import { droppedFiles } from './dropped-files.ts';
import { files as ownFiles, TABLE_EXTENSIONS } from './state/files.svelte.ts';
import { games } from './state/games.svelte.ts';
import { route } from './state/route.svelte.ts';
import { storedRuns } from './state/stored-runs.svelte.ts';

interface Taker {
  view: string;
  extensions: string[];
  several?: boolean;
  /** Where another view reads such files too: what its own start with. */
  mark?: RegExp;
  take(files: File[]): Promise<unknown>;
}

const TAKERS: Taker[] = [
  { view: 'runs', extensions: ['.zip', '.safetensors'], several: true, take: (files) => storedRuns.import(files) },
  {
    view: 'microscope',
    extensions: ['.jsonl'],
    // Episodes, or the scored replies that a trainer dumps.
    mark: /"steps"\s*:|^(?=.*"(gts|step|advantages?)"\s*:).*"(score|reward)"\s*:/i,
    take: async ([file]) => (await import('./microscope/sample-groups.svelte.ts')).sampleGroups.import(file),
  },
  {
    view: 'questions',
    extensions: TABLE_EXTENSIONS,
    // A question as the name of a column or of a field.
    mark: /^\s*"?(object|name)?"?[,;\t|][^\n]*\?|"objects"\s*:|\?"\s*:|\?"?[,;\t|][^\n?]*\?"?[,;\t|][^\n?]*\?/i,
    take: (files) => ownFiles.load('table', files),
  },
  {
    view: 'task',
    extensions: [...TABLE_EXTENSIONS, '.xls', '.ods', '.arrow'],
    several: true,
    take: async (files) => (await import('./task/upload.svelte.ts')).upload.open(files),
  },
  {
    view: 'editor',
    extensions: ['.ts'],
    take: async ([file]) => (await import('./editor/draft.svelte.ts')).draft.open(file),
  },
];

const START_BYTES = 2 ** 14;

export async function takeDrop(transfer: DataTransfer): Promise<void> {
  const files = [...transfer.files];
  const able = TAKERS.filter(
    ({ extensions, several }) =>
      (several ? files.length > 0 : files.length === 1) &&
      files.every(({ name }) => extensions.some((extension) => name.toLowerCase().endsWith(extension))),
  );
  if (able.length === 0) {
    route.go('games');
    return void games.add(droppedFiles(transfer));
  }
  const start =
    able.length > 1 ? decodeLoosely(new Uint8Array(await files[0].slice(0, START_BYTES).arrayBuffer())) : '';
  const taker = able.find(({ view }) => view === route.view) ?? able.find(({ mark }) => mark?.test(start) ?? true)!;
  route.go(taker.view);
  await taker.take(files);
}
