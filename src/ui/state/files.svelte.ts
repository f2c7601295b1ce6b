import { messageOf } from '../../core/errors.ts';
import type { GivenFiles } from '../../envs/questions/sheets.ts';
import { settings } from './settings.svelte.ts';

export const TABLE_EXTENSIONS = ['.csv', '.tsv', '.txt', '.json', '.jsonl', '.ndjson', '.gz', '.parquet', '.xlsx'];

/** Files that are too large are refused unread. */
export async function openPicked(setting: string, picked: readonly File[]): Promise<GivenFiles> {
  const { chosenAmong, openGiven } = await import('../../envs/readers.ts');
  const [folder] = picked[0].webkitRelativePath.split('/');
  const stored = picked.map((file) => ({
    name: folder ? file.webkitRelativePath.slice(folder.length + 1) : file.name,
    size: file.size,
    read: async () => new Uint8Array(await file.arrayBuffer()),
  }));
  if (!folder) return openGiven(setting, stored);
  const byName = Object.fromEntries(stored.map((file) => [file.name, file]));
  const { chosen, skipped } = chosenAmong(setting, folder, Object.keys(byName));
  return openGiven(
    setting,
    chosen.map((name) => byName[name]),
    skipped,
  );
}

/** Reads a person's files into a setting. Those that cannot be read leave the last ones in place. */
class Files {
  /** By setting. */
  readonly faults = $state<Record<string, string | undefined>>({});

  async load(setting: string, picked: readonly File[]): Promise<void> {
    try {
      const { readContent } = await import('../../envs/readers.ts');
      const given = await openPicked(setting, picked);
      const value = readContent(setting, given);
      settings.setFile(setting, { source: (value as { source?: string }).source ?? given.files[0].name, value });
      this.faults[setting] = undefined;
    } catch (error) {
      this.faults[setting] = messageOf(error);
    }
  }
}

export const files = new Files();
