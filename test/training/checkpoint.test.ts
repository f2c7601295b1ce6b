import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/core/errors.ts';
import { readSafetensors, writeSafetensors } from '../../src/models/safetensors.ts';
import { withoutLocalPaths } from '../../src/training/config/local-paths.ts';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { packRun, unpackRun } from '../../src/training/files/run-archive.ts';
import { newRows, readParts } from '../../src/training/files/run-logs.ts';
import { fixture } from '../support/available.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';
import { unzipped } from '../support/zip.ts';

const device = await open('cpu');
const stored = (name) => readFileSync(fixture(`${name}/checkpoint.safetensors`));
const OLD = decodeCheckpoint(stored('run-format-1'), 'old');

describe('a checkpoint', () => {
  const bytes = encodeCheckpoint(OLD);

  it('is refused, or is read the same, whichever bit is flipped', () => {
    const headerBytes = 8 + Number(Buffer.from(bytes).readBigUInt64LE());
    const place = fc.oneof(fc.nat(headerBytes), fc.nat(bytes.length - 1));
    fc.assert(
      fc.property(place, fc.nat(7), (at, bit) => {
        let read;
        try {
          read = decodeCheckpoint(bytes.with(at, bytes[at] ^ (1 << bit)), 'flipped');
        } catch (error) {
          return error instanceof InputError;
        }
        expect(read).toEqual(OLD);
      }),
      { numRuns: 300 },
    );
  });

  it.each([
    ['weights that are no numbers', (file) => file.tensors.values().next().value.values.fill(NaN), /not all numbers/],
    [
      'no list of copies',
      (file) => (file.metadata.gymlet = file.metadata.gymlet.replace('["reference"]', '[]')),
      /list/,
    ],
  ])('from before checksums is refused with %s', (_, damage, message) => {
    const file = readSafetensors(stored('run-format-1'), 'old');
    damage(file);
    expect(() => decodeCheckpoint(writeSafetensors(file), 'old')).toThrow(message);
  });

  it('is refused without the weights of its warm start', () => {
    expect(() => decodeCheckpoint(encodeCheckpoint({ ...OLD, copies: {} }), 'x')).toThrow(/damaged.*warm start/);
  });

  it.each(['run-format-1', 'langmarl-format-2', 'nlac-format-2', 'lora-format-2'])(
    'of %s comes back whole from its parts, also from logs that go on or have Windows line ends',
    (name) => {
      const checkpoint = decodeCheckpoint(stored(name), name);
      const { added, extents } = newRows(checkpoint);
      const read = (file) => Buffer.from(`${Buffer.from(added[file.split('.')[0]])}{"iter`.replaceAll('\n', '\r\n'));
      const split = encodeCheckpoint(checkpoint, extents);
      expect(decodeCheckpoint(split, name, (own) => readParts({ read, pathOf: String }, own))).toEqual(checkpoint);
      expect(() => decodeCheckpoint(split, name)).toThrow(/needs the files beside it/);
    },
  );
});

describe('an exported run', () => {
  it('comes back with its best checkpoint, also when its history is too long for the checkpoint', async () => {
    const metrics = Array.from({ length: 4000 }, (_, i) => ({ ...OLD.history.metrics[0], iteration: i + 1 }));
    const last = { ...OLD, history: { ...OLD.history, metrics } };
    const best = { ...OLD, weights: OLD.moment2, history: { ...OLD.history, metrics: metrics.slice(0, 7) } };
    const zip = await packRun(last, best);
    const files = await unzipped(await zip.arrayBuffer());
    expect(files['checkpoint.safetensors'].length).toBeLessThan(files['metrics.jsonl'].length / 4);
    expect(await unpackRun(zip, 'run.zip')).toEqual({ ...last, best });
  });

  it('names every folder of a model by its last part alone', () => {
    const config = minimalConfig({
      pretrained: { model: 'C:\\Users\\ada\\base\\', adapter: '/home/ada/lora' },
      chat: { provider: 'engine', model: '/home/ada/chat' },
      cast: { judge: { model: '/home/ada/judge' }, teacher: { model: 'owner/name' } },
    });
    expect(withoutLocalPaths(config)).toMatchObject({
      pretrained: { model: 'base', adapter: 'lora' },
      chat: { model: 'chat' },
      cast: { judge: { model: 'judge' }, teacher: { model: 'owner/name' } },
    });
  });
});

it('a step that fails after its update is taken back, and the run ends as if it had not failed', async () => {
  const config = minimalConfig({ 'judges.criteria': ['It is quick.'], 'chat.thinking': 0 });
  const chat = { reply: async ({ choices, messages }) => choices[JSON.stringify(messages).length % choices.length] };
  const straight = startRun(device, config, undefined, { chat });
  await finish(straight);

  const failing = startRun(device, config, undefined, { chat });
  while (failing.history.metrics.length < 2) await failing.advance();
  // The third iteration ends with an evaluation.
  failing.agent.evaluate = () => Promise.reject(new Error('The server has gone.'));
  await expect(failing.advance()).rejects.toThrow('has gone');
  expect(failing.withoutStep.weights).not.toEqual((await failing.checkpoint()).weights);

  const resumed = startRun(device, config, failing.withoutStep, { chat });
  await finish(resumed);
  expect((await resumed.checkpoint()).weights).toEqual((await straight.checkpoint()).weights);
});
