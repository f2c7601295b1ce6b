import { InputError } from '../core/errors.ts';

export interface Limits {
  seconds: number;
  /** For objects, and again for typed arrays. A page has no way to keep this limit. */
  megabytes: number;
}

export const LIMITS = {
  /** One call covers a whole batch. */
  plugin: { seconds: 5, megabytes: 512 },
  /** For one reply's code and its tests. */
  trial: { seconds: 2, megabytes: 256 },
} satisfies Record<string, Limits>;

/**
 * Runs a script apart from everything else. Only text goes in and out. The script defines `answer(text)`, and
 * `rejected(reason)`, whose text replaces an answer that left a rejected promise behind.
 */
export interface Sandbox {
  /** Undefined if it ran past the time limit. An error that is no `ScriptFault` is not the script's doing. */
  ask(request: string): Promise<string | undefined>;
  close(): void;
}

/** The script failed in a way that it could not catch. */
export class ScriptFault extends Error {
  override name = 'ScriptFault';
}

export class MemoryFull extends ScriptFault {}

/** Only an error's name and message cross from the page to a worker. */
export const isScriptFault = (error: unknown): boolean => (error as Error | undefined)?.name === 'ScriptFault';

/** A trial is asked once, and is expected to hang or crash now and then. */
export type OpenSandbox = (script: string, use?: 'trial') => Promise<Sandbox>;

export class PluginError extends InputError {
  constructor(
    file: string,
    readonly problem: string,
    readonly line?: number,
  ) {
    // It may quote a plugin's own words, and may reach a terminal.
    super(`${file}${line ? `, line ${line}` : ''}: ${problem.replace(/\p{Cc}+/gu, ' ').slice(0, 500)}`);
  }
}
