import { InputError } from '../core/errors.ts';

/** For one call, which covers a whole batch. */
export const TIME_LIMIT_SECONDS = 5;
/** For one reply's code and its tests. */
export const TRIAL_SECONDS = 2;

/** Runs a script that defines `answer(text)`, apart from everything else. Only text goes in and out. */
export interface Sandbox {
  /** Undefined if it ran past the time limit, which ends the sandbox. */
  ask(request: string): Promise<string | undefined>;
  close(): void;
}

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
