/** Hands run folders to a Ray cluster, which does the scheduling and the retries. python/gymlet/ray_runs.py is the other end. */
import { spawn, type ChildProcess } from 'node:child_process';
import { delimiter } from 'node:path';
import { createInterface } from 'node:readline';
import { InputError, RunError } from '../core/errors.ts';
import { envUrlVariable } from './env-urls.ts';
import { ownCommand, pythonFolder, pythonProgram } from './python.ts';
import type { RunFolder } from './run-folder.ts';
import { someFailed, type Queue } from './run-queue.ts';

/** By which the Python side says that it could not begin. */
const BAD_INPUT = 2;
const MARK = 'gymlet: ';

/**
 * What a run would inherit on this machine. A secret travels only with its address, and the two replace a node's own,
 * so that neither our secret nor the node's reaches the other's server.
 */
function workerVariables(): Record<string, string> {
  const { HF_TOKEN = '', HF_ENDPOINT = '', GYMLET_API_KEY, GYMLET_CHAT_URL } = process.env;
  const envUrls = envUrlVariable();
  return {
    GYMLET_THREADS: '1',
    ...((HF_TOKEN || HF_ENDPOINT) && { HF_TOKEN, HF_ENDPOINT }),
    ...(GYMLET_API_KEY && GYMLET_CHAT_URL && { GYMLET_API_KEY, GYMLET_CHAT_URL }),
    ...(envUrls.GYMLET_ENV_URL && envUrls),
  };
}

/** What the Python side says of a run that has ended. */
interface Report {
  index: number;
  fault?: string | null;
  warning?: string | null;
}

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
    const job = {
      address,
      device: flags.device === 'gpu' ? 'gpu' : 'cpu',
      allow_tests: Boolean(flags.allowTests),
      command: process.env.GYMLET_COMMAND ?? JSON.stringify(ownCommand()),
      variables: workerVariables(),
      runs: folders.map((folder) => ({ folder: folder.path, plugin: Boolean(folder.readConfig().plugin) })),
    };
    const PYTHONPATH = [pythonFolder(), process.env.PYTHONPATH].filter(Boolean).join(delimiter);
    const driver = spawn(pythonProgram(), ['-m', 'gymlet.ray_runs'], { env: { ...process.env, PYTHONPATH } });
    this.#driver = driver;
    driver.stdin.on('error', () => undefined).end(JSON.stringify(job));

    const failures: string[] = [];
    const warnings = new Set<string>();
    let tail = '';
    driver.stderr.on('data', (text: Buffer) => (tail = (tail + text).slice(-2000)));
    createInterface({ input: driver.stdout }).on('line', (line) => {
      if (!line.startsWith(MARK)) return;
      const { index, fault, warning } = JSON.parse(line.slice(MARK.length)) as Report;
      if (warning && !warnings.has(warning)) {
        warnings.add(warning);
        console.error(warning);
      }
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
