import fc from 'fast-check';
import { expect } from 'vitest';

fc.configureGlobal({ seed: 20260101 });

const flatten = (values) => (typeof values === 'number' ? [values] : Array.from(values).flatMap(flatten));

expect.extend({
  /** Numbers, or nested lists of them, all within an absolute tolerance. NaN is never close. */
  toBeAllClose(received, expected, tolerance) {
    const [actual, wanted] = [flatten(received), flatten(expected)];
    const index = wanted.findIndex((value, i) => !(Math.abs(actual[i] - value) <= tolerance));
    return {
      pass: index < 0 && actual.length === wanted.length,
      message: () =>
        `element ${index} of ${actual.length} is ${actual[index]}; expected ${wanted[index]} ± ${tolerance}, of ${wanted.length}`,
    };
  },
});
