/** Trains many run folders, each in a `gymlet train --resume` of its own. */
import { fork, type ChildProcess } from 'node:child_process';
import { range } from '../core/arrays.ts';
import { RunError } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { envUrlVariable } from './env-urls.ts';
import type { RunFolder } from './run-folder.ts';

/** Rollouts make many short-lived objects, and a larger nursery collects them less often. */
const NODE_FLAGS = ['--max-semi-space-size=96'];

export interface Queue {
  stop(): void;
  /** One run's failure does not stop the others. It is thrown when they have ended. */
  finish(folders: readonly RunFolder[], onFinished: (folder: RunFolder) => void): Promise<void>;
}

export const someFailed = (failures: readonly string[]): RunError =>
  new RunError(`Some runs failed. The same command goes on with them.\n${failures.join('\n')}`);

export class RunQueue implements Queue {
  readonly #running = new Set<ChildProcess>();
  readonly #failures: string[] = [];
  #stopped = false;

  constructor(
    private readonly deviceOf: (folder: RunFolder) => DeviceChoice,
    private readonly jobs: number,
    private readonly threadsEach: number,
    private readonly code: { pluginOf(folder: RunFolder): string | undefined; allowTests?: boolean },
  ) {}

  /** Each run saves a checkpoint as it leaves. */
  stop(): void {
    this.#stopped = true;
    for (const child of this.#running) if (child.connected) child.disconnect();
  }

  async finish(folders: readonly RunFolder[], onFinished: (folder: RunFolder) => void): Promise<void> {
    const waiting = [...folders];
    await Promise.all(
      range(Math.min(this.jobs, folders.length)).map(async () => {
        while (waiting.length > 0 && !this.#stopped) {
          const folder = waiting.shift()!;
          if (await this.#train(folder)) onFinished(folder);
        }
      }),
    );
    if (this.#failures.length > 0) throw someFailed(this.#failures);
  }

  #train(folder: RunFolder): Promise<boolean> {
    const { path } = folder;
    const args = ['train', `--resume=${path}`, '--device', this.deviceOf(folder)];
    const plugin = this.code.pluginOf(folder);
    if (plugin !== undefined) args.push(`--plugin=${plugin}`);
    if (this.code.allowTests) args.push('--allow-tests');
    const env = { ...process.env, ...envUrlVariable(), GYMLET_THREADS: String(this.threadsEach) };
    const child = fork(process.argv[1], args, {
      env,
      execArgv: NODE_FLAGS,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#running.add(child);
    let tail = '';
    child.stderr!.on('data', (text: Buffer) => (tail = (tail + text).slice(-2000)));
    child.on('error', (error) => (tail = `error: ${error.message}`));
    // Node never emits 'close' for a child that was disconnected.
    const ended = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
    const drained = new Promise((resolve) => child.stderr!.once('close', resolve));
    return Promise.all([ended, drained]).then(() => {
      this.#running.delete(child);
      const cause = /^error: (.*)/m.exec(tail)?.[1] ?? `it ended with ${child.signalCode ?? child.exitCode}`;
      if (child.exitCode !== 0 && !this.#stopped) this.#failures.push(`${path}: ${cause}`);
      return child.exitCode === 0;
    });
  }
}
