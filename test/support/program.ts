import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratchFolder } from './available.ts';

export const PROGRAM = join(import.meta.dirname, '../../dist/cli/gymlet.js');

/** With the exit code that each gives. On Windows a signal that is sent from a program ends the other at once. */
export const POLITE_STOPS = Object.entries({
  ...(process.platform !== 'win32' && { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 }),
  disconnect: 143,
});
/** Ctrl-C, or what stands for it. */
export const [INTERRUPT, INTERRUPTED] = POLITE_STOPS[0];

/** `stdout` and `stderr` may be file descriptors. Only with `ipc` can it be stopped by a disconnect. */
export function launch(
  args,
  { input = '', env = {}, stdout = 'pipe', stderr = 'pipe', ipc = INTERRUPT === 'disconnect' } = {},
) {
  const child = spawn(process.execPath, [PROGRAM, ...args.map(String)], {
    env: { ...process.env, ...env },
    stdio: ['pipe', stdout, stderr, ...(ipc ? ['ipc'] : [])],
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name]?.on('data', (data) => (output[name] += data));
  child.stdin.end(input);
  // Node never emits 'close' for a child that was disconnected.
  const drained = [child.stdout, child.stderr].map((stream) => stream && once(stream, 'close'));
  const ended = Promise.all([once(child, 'exit'), ...drained]).then(([[code]]) => ({ code, ...output }));
  return { child, ended, stop: (how = INTERRUPT) => (how === 'disconnect' ? child.disconnect() : child.kill(how)) };
}

export const gymlet = (args, options) => launch(args, options).ended;

/** Expects success, and returns what was printed. */
export async function gymletJson(args) {
  const { code, stdout, stderr } = await gymlet(args);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

export async function expectRefusal(args, message, options) {
  const { code, stdout, stderr } = await gymlet(args, options);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/at .*\.js:\d+/);
  expect([code, stdout]).toEqual([2, '']);
}

export function fileWith(contents, name = 'input.json', folder = scratchFolder()) {
  const path = join(folder, name);
  writeFileSync(path, typeof contents === 'string' || Buffer.isBuffer(contents) ? contents : JSON.stringify(contents));
  return path;
}

export function copyOfRun(folder) {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
