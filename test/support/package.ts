/** The package, installed outside the checkout. This needs the npm registry. */
import { execFile, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { QUIET_FLAGS } from '../../scripts/find-chromium.ts';
import { available, scratchFolder } from './available.ts';
import { changeSettings, LOOPBACK_ONLY, press, progressReads } from './browser.ts';
import { fileWith } from './program.ts';
import { addressOf } from './serving.ts';

export const ROOT = join(import.meta.dirname, '../..');
/** As in a person's shell, and not within `npm run`. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache))|INIT_CWD|NODE_ENV|VITEST)/.test(name),
  ),
);
export const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 24 })).stdout;

export async function installed(spec) {
  const app = scratchFolder();
  fileWith({ private: true, type: 'module' }, 'package.json', app);
  await run(app, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', spec);
  return app;
}

export async function visit(url) {
  const browser = await chromium.launch({
    executablePath: available.chromium,
    args: [...QUIET_FLAGS, LOOPBACK_ONLY, '--disable-gpu'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ reducedMotion: 'reduce' });
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return page;
}

export async function expectProgramWorks(app) {
  const program = join(app, 'node_modules/.bin/gymlet');
  const summary = JSON.parse(
    await run(
      app,
      program,
      'train',
      '--preset',
      'alfworld-quick',
      '--iterations',
      '2',
      '--device',
      'cpu',
      '--out',
      'run',
    ),
  );
  expect(summary.iterations).toBe(2);
  await run(app, program, 'export', 'run', '--to', 'trl', '--out', 'trl');
  expect(existsSync(join(app, 'trl/gymlet/train_trl.py'))).toBe(true);

  const page = await visit(await addressOf(spawn(program, ['ui', '--port', '0'], { cwd: app })));
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  await page.getByRole('button', { name: 'One quick task' }).click();
  await changeSettings(page, { 'Run/Iterations': 2 });
  await press(page, 'Train');
  await progressReads(page, 'Finished');
}
