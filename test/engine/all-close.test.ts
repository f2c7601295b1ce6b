/** The matcher that most numerical tests rely on. */
import { expect, it } from 'vitest';

it('accepts numbers within the tolerance, in plain lists and typed arrays alike', () => {
  expect(1).toBeAllClose(1.05, 0.1);
  expect([new Float32Array([1, 2]), []]).toBeAllClose([[1, 2.05], []], 0.1);
});

it('names the number that is too far off, and never takes NaN for close', () => {
  expect(() => expect([[1], [2, 3]]).toBeAllClose([[1], [2, 4]], 0.1)).toThrow('received[1][1] is 3; expected 4 ± 0.1');
  expect(() => expect([NaN]).toBeAllClose([NaN], Infinity)).toThrow('received[0] is NaN');
  expect([1, 2]).not.toBeAllClose([1, 3], 0.1);
});

it.each([
  { received: [[1, 2], [3]], expected: [[1], [2, 3]] },
  { received: [[1], [2]], expected: [1, 2] },
  { received: [[1], []], expected: [[1]] },
  { received: [1], expected: 1 },
  { received: [1, 2], expected: [1] },
  { received: [null], expected: [0] },
  { received: ['1'], expected: [1] },
])('refuses $received for $expected, also with not', ({ received, expected }) => {
  expect(() => expect(received).toBeAllClose(expected, 0.1)).toThrow(/^received.* is .*; expected (a list|the number)/);
  expect(() => expect(received).not.toBeAllClose(expected, 0.1)).toThrow('differ in shape');
});
