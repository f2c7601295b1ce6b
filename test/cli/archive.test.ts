import { cpSync, existsSync, readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fixture, scratchFolder } from '../support/available.ts';
import { expectRefusal, fileWith, gymlet, gymletJson } from '../support/program.ts';
import { zipped } from '../support/zip.ts';

const RUN = fixture('run-format-1');
const CHECKPOINT = readFileSync(join(RUN, 'checkpoint.safetensors'));
const GOOD = await zipped({ 'checkpoint.safetensors': CHECKPOINT });
const edited = (bytes, from, to) => Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1');

describe('a run as one file', async () => {
  it('is exported, and resumes to the weights that its folder gives', async () => {
    const [folder, file] = ['folder', 'run.zip'].map((name) => join(scratchFolder(), name));
    cpSync(RUN, folder, { recursive: true });
    expect((await gymlet(['export', folder, '--out', file])).code).toBe(0);
    await expectRefusal(['export', folder, '--out', file], /exists already/);
    const byHand = fileWith(
      await zipped(
        { 'my run/checkpoint.safetensors': CHECKPOINT, '__MACOSX/._checkpoint.safetensors': new Uint8Array(1) },
        6,
      ),
      'RUN.ZIP',
    );

    const weights = [];
    for (const source of [folder, file, byHand]) {
      await gymletJson(['train', '--resume', source, '--iterations', 6]);
      weights.push(readFileSync(join(source.replace(/\.zip$/i, ''), 'model/model.safetensors'), 'base64'));
    }
    expect(new Set(weights).size).toBe(1);
    await expectRefusal(['train', '--resume', file], /already holds config.json/);
  });

  it('opens as it was first released, with its plugin', async () => {
    const out = scratchFolder();
    const flags = ['--plugin', fixture('plugin-format-1/plugin.ts'), '--out', out, '--iterations', 5];
    expect((await gymletJson(['train', '--resume', fixture('plugin-format-1/run.zip'), ...flags])).iterations).toBe(5);
  });

  const flipped = Buffer.from(GOOD);
  flipped[CHECKPOINT.length - 40] ^= 1;
  const bomb = Buffer.from(GOOD);
  bomb.writeUInt32LE(2 ** 31, bomb.lastIndexOf('PK\x01\x02') + 24);

  it.each([
    ['cut short', GOOD.subarray(0, -200), /is damaged/],
    ['one bit off', flipped, /is damaged/],
    ['empty', Buffer.alloc(0), /is damaged/],
    ['of other files', await zipped({ 'a.txt': new Uint8Array(3) }), /holds no checkpoint.safetensors/],
    [
      'of two runs',
      await zipped({ 'a/checkpoint.safetensors': CHECKPOINT, 'b/checkpoint.safetensors': CHECKPOINT }),
      /holds 2 runs/,
    ],
    ['huge inside', bomb, /larger than the limit of 1024 MB/],
    [
      'newer',
      await zipped({ 'checkpoint.safetensors': edited(CHECKPOINT, 'format\\":1', 'format\\":9') }),
      /has format 9.*Update Gymlet/,
    ],
  ])('is refused when it is %s, and nothing is written', async (_, bytes, message) => {
    const file = fileWith(bytes, 'run.zip');
    await expectRefusal(['train', '--resume', file], message);
    expect(readdirSync(join(file, '..'))).toEqual(['run.zip']);
  });

  it('is refused unread when it is too large', async () => {
    const file = fileWith(GOOD, 'run.zip');
    truncateSync(file, 2 ** 30 + 1);
    await expectRefusal(['train', '--resume', file], /larger than the limit/);
    expect(existsSync(file.slice(0, -4))).toBe(false);
  });
});
