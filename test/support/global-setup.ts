/** Finds what the suites need. Whatever is missing is named at the end of the run, and under CI fails it. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { findChromium } from '../../scripts/find-chromium.ts';
import { hasAdapter } from '../../src/cli/dawn.ts';

/** The environment in which Node gets an adapter: this machine's own, or else Chromium's software one. */
function findAdapter(chromium) {
  if (hasAdapter()) return {};
  if (!chromium) return;
  return [
    dirname(realpathSync(chromium)),
    '/usr/lib/chromium',
    '/usr/lib/chromium-browser',
    '/usr/lib64/chromium-browser',
  ]
    .filter((folder) => existsSync(join(folder, 'vk_swiftshader_icd.json')))
    .map((folder) => ({
      VK_ICD_FILENAMES: join(folder, 'vk_swiftshader_icd.json'),
      LD_LIBRARY_PATH: [process.env.LD_LIBRARY_PATH, folder].filter(Boolean).join(':'),
    }))
    .find((variables) => hasAdapter({ ...process.env, ...variables }));
}

function unpackGames(scratch) {
  const alfworld = process.env.GYMLET_DATA && resolve(process.env.GYMLET_DATA, 'alfworld');
  if (!alfworld || !existsSync(alfworld)) return;
  const games = join(scratch, 'games');
  mkdirSync(games);
  execFileSync('tar', ['-xf', join(alfworld, 'all_games.tar.xz'), '-C', games]);
  return { root: dirname(alfworld), alfworld, games };
}

export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), 'gymlet-test-'));
  const chromium = findChromium();
  const adapter = findAdapter(chromium);
  const data = unpackGames(scratch);
  // Test processes start after this, and inherit it.
  Object.assign(process.env, adapter);
  // Every core already has a test on it. The tests of threads ask for their own.
  Object.assign(process.env, { GYMLET_THREADS: '1', OMP_NUM_THREADS: '1' });
  provide('available', { chromium, gpu: adapter !== undefined, data, scratch });

  const missing = [
    !chromium &&
      'the browser tests: no Chromium was found. Install Chromium or Chrome, or set GYMLET_CHROMIUM to its path.',
    !adapter && 'the WebGPU tests under Node: there is no adapter. Install a Vulkan driver or Chromium, which has one.',
    !data && 'the tests on real data: set GYMLET_DATA to a folder laid out as docs/development.md describes.',
  ].filter(Boolean);
  const report = missing.map((what) => `Skipped ${what}`).join('\n');
  const cleanUp = () => rmSync(scratch, { recursive: true, force: true });
  if (missing.length && process.env.CI === 'true') {
    cleanUp();
    throw new Error(`Nothing may be skipped under CI.\n${report}`);
  }
  return () => {
    cleanUp();
    if (report) console.warn(report);
  };
}
