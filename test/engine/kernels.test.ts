import fc from 'fast-check';
import { expect, it } from 'vitest';
import { range, sum } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { Arena, slice } from '../../src/kernels/device.ts';
import { multiply, swiglu } from '../../src/models/operations.ts';
import { onEachPath } from '../support/devices.ts';

onEachPath('kernels', (on) => {
  it('multiply matrices of any shape and orientation, and write nothing past the result', async () => {
    const side = fc.integer({ min: 1, max: 21 });
    const depth = fc.oneof(side, fc.integer({ min: 255, max: 600 }));
    await fc.assert(
      fc.asyncProperty(
        side,
        side,
        depth,
        fc.boolean(),
        fc.boolean(),
        fc.boolean(),
        async (m, n, k, flipA, flipB, add) => {
          const random = new Random(m, n, k);
          const [a, b, before] = [m * k, k * n, m * n + 9].map((length) => range(length).map(() => random.normal()));
          const [aStrideM, aStrideK] = flipA ? [1, m] : [k, 1];
          const [bStrideK, bStrideN] = flipB ? [1, k] : [n, 1];
          const expected = before.map((old, cell) => {
            if (cell >= m * n) return old;
            const products = range(k).map(
              (i) => a[Math.floor(cell / n) * aStrideM + i * aStrideK] * b[i * bStrideK + (cell % n) * bStrideN],
            );
            return sum(products) + (add ? old : 0);
          });
          const actual = await Arena.scoped(on.device, (arena) => {
            const padded = arena.floats(before);
            const tensors = { a: arena.floats(a), b: arena.floats(b), out: slice(padded, 0, m * n) };
            multiply(on.device, {
              ...tensors,
              m,
              n,
              k,
              aStrideM,
              aStrideK,
              bStrideK,
              bStrideN,
              accumulate: Number(add),
            });
            return on.device.read(padded);
          });
          expect(actual).toBeAllClose(expected, 2e-4);
        },
      ),
    );
  });

  it('keep the activation and its gradient finite at extreme inputs', async () => {
    const gates = [-1e4, -100, -14, 0, 100, 1e4];
    const [out, gradient] = await Arena.scoped(on.device, (arena) => {
      const gated = swiglu(arena, arena.floats([...gates, ...gates.map(() => 1)]), gates.length);
      return Promise.all([on.device.read(gated.out), on.device.read(gated.backward(arena.floats(gates.map(() => 1))))]);
    });
    expect(out).toBeAllClose([0, 0, 0, 0, 100, 1e4], 1e-3);
    expect(gradient.slice(0, 6)).toBeAllClose([0, 0, 0, 0.5, 1, 1], 1e-3);
  });

  it('cover more threads than one axis of a dispatch holds', async () => {
    const count = 65535 * 64 + 100;
    const filled = await Arena.scoped(on.device, (arena) => {
      const out = arena.empty(count);
      on.device.run('fill', { out, count, value: 7 });
      return on.device.read(out);
    });
    expect(filled.findIndex((value) => value !== 7)).toBe(-1);
  });

  it('see an upload only from the moment it is made', async () => {
    const copied = await Arena.scoped(on.device, (arena) => {
      const source = arena.floats([1, 2]);
      const copy = arena.clone(source);
      on.device.write(source, new Float32Array([3, 4]));
      return on.device.read(copy);
    });
    expect([...copied]).toEqual([1, 2]);
  });
});
