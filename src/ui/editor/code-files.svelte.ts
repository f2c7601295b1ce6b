import { z } from 'zod';
import { normalisedCode } from '../../plugins/settings.ts';
import { Kept } from '../state/kept.svelte.ts';

export interface Source {
  name: string;
  code: string;
}

const sourceSchema = z.object({ name: z.string(), code: z.string() });
const fileSchema = sourceSchema.extend({
  id: z.string(),
  /** The built-in method that its starter was a copy of, with the settings that it had. */
  copyOf: z.looseObject({ name: z.string() }).optional(),
});
export type CodeFile = z.infer<typeof fileSchema>;

/** Earlier releases kept one file, under this key. */
function earlierFile(): CodeFile | undefined {
  try {
    return { ...sourceSchema.parse(JSON.parse(localStorage.getItem('gymlet-draft-1')!)), id: 'earlier' };
  } catch {
    return undefined;
  }
}

/** As it is tried, trained and saved. */
export const tidied = ({ name, code }: Source): Source => ({
  name: name.trim() || 'plugin.ts',
  code: normalisedCode(code),
});

/** Every file that a person has written or opened. All tabs share them, and each tab has one open. */
class CodeFiles {
  readonly #earlier = earlierFile();
  readonly #all = new Kept('code files', z.array(fileSchema), this.#earlier ? [this.#earlier] : []);
  /** A starter is here alone until it is edited. */
  readonly #open = new Kept('open code file', fileSchema.nullable(), this.#earlier ?? null, { perTab: true });

  get all(): CodeFile[] {
    return this.#all.current;
  }

  get open(): CodeFile | undefined {
    const open = this.#open.current ?? undefined;
    return this.all.find(({ id }) => id === open?.id) ?? open;
  }

  show(file: CodeFile): void {
    this.#open.current = file;
  }

  keep(file: CodeFile): void {
    const place = this.all.findIndex(({ id }) => id === file.id);
    this.#all.current = place < 0 ? [...this.all, file] : this.all.with(place, file);
    this.show(file);
  }

  remove(file: CodeFile): void {
    this.#all.current = this.all.filter(({ id }) => id !== file.id);
  }

  /** The name, with a number if a file has it already. */
  freeName(wanted: string): string {
    let free = wanted;
    for (let number = 2; this.all.some(({ name }) => name === free); number++) {
      free = wanted.replace(/(\.\w+)?$/, `-${number}$1`);
    }
    return free;
  }
}

export const codeFiles = new CodeFiles();
