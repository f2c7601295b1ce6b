import fc from 'fast-check';
import { expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Arena } from '../../src/kernels/device.ts';
import { Heap } from '../../src/kernels/wasm/wasm-device.ts';
import { narrow, widen } from '../../src/models/halves.ts';
import { embed } from '../../src/models/operations.ts';
import { onEachDevice } from '../support/devices.ts';

const finiteHalves = (format) => {
  const all = Uint16Array.from(range(2 ** 16));
  const values = widen(new Uint8Array(all.buffer), format);
  return all.filter((_, i) => Number.isFinite(values[i]));
};

it('never hands out a byte twice, and gets everything back', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.integer({ min: 1, max: 9 }), fc.option(fc.nat())), { maxLength: 60 }), (steps) => {
      const heap = new Heap(64);
      const held = [];
      for (const [bytes, victim] of steps) {
        if (victim !== null && held.length) heap.free(...held.splice(victim % held.length, 1)[0]);
        const start = heap.take(bytes);
        expect(held.filter(([other, size]) => start < other + size && other < start + bytes)).toEqual([]);
        held.push([start, bytes]);
      }
      for (const block of held) heap.free(...block);
      expect(heap.take(1000)).toBe(64);
    }),
  );
});

it.each(['F16', 'BF16'])('narrows every %s number back to itself', (format) => {
  const halves = finiteHalves(format);
  expect(new Uint16Array(narrow(widen(new Uint8Array(halves.buffer), format), format).buffer)).toEqual(halves);
});

it('rounds to the nearest f16, and stops at the largest', () => {
  const values = new Float32Array([1 + 2 ** -11, 1 + 3 * 2 ** -11, 0.1, -1e6, 4e-8, 1e-9]);
  expect([...widen(narrow(values, 'F16'), 'F16')]).toEqual([1, 1 + 2 ** -9, 0.0999755859375, -65504, 2 ** -24, 0]);
});

onEachDevice('device memory', (on) => {
  it('reads every f16 number exactly, the smallest too', async () => {
    const halves = finiteHalves('F16');
    const read = await Arena.scoped(on.device, (arena) => {
      const pieces = [{ values: arena.ints(new Int32Array(halves.buffer)), format: 'F16', first: 0, count: 1 }];
      return on.device.read(embed(arena, { inputs: halves.length, outputs: 1, pieces }, arena.ints([0])));
    });
    expect(read).toBeAllClose(widen(new Uint8Array(halves.buffer), 'F16'), 0);
  });

  it('does not grow with the number of sizes that have been used', async () => {
    for (const megabytes of range(24).map((i) => 16 + 2 * i)) {
      Arena.scoped(on.device, (arena) => arena.empty((megabytes * 2 ** 20) / 4));
    }
    expect(on.device.peakBytes).toBeLessThan(160 * 2 ** 20);
    expect([await on.device.canHold(2 ** 28), await on.device.canHold(2 ** 36)]).toEqual([true, false]);
  });
});
