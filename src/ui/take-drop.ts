/** Sends dropped files to the view that reads them. Nothing that reads or sorts them is fetched before a drop. */
import { messageOf } from '../core/errors.ts';
import type { DropKind } from './drop-kinds.ts';
import { droppedFiles, withPaths, type PickedFile } from './dropped-files.ts';
import { route } from './state/route.svelte.ts';
import { storedRuns } from './state/stored-runs.svelte.ts';
import { toasts } from './state/toasts.svelte.ts';

interface Taker {
  view: string;
  take(files: File[], picked: PickedFile[]): unknown;
}

const TAKERS: Record<DropKind, Taker> = {
  runs: { view: 'runs', take: (files) => storedRuns.import(files) },
  runFolder: { view: 'runs', take: (_, picked) => storedRuns.importFolder(withPaths(picked)) },
  adapter: { view: 'chat', take: async ([file]) => (await import('./try/open-adapter.ts')).openAdapter(file) },
  policies: {
    view: 'train',
    take: async ([file]) => (await import('./language/policy-files.svelte.ts')).openDroppedPolicies(file),
  },
  episodes: {
    view: 'microscope',
    take: async ([file]) => (await import('./microscope/sample-groups.svelte.ts')).sampleGroups.import(file),
  },
  table: {
    view: 'questions',
    take: async (files) => (await import('./state/files.svelte.ts')).files.load('table', files),
  },
  tasks: {
    view: 'task',
    take: async (_, picked) => (await import('./task/upload.svelte.ts')).upload.open(withPaths(picked)),
  },
  plugin: { view: 'editor', take: async ([file]) => (await import('./editor/draft.svelte.ts')).draft.open(file) },
  games: {
    view: 'games',
    take: async (_, picked) => (await import('./state/games.svelte.ts')).games.add(Promise.resolve(picked)),
  },
};

export async function takeDrop(transfer: DataTransfer): Promise<void> {
  try {
    const [dropped, { sortDrop }] = await Promise.all([droppedFiles(transfer), import('./drop-kinds.ts')]);
    const { kind, picked } = await sortDrop(dropped, route.view);
    const { view, take } = TAKERS[kind];
    route.go(view);
    await take(
      picked.map(({ file }) => file),
      picked,
    );
  } catch (error) {
    toasts.alert(messageOf(error));
  }
}
