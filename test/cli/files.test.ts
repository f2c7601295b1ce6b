/** The faults of disks are played by a double of Node's file system, since a test cannot mount one. */
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { findFiles, writeAtomically } from '../../src/cli/files.ts';
import { FolderLock } from '../../src/cli/folder-lock.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { fixture, scratchFolder } from '../support/available.ts';

vi.mock('node:fs', async (original) => {
  const real = await original();
  const names = ['mkdirSync', 'opendirSync', 'renameSync', 'writeSync'];
  return { ...real, ...Object.fromEntries(names.map((name) => [name, vi.fn(real[name])])) };
});
const real = await vi.importActual('node:fs');
afterEach(() => void vi.resetAllMocks());

const failing = (code) => () => {
  throw Object.assign(new Error(code), { code });
};
const BYTES = Buffer.from('new');
const old = new RunFolder(fixture('run-format-1'));
const CHECKPOINT = old.readCheckpoint(old.readConfig());

describe('writing a file', () => {
  it('waits for a scanner that holds it', () => {
    const path = join(scratchFolder(), 'file');
    fs.renameSync.mockImplementationOnce(failing('EPERM')).mockImplementationOnce(failing('EBUSY'));
    writeAtomically(path, BYTES);
    expect(fs.readFileSync(path)).toEqual(BYTES);
  });

  it('names a read-only disk, which Node’s recursive mkdir calls missing', async () => {
    const out = join(scratchFolder(), 'a/b');
    fs.mkdirSync.mockImplementation((_, options) => failing(options?.recursive ? 'ENOENT' : 'EROFS')());
    expect(() => writeAtomically(join(out, 'file'), BYTES)).toThrow(/the disk is read-only/);
    await expect(new FolderLock(out).take()).rejects.toThrow(/the disk is read-only/);
  });

  it('leaves nothing behind on a full disk', () => {
    const folder = scratchFolder();
    fs.writeSync.mockImplementation(failing('ENOSPC'));
    expect(() => writeAtomically(join(folder, 'file'), BYTES)).toThrow(/the disk is full/);
    expect(fs.readdirSync(folder)).toEqual([]);
  });
});

it('the search of a folder stops at the limit, though the folder does not', () => {
  fs.opendirSync.mockReturnValue({ readSync: () => ({ name: 'a.csv' }), closeSync() {} });
  expect(() => findFiles(scratchFolder(), '.csv')).toThrow(/over 100,000 files and folders/);
});

describe('a save', () => {
  it.each(['writeSync', 'renameSync'])('that is the first leaves nothing, whichever %s fails', (name) => {
    new RunFolder(scratchFolder()).save(CHECKPOINT);
    const calls = fs[name].mock.calls.length;
    expect(calls).toBeGreaterThan(5);
    for (let fatal = 0; fatal < calls; fatal++) {
      const folder = new RunFolder(scratchFolder());
      let count = 0;
      fs[name].mockImplementation((...args) => (count++ === fatal ? failing('ENOSPC') : real[name])(...args));
      expect(() => folder.save(CHECKPOINT)).toThrow(/the disk is full/);
      expect(fs.readdirSync(folder.path)).toEqual([]);
    }
  });

  const withIterations = (count) => {
    const metrics = Array.from({ length: count }, (_, i) => ({ ...CHECKPOINT.history.metrics[0], iteration: i + 1 }));
    return { ...CHECKPOINT, history: { ...CHECKPOINT.history, metrics, after: undefined } };
  };

  it('writes as much at iteration 50,000 as at 500', () => {
    const [early, late] = [500, 50_000].map((count) => {
      const folder = new RunFolder(scratchFolder());
      folder.save(withIterations(count), false);
      fs.writeSync.mockClear();
      folder.save(withIterations(count + 10), false);
      const written = fs.writeSync.mock.results.reduce((total, { value }) => total + value, 0);
      expect(folder.readCheckpoint(CHECKPOINT.config).history.metrics).toHaveLength(count + 10);
      return written;
    });
    expect(early).toBeGreaterThan(CHECKPOINT.weights.byteLength);
    expect(late - early).toBeLessThan(100);
  });

  it.each(['metrics.jsonl', 'config.json'])('puts back a %s that was deleted under the run', (name) => {
    const folder = new RunFolder(scratchFolder());
    folder.save(withIterations(500), false);
    fs.rmSync(folder.pathOf(name));
    folder.save(withIterations(501), false);
    expect(folder.readCheckpoint(folder.readConfig())).toEqual(withIterations(501));
  });
});

describe('a lock', () => {
  function lockedBy(holder, minutesAgo = 0) {
    const folder = fs.realpathSync(scratchFolder());
    const time = new Date(Date.now() - 60_000 * minutesAgo);
    fs.writeFileSync(join(folder, '.lock'), JSON.stringify({ pid: process.ppid, host: hostname(), folder, ...holder }));
    fs.utimesSync(join(folder, '.lock'), time, time);
    return new FolderLock(folder);
  }

  it('of another machine holds until it has long been silent', async () => {
    await expect(lockedBy({ host: 'other' }, 5).take()).rejects.toThrow(/in use: process \d+ on "other"/);
    await lockedBy({ host: 'other' }, 20).take();
  });

  it('means nothing in a copy of its folder', () => lockedBy({ folder: 'elsewhere' }).take());

  it('stops a writer from whom it was taken', async () => {
    const folder = new RunFolder(scratchFolder());
    await folder.lock();
    fs.writeFileSync(folder.pathOf('.lock'), JSON.stringify({ pid: 1, host: 'other', folder: '' }));
    expect(() => folder.save(CHECKPOINT)).toThrow(/in use/);
    expect(folder.hasCheckpoint).toBe(false);
  });
});
