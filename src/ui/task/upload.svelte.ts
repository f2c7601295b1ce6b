import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { isRecord } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { ownTask } from '../../envs/own-task/index.ts';
import type { OwnTaskSettings } from '../../envs/own-task/settings.ts';
import { columnsOf, type Columns } from '../../envs/questions/columns.ts';
import { mappingSchema, type Mapping } from '../../envs/questions/mapping.ts';
import { questionSet } from '../../envs/questions/read.ts';
import type { QuestionSet } from '../../envs/questions/set.ts';
import { openSheets, type GivenFiles, type TaskSheets } from '../../envs/questions/sheets.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { newId } from '../../workers/run-store/database.ts';
import { openPicked } from '../state/files.svelte.ts';
import { Kept, KeptLarge } from '../state/kept.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';
import { inFormWords } from './form-words.ts';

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

const fingerprintOf = cachedFor(({ source, train, heldOut }: QuestionSet) =>
  deriveSeed(
    source,
    JSON.stringify([train, heldOut].map((some) => some.map(({ prompt, answer }) => [prompt, answer]))),
  ),
);

function draftFingerprint(): number | null {
  const { tasks } = taskSettings();
  return tasks ? fingerprintOf(tasks) : null;
}

const fileSchema = z
  .object({ id: z.string(), given: z.custom<GivenFiles>((given) => isRecord(given) && Array.isArray(given.files)) })
  .nullable();

const readingSchema = z
  .object({
    /** The file's. */
    id: z.string(),
    mapping: mappingSchema,
    /** Why it gave no tasks. */
    fault: z.string().optional(),
    /** Of the draft's tasks as this reading left them. Others have come from a run or a link, and not from this file. */
    fingerprint: z.number().nullable(),
  })
  .nullable();

/** Undefined where it throws. The reading's fault says why. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Opening a large file takes seconds, so it is opened again only for another row of names. */
const sheetsOf = cachedFor((given: GivenFiles) => {
  let last: { header?: number; opened: TaskSheets } | undefined;
  return (mapping: Mapping): TaskSheets => {
    if (!last || last.header !== mapping.header) last = { header: mapping.header, opened: openSheets(given, mapping) };
    return last.opened;
  };
});

/** The file in hand, and how it is read. */
class Upload {
  isReading = $state(false);
  /** Apart, so that a change of mapping does not write the file again. */
  readonly #file = new KeptLarge('task file', fileSchema, null);
  readonly #reading = new Kept('task reading', readingSchema, null);
  /** Of a file that could not be opened. The one before it is still there. */
  #refusal = $state.raw<{ fault: string; fingerprint: number | null }>();
  #opens = 0;

  readonly #kept = $derived.by(() => {
    const [file, reading] = [this.#file.current, this.#reading.current];
    const isCurrent = file && reading?.id === file.id && reading.fingerprint === draftFingerprint();
    return isCurrent ? { ...file, ...reading } : undefined;
  });
  readonly isRefused = $derived(this.#refusal !== undefined && this.#refusal.fingerprint === draftFingerprint());
  readonly #shown = $derived(this.isRefused ? undefined : this.#kept);

  readonly mapping: Mapping = $derived(this.#shown?.mapping ?? {});
  readonly opened: TaskSheets | undefined = $derived.by(() => {
    const shown = this.#shown;
    return shown && attempt(() => sheetsOf(shown.given)(shown.mapping));
  });
  readonly columns: Columns | undefined = $derived.by(() => {
    const sheet = this.opened?.sheets[0];
    return sheet && attempt(() => columnsOf(sheet, this.mapping));
  });

  get hasFile(): boolean {
    return this.#shown !== undefined;
  }

  get fault(): string | undefined {
    const fault = this.isRefused ? this.#refusal?.fault : this.#kept?.fault;
    return fault && inFormWords(fault);
  }

  /** What was here before a refused file. */
  get earlierSource(): string | undefined {
    return this.#kept?.fault ? this.#kept.given.files[0].name : settings.files.tasks?.source;
  }

  async open(picked: readonly File[]): Promise<void> {
    const turn = ++this.#opens;
    this.isReading = true;
    const given = await settings.loaded.then(() => openPicked('tasks', picked)).catch(messageOf);
    if (turn !== this.#opens) return;
    this.isReading = false;
    this.#refusal = typeof given === 'string' ? { fault: given, fingerprint: draftFingerprint() } : undefined;
    if (typeof given === 'string') return;
    this.#file.current = { id: newId(), given };
    this.#read({});
  }

  dismissRefusal(): void {
    this.#refusal = undefined;
  }

  remap(change: Mapping): void {
    // Another header means other columns.
    this.#read({ ...('header' in change ? { decimal: this.mapping.decimal } : this.mapping), ...change });
  }

  close(): void {
    const [file, reading, tasks] = [this.#file.current, this.#reading.current, settings.files.tasks];
    const name = this.earlierSource;
    this.#file.current = null;
    settings.setFile('tasks');
    toasts.offerUndo(`${name} is closed.`, () => {
      this.#file.current = file;
      this.#reading.current = reading;
      settings.setFile('tasks', tasks);
    });
  }

  #read(mapping: Mapping): void {
    const { id, given } = this.#file.current!;
    let fault: string | undefined;
    try {
      const value = questionSet(sheetsOf(given)(mapping), mapping);
      adoptTask();
      settings.setFile('tasks', { source: value.source, value });
    } catch (error) {
      fault = messageOf(error);
    }
    this.#reading.current = { id, mapping, fault, fingerprint: draftFingerprint() };
  }
}

export const upload = new Upload();
