import { messageOf } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { MAX_PLUGIN_BYTES, normalisedCode } from '../../plugins/settings.ts';
import { starterCode, STARTERS } from '../../plugins/starters.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { askToKeepStorage } from '../../workers/keep-storage.ts';
import { newId } from '../../workers/run-store/database.ts';
import { settings } from '../state/settings.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';
import { codeFiles, type CodeFile, type Source } from './code-files.svelte.ts';

const newFile = ({ name, code }: Source): CodeFile => ({ id: newId(), name: codeFiles.freeName(name), code });

function starter(name: string): CodeFile {
  const tuned = (algorithm: string): { name: string } => presetConfig(settings.preset, algorithm).algorithm;
  const { kind, settings: settingsOf } = STARTERS[name];
  const copyOf = kind === 'Estimator' ? settingsOf?.(tuned) : undefined;
  return { ...newFile({ name: `my-${name}.ts`, code: starterCode(name, tuned) }), copyOf };
}

/** The code in the editor. It is a person's own: whatever came with a link or a run gets here only after consent. */
class Draft {
  readonly #first = starter('beacon');
  readonly file: CodeFile = $derived(codeFiles.open ?? this.#first);

  edit(changes: Partial<Source>): void {
    codeFiles.keep({ ...this.file, ...changes });
    askToKeepStorage();
  }

  /** On screen only: the file that was there stays among the person's files. */
  replace(source: Source): void {
    const same = [this.file, ...codeFiles.all].find(({ code }) => normalisedCode(code) === normalisedCode(source.code));
    codeFiles.keep(same ?? newFile(source));
  }

  startFrom(name: string): void {
    codeFiles.show(starter(name));
  }

  async open(file: File): Promise<void> {
    try {
      this.replace({ name: file.name, code: normalisedCode(await readFileText(file, MAX_PLUGIN_BYTES)) });
    } catch (error) {
      toasts.alert(messageOf(error));
    }
  }

  delete(): void {
    const { file } = this;
    codeFiles.remove(file);
    codeFiles.show(codeFiles.all.at(-1) ?? starter('beacon'));
    toasts.offerUndo(`${file.name} is deleted.`, () => codeFiles.keep(file));
  }
}

export const draft = new Draft();
