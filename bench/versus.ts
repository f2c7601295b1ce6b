/**
 * Whole runs of a preset with this build and with another checkout's: `npm run bench:versus -- OTHER PRESET [SEED…]`.
 * A shared machine's speed drifts, so the two programs take turns of a few seconds, and each is timed only while it runs.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { percent } from '../src/core/format.ts';
import { printTable } from './cli.ts';

/** The other build is expected to be slower, and gets longer turns so that both end at about the same time. */
const TURN_MILLISECONDS = { other: 5000, own: 3000 };

class Contender {
  seconds = 0;
  isDone = false;
  readonly success: Promise<number>;
  readonly #process;
  readonly #exit: Promise<unknown>;

  constructor(checkout: string, preset: string, seed: string) {
    const out = mkdtempSync(join(tmpdir(), 'gymlet-versus-'));
    const args = ['train', '--preset', preset, '--device', 'cpu', '--set', `seed=${seed}`, '--out', out];
    this.#process = spawn(process.execPath, [join(checkout, 'dist/cli/gymlet.js'), ...args], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    this.#process.kill('SIGSTOP');
    this.success = text(this.#process.stdout).then((printed) => JSON.parse(printed).after.success);
    this.#exit = once(this.#process, 'exit').then(() => {
      this.isDone = true;
      rmSync(out, { recursive: true });
    });
  }

  async takeTurn(milliseconds: number): Promise<void> {
    if (this.isDone) return;
    const start = performance.now();
    this.#process.kill('SIGCONT');
    await Promise.race([delay(milliseconds), this.#exit]);
    this.#process.kill('SIGSTOP');
    this.seconds += (performance.now() - start) / 1000;
  }
}

const [checkout, preset, ...seeds] = process.argv.slice(2);
if (!preset) throw new Error('Give the folder of another checkout, which has been built, and a preset.');
const rows: string[][] = [];
for (const seed of seeds.length ? seeds : ['1', '2', '3']) {
  const other = new Contender(checkout, preset, seed);
  const own = new Contender('.', preset, seed);
  while (!other.isDone || !own.isDone) {
    await other.takeTurn(TURN_MILLISECONDS.other);
    await own.takeTurn(TURN_MILLISECONDS.own);
  }
  const times = [other.seconds.toFixed(1), own.seconds.toFixed(1), (other.seconds / own.seconds).toFixed(2)];
  rows.push([seed, ...times, percent(await other.success), percent(await own.success)]);
}
printTable(['Seed', 'Other, s', 'This, s', 'Ratio', 'Other, success', 'This, success'], rows);
