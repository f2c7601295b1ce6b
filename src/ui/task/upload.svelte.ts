import { messageOf } from '../../core/errors.ts';
import { ownTask } from '../../envs/own-task/index.ts';
import type { OwnTaskSettings } from '../../envs/own-task/settings.ts';
import { columnsOf, type Columns } from '../../envs/questions/columns.ts';
import type { Mapping } from '../../envs/questions/mapping.ts';
import { questionSet } from '../../envs/questions/read.ts';
import { openSheets, type GivenFiles, type TaskSheets } from '../../envs/questions/sheets.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { openPicked } from '../state/files.svelte.ts';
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
  opened = $state.raw<TaskSheets>();
  mapping = $state.raw<Mapping>({});
  columns = $state.raw<Columns>();
  fault = $state<string>();
  isReading = $state(false);
  #given = $state.raw<GivenFiles>();

  get hasFile(): boolean {
    return this.#given !== undefined;
  }

  async open(picked: readonly File[]): Promise<void> {
    this.isReading = true;
    try {
      this.#given = await openPicked('tasks', picked);
      this.mapping = {};
      this.opened = undefined;
      this.#read();
    } catch (error) {
      this.fault = messageOf(error);
    } finally {
      this.isReading = false;
    }
  }

  remap(change: Mapping): void {
    // Another header means other columns.
    if ('header' in change) {
      this.mapping = { decimal: this.mapping.decimal };
      this.opened = undefined;
    }
    this.mapping = { ...this.mapping, ...change };
    this.#read();
  }

  close(): void {
    this.#given = undefined;
    this.opened = undefined;
    this.fault = undefined;
    settings.setFile('tasks');
  }

  #read(): void {
    try {
      this.opened ??= openSheets(this.#given!, this.mapping);
      this.columns = columnsOf(this.opened.sheets[0], this.mapping);
      const value = questionSet(this.opened, this.mapping);
      adoptTask();
      settings.setFile('tasks', { source: value.source, value });
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}

export const upload = new Upload();
