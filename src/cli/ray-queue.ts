/** Hands run folders to a Ray cluster, which does the scheduling and the retries. python/gymlet/ray_runs.py is the other end. */
import { spawn, type ChildProcess } from 'node:child_process';
import { delimiter } from 'node:path';
import { createInterface } from 'node:readline';
import { InputError, RunError } from '../core/errors.ts';
import { ownCommand, pythonFolder, pythonProgram } from './python.ts';
import type { RunFolder } from './run-folder.ts';
import { someFailed, type Queue } from './run-queue.ts';

/** By which the Python side says that it could not begin. */
const BAD_INPUT = 2;
const MARK = 'gymlet: ';

export class RayQueue implements Queue {
  #driver?: ChildProcess;
  #stopped = false;

  constructor(
    private readonly address: string,
    private readonly flags: { device: string; allowTests?: boolean },
  ) {}

  /** Ray cancels the tasks of a driver that has left. */
  stop(): void {
    this.#stopped = true;
    this.#driver?.kill('SIGTERM');
  }

  async finish(folders: readonly RunFolder[], onFinished: (folder: RunFolder) => void): Promise<void> {
    const { address, flags } = this;
    const PYTHONPATH = [pythonFolder(), process.env.PYTHONPATH].filter(Boolean).join(delimiter);
    const driver = (this.#driver = spawn(pythonProgram(), ['-m', 'gymlet.ray_runs'], {
      env: { GYMLET_COMMAND: JSON.stringify(ownCommand()), ...process.env, PYTHONPATH },
    }));
    const runs = folders.map((folder) => ({
      folder: folder.path,
      plugin: Boolean(folder.readConfig().plugin),
    }));
    driver.stdin
      .on('error', () => undefined)
      .end(JSON.stringify({ address, device: flags.device, allow_tests: Boolean(flags.allowTests), runs }));

    const failures: string[] = [];
    let tail = '';
    driver.stderr.on('data', (text: Buffer) => (tail = (tail + text).slice(-2000)));
    createInterface({ input: driver.stdout }).on('line', (line) => {
      if (!line.startsWith(MARK)) return;
      const { index, fault } = JSON.parse(line.slice(MARK.length)) as { index: number; fault?: string };
      if (fault) failures.push(`${folders[index].path}: ${fault}`);
      else onFinished(folders[index]);
    });
    const code = await new Promise((resolve, reject) =>
      driver
        .on('close', resolve)
        .on('error', () =>
          reject(new InputError(`${pythonProgram()} cannot be started. Set GYMLET_PYTHON to a Python that has ray.`)),
        ),
    );
    if (this.#stopped) return;
    const cause = tail.trim().split('\n').at(-1);
    if (code === BAD_INPUT) throw new InputError(cause!);
    if (code !== 0) throw new RunError(`The connection to Ray ended (${cause}). The same command goes on.`);
    if (failures.length > 0) throw someFailed(failures);
  }
}
