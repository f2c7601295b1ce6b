import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratchFolder } from './available.ts';

const PROGRAM = join(import.meta.dirname, '../../dist/cli/gymlet.js');

export function launch(args, { input = '', env = {} } = {}) {
  const child = spawn(process.execPath, [PROGRAM, ...args.map(String)], { env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (data) => (output[name] += data));
  child.stdin.end(input);
  return { child, ended: new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output }))) };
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

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
