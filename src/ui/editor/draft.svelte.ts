import { messageOf } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { MAX_PLUGIN_BYTES, normalisedCode } from '../../plugins/settings.ts';
import { starterCode } from '../../plugins/starters.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { askToKeepStorage } from '../../workers/keep-storage.ts';
import { settings } from '../state/settings.svelte.ts';

export interface Source {
  name: string;
  code: string;
}

/** The key names the format. */
const STORAGE_KEY = 'gymlet-draft-1';

function stored(): Source | undefined {
  try {
    const { name, code } = JSON.parse(localStorage.getItem(STORAGE_KEY)!);
    return typeof name === 'string' && typeof code === 'string' ? { name, code } : undefined;
  } catch {
    return undefined;
  }
}

function starter(name: string): Source {
  const code = starterCode(name, (algorithm) => presetConfig(settings.preset, algorithm).algorithm);
  return { name: `my-${name}.ts`, code };
}

/** The code in the editor. It is a person's own: whatever came with a link or a run gets here only after consent. */
class Draft {
  source = $state.raw(stored() ?? starter('beacon'));
  /** What a starter or a file took the place of. */
  replaced = $state.raw<Source>();
  fault = $state<string>();

  edit(changes: Partial<Source>): void {
    this.source = { ...this.source, ...changes };
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(this.source));
      askToKeepStorage();
      this.fault = undefined;
    } catch {
      this.fault = 'The browser cannot store this draft, so a reload would lose it. Save it as a file.';
    }
  }

  replace({ name, code }: Source): void {
    if (code !== this.source.code) this.replaced = this.source;
    this.edit({ name, code });
  }

  startFrom(name: string): void {
    this.replace(starter(name));
  }

  async open(file: File): Promise<void> {
    try {
      this.replace({ name: file.name, code: normalisedCode(await readFileText(file, MAX_PLUGIN_BYTES)) });
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}

export const draft = new Draft();
