import { messageOf } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { TABLE_FILE } from '../../envs/twenty-questions/index.ts';
import { settings } from './settings.svelte.ts';

export const TABLE_EXTENSIONS = ['.csv', '.tsv', '.json'];

/** Takes in a person's table for 20 Questions. A file that cannot be read leaves the last table in place. */
class Tables {
  fault = $state<string>();

  async load(file: File): Promise<void> {
    try {
      const table = TABLE_FILE.read(await readFileText(file, TABLE_FILE.maxBytes), file.name);
      settings.ownTable = { source: file.name, table };
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}

export const tables = new Tables();
