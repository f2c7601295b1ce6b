import { messageOf } from '../../core/errors.ts';
import type { TextFile } from '../../core/parse.ts';
import { settings } from './settings.svelte.ts';

export const TABLE_EXTENSIONS = ['.csv', '.tsv', '.json'];

/** Files that are too large are refused unread. */
export async function textsOf(setting: string, picked: readonly File[]): Promise<TextFile[]> {
  const { checkSizes, chosenAmong, textFile } = await import('../../envs/readers.ts');
  const folder = picked[0].webkitRelativePath.split('/')[0];
  const chosen = folder ? chosenAmong(setting, folder, picked) : picked;
  checkSizes(setting, chosen);
  return Promise.all(
    chosen.map(async (file) => textFile(setting, file.name, new Uint8Array(await file.arrayBuffer()))),
  );
}

/** Reads a person's files into a setting. Those that cannot be read leave the last ones in place. */
class Files {
  /** By setting. */
  readonly faults = $state<Record<string, string | undefined>>({});

  async load(setting: string, picked: readonly File[]): Promise<void> {
    try {
      const { readContent } = await import('../../envs/readers.ts');
      const texts = await textsOf(setting, picked);
      const value = readContent(setting, texts);
      settings.setFile(setting, { source: (value as { source?: string }).source ?? texts[0].name, value });
      this.faults[setting] = undefined;
    } catch (error) {
      this.faults[setting] = messageOf(error);
    }
  }
}

export const files = new Files();
