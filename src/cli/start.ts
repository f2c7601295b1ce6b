#!/usr/bin/env node
/**
 * The program's entry. V8 reserves 10 GB of addresses around each WebAssembly memory, however small, and `ulimit -v`
 * counts them. Only a flag given at Node's start stops that, so under such a limit the program starts itself again.
 */
import { fork } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, constants } from 'node:os';

const FLAG = '--disable-wasm-trap-handler';
/** Only Linux keeps the limit. */
const LIMITS_FILE = '/proc/self/limits';
/** Room for the reservations of a run's few memories, and of those that wait to be collected. */
const AMPLE_BYTES = 2 ** 36;
/** A thread takes addresses for its code and its stack, and the engine's memory needs the rest. */
const BYTES_PER_THREAD = 2 ** 32;

function addressLimit(): number {
  const bytes = existsSync(LIMITS_FILE) && /^Max address space +(\d+)/m.exec(readFileSync(LIMITS_FILE, 'utf8'))?.[1];
  return bytes ? Number(bytes) : Infinity;
}

function startAgain(limit: number): void {
  const env = {
    GYMLET_THREADS: String(Math.min(availableParallelism(), Math.ceil(limit / BYTES_PER_THREAD))),
    // Otherwise glibc reserves 64 MB for each of Node's own threads.
    MALLOC_ARENA_MAX: '2',
    ...process.env,
    // In the environment, so that the runs of `gymlet compare` get it too.
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} ${FLAG}`,
  };
  const child = fork(process.argv[1], process.argv.slice(2), { env });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));
}

const limit = addressLimit();
if (limit < AMPLE_BYTES && !process.env.NODE_OPTIONS?.includes(FLAG)) startAgain(limit);
else await import('./main.ts');
