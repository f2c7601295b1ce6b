import { messageOf } from '../../core/errors.ts';
import type { TextFile } from '../../core/parse.ts';
import { ownTask } from '../../envs/own-task/index.ts';
import type { OwnTaskSettings } from '../../envs/own-task/settings.ts';
import { columnsOf, openSheet, questionSet, type Mapping, type Role } from '../../envs/questions/mapping.ts';
import type { Sheet } from '../../envs/questions/sheet.ts';
import { presetConfig } from '../../training/presets.ts';
import { textsOf } from '../state/files.svelte.ts';
import { settings } from '../state/settings.svelte.ts';

const DEFAULTS = presetConfig(ownTask.name).env as OwnTaskSettings;

/** As they are, or as they will be once a person changes anything here. */
export function taskSettings(): OwnTaskSettings {
  const { env } = settings.draft;
  const { tasks, demonstrations } = settings.files;
  return {
    ...(env.name === ownTask.name ? env : DEFAULTS),
    tasks: tasks?.value,
    demonstrations: demonstrations?.value,
  } as OwnTaskSettings;
}

export function adoptTask(): void {
  if (settings.draft.env.name !== ownTask.name) settings.choosePreset(ownTask.name);
}

/** The file in hand, and how it is read. */
class Upload {
  sheets = $state.raw<Sheet[]>([]);
  mapping = $state.raw<Mapping>({});
  columns = $state.raw<Record<Role, number>>();
  fault = $state<string>();
  isReading = $state(false);
  #texts = $state.raw<TextFile[]>([]);

  get hasFile(): boolean {
    return this.#texts.length > 0;
  }

  async open(picked: readonly File[]): Promise<void> {
    this.isReading = true;
    try {
      this.#texts = await textsOf('tasks', picked);
      [this.mapping, this.sheets] = [{}, []];
      this.#read();
      const [first] = taskSettings().tasks?.train ?? [];
      if (!this.fault && first.tests) settings.set('env.rewards', ['tests']);
    } catch (error) {
      this.fault = messageOf(error);
    } finally {
      this.isReading = false;
    }
  }

  /** Another header means other columns. */
  remap(change: Mapping): void {
    if ('header' in change) [this.mapping, this.sheets] = [{ decimal: this.mapping.decimal }, []];
    this.mapping = { ...this.mapping, ...change };
    this.#read();
  }

  close(): void {
    [this.#texts, this.sheets, this.fault] = [[], [], undefined];
    settings.setFile('tasks');
  }

  #read(): void {
    try {
      if (this.sheets.length === 0) this.sheets = this.#texts.map((text) => openSheet(text, this.mapping));
      this.columns = columnsOf(this.sheets[0], this.mapping);
      const value = questionSet(this.sheets, this.mapping);
      adoptTask();
      settings.setFile('tasks', { source: value.source, value });
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}

export const upload = new Upload();
