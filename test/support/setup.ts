import fc from 'fast-check';
import { expect } from 'vitest';

fc.configureGlobal({ seed: 20260101 });

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const shapeOf = (value) => (isList(value) ? `a list of ${value.length}` : `the ${typeof value} ${value}`);

/** The first place where the two differ in shape, or by more than the tolerance. */
function findDifference(actual, wanted, tolerance) {
  if (typeof actual === 'number' && typeof wanted === 'number') {
    if (Math.abs(actual - wanted) <= tolerance) return undefined;
    return { path: '', text: `is ${actual}; expected ${wanted} ± ${tolerance}` };
  }
  if (!isList(actual) || !isList(wanted) || actual.length !== wanted.length) {
    return { path: '', text: `is ${shapeOf(actual)}; expected ${shapeOf(wanted)}` };
  }
  for (let i = 0; i < wanted.length; i++) {
    const difference = findDifference(actual[i], wanted[i], tolerance);
    if (difference) return { ...difference, path: `[${i}]${difference.path}` };
  }
}

const hasSameShape = (a, b) =>
  isList(a) && isList(b)
    ? a.length === b.length && Array.from(a).every((item, i) => hasSameShape(item, b[i]))
    : typeof a === 'number' && typeof b === 'number';

expect.extend({
  /**
   * Numbers, or nested lists of them, of one shape and all within an absolute tolerance. NaN is never close. With `not` the shapes
   * must still agree, or the test would pass whatever the numbers are.
   */
  toBeAllClose(received, expected, tolerance) {
    if (this.isNot && !hasSameShape(received, expected)) throw new Error('The two values differ in shape.');
    const difference = findDifference(received, expected, tolerance);
    return {
      pass: !difference,
      message: () =>
        difference ? `received${difference.path} ${difference.text}` : `every number is within ${tolerance}`,
    };
  },
});
