/** Sends dropped files to the view that reads them. */
import { droppedFiles } from './dropped-files.ts';
import { games } from './state/games.svelte.ts';
import { library } from './state/library.svelte.ts';
import { route } from './state/route.svelte.ts';
import { TABLE_EXTENSIONS, tables } from './state/tables.svelte.ts';

const TAKERS: { view: string; extensions: string[]; several?: boolean; take(files: File[]): Promise<unknown> }[] = [
  { view: 'runs', extensions: ['.zip', '.safetensors'], several: true, take: (files) => library.import(files) },
  { view: 'questions', extensions: TABLE_EXTENSIONS, take: ([file]) => tables.load(file) },
  {
    view: 'microscope',
    extensions: ['.jsonl'],
    take: async ([file]) => (await import('./microscope/specimens.svelte.ts')).specimens.import(file),
  },
  {
    view: 'editor',
    extensions: ['.ts'],
    take: async ([file]) => (await import('./editor/draft.svelte.ts')).draft.open(file),
  },
];

export function takeDrop(transfer: DataTransfer): void {
  const files = [...transfer.files];
  const taker = TAKERS.find(
    ({ extensions, several }) =>
      (several ? files.length > 0 : files.length === 1) &&
      files.every(({ name }) => extensions.some((extension) => name.toLowerCase().endsWith(extension))),
  );
  route.go(taker?.view ?? 'games');
  void (taker ? taker.take(files) : games.add(droppedFiles(transfer)));
}
