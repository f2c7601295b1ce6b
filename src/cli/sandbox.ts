/**
 * Runs a person's or a model's code in a process of its own, where it cannot crash the program. A bare `vm` context
 * offers it no files, network or timers, as in the page. Behind that, Node's permission model denies the process all
 * files, and any further process, thread or add-on.
 */
import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import { RunError } from '../core/errors.ts';
import { LIMITS, MemoryFull, ScriptFault, type Limits, type OpenSandbox, type Sandbox } from '../plugins/sandbox.ts';
import program from './sandbox-process.js?raw';

/** For the process to start, and to leave a built-in function that its own time limit cannot interrupt. */
const GRACE_SECONDS = 30;
/** A server opens a plugin for each of hundreds of sessions, so past this many they share processes. */
const MAX_PLUGIN_PROCESSES = 8;
/** What V8 prints when it ends a process for the size of its objects. */
const OUT_OF_MEMORY = /JavaScript heap out of memory|Fatal JavaScript (out of memory|invalid size)/;
/** The flag has its final name from Node 22.13 on. */
const PERMISSION_FLAG = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';

/** With neither, the code ran past its time limit. */
interface Reply {
  text?: string;
  thrown?: string;
}

export function sandboxFlags(megabytes: number): string[] {
  return [
    PERMISSION_FLAG,
    '--no-warnings',
    // An object that leaked into the context then leads to no `Function` of the process.
    '--disallow-code-generation-from-strings',
    `--max-old-space-size=${megabytes}`,
    '--expose-gc',
  ];
}

interface Request {
  id: number;
  /** It goes with a sandbox's first request. */
  script?: string;
  request: string;
}

const pluginProcesses = new Set<SandboxProcess>();
let nextId = 0;

/** Holds a context for each of its sandboxes, and answers one request at a time. */
class SandboxProcess {
  readonly ids = new Set<number>();
  readonly #child: ChildProcess;
  readonly #inTurn = pLimit(1);
  #hasStarted = false;
  #end?: Error;
  #pending?: { resolve(reply: Reply): void; reject(error: Error): void };

  constructor(private readonly limits: Limits) {
    const { seconds, megabytes } = limits;
    const args = ['--input-type=module', '--eval', program, String(1000 * seconds), String(megabytes)];
    const child = spawn(process.execPath, [...sandboxFlags(megabytes), ...args], {
      env: {},
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // Ctrl-C in a terminal then reaches only the program, which finishes its step.
      detached: true,
      windowsHide: true,
    });
    this.#child = child;
    let printed = '';
    child.stderr?.on('data', (text: Buffer) => (printed = (printed + text).slice(0, 20_000)));
    child.on('message', (message) => {
      if (message === 'started') this.#hasStarted = true;
      else this.#pending?.resolve(message as Reply);
    });
    child.on('error', (error) => this.#stop(failure(error.message)));
    child.on('close', (code, signal) => {
      const isFull = this.#hasStarted && OUT_OF_MEMORY.test(printed);
      if (isFull) this.#pending?.reject(new MemoryFull());
      this.#stop(failure(isFull ? 'its memory was full' : `it ended with ${signal ?? `exit code ${code}`}`));
    });
    // A pending request has a timer that keeps the program alive. An idle sandbox must not.
    for (const handle of [child, child.channel, child.stderr as Socket | null]) handle?.unref();
  }

  open(script: string): Sandbox {
    const id = nextId++;
    let unsent: string | undefined = script;
    this.ids.add(id);
    return {
      ask: (request) =>
        this.#inTurn(async () => {
          if (!this.ids.has(id)) throw closed();
          const message = { id, script: unsent, request };
          unsent = undefined;
          const { text, thrown } = await this.#send(message);
          if (thrown !== undefined) throw new ScriptFault(thrown);
          return text;
        }),
      close: () => {
        this.ids.delete(id);
        if (this.ids.size === 0) this.#stop(closed());
        else if (!this.#end) this.#child.send({ id }, () => undefined);
      },
    };
  }

  #send(request: Request): Promise<Reply> {
    if (this.#end) return Promise.reject(this.#end);
    // Ticks are counted, so that a suspended program does not find the time spent when it wakes.
    let secondsLeft = this.limits.seconds + GRACE_SECONDS;
    const timer = setInterval(() => {
      if (--secondsLeft > 0) return;
      if (this.#hasStarted) this.#pending?.resolve({});
      this.#stop(failure('it did not answer'));
    }, 1000);
    return new Promise<Reply>((resolve, reject) => {
      this.#pending = { resolve, reject };
      // A message fails only if the process has ended, and `close` then tells why.
      this.#child.send?.(request, () => undefined);
    }).finally(() => clearInterval(timer));
  }

  #stop(cause: Error): void {
    pluginProcesses.delete(this);
    this.#end ??= cause;
    this.#pending?.reject(this.#end);
    this.#child.kill('SIGKILL');
  }
}

const closed = (): RunError => new RunError('The sandbox was closed. Try again.');

function failure(cause: string): RunError {
  return new RunError(
    `The process that runs a plugin or a task’s tests failed (${cause}), through no fault of that code. ` +
      'Check that the machine has memory and processes to spare, and try again.',
  );
}

export const openVmSandbox: OpenSandbox = async (script, use) => {
  if (use === 'trial') return new SandboxProcess(LIMITS.trial).open(script);
  if (pluginProcesses.size < MAX_PLUGIN_PROCESSES) pluginProcesses.add(new SandboxProcess(LIMITS.plugin));
  const [leastUsed] = [...pluginProcesses].sort((a, b) => a.ids.size - b.ids.size);
  return leastUsed.open(script);
};
