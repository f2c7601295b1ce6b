import { constants } from 'node:os';

/** Ctrl-C, a polite kill, a closed terminal, Ctrl-Break on Windows, and the warning before a CPU time limit. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK', 'SIGXCPU'] as const;

/** Calls `stop` whenever the program is asked to end, with the exit code that a shell would report for it. */
export function onInterrupt(stop: (exitCode: number) => void): void {
  const stopBy = (signal: NodeJS.Signals) => (): void => stop(128 + constants.signals[signal]);
  // Not `once`: npx passes on a Ctrl-C that the terminal has already delivered.
  for (const signal of SIGNALS) process.on(signal, stopBy(signal));
  // A program that another one started must not outlive it. Windows has no other polite way to end one.
  process.on('disconnect', stopBy('SIGTERM')).channel?.unref();
  if (process.connected === false) stopBy('SIGTERM')();
}
