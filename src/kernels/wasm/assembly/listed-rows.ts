// Products of vectors with those rows of a matrix that a list names. Rows lie `step` bytes apart. A function for two
// vectors reads each row once for both. `mixRowsTwice` gives each the very bits that it would get alone.
import { addScaled, at, dot, floatAt, fourAt, intAt, multiplyAdd } from './vectors';

function rowAt(matrix: usize, list: usize, j: i32, step: i32): usize {
  return matrix + intAt(list, j) * step;
}

/**
 * Wasm has no instruction that prefetches. A word from each cache line, with nothing else in the loop, lets many lines
 * come from memory at once. The result must be stored somewhere, or the compiler would drop the reads.
 */
export function prefetchRows(matrix: usize, list: usize, step: i32, rows: i32, size: i32): i32 {
  let words = 0;
  for (let j = 0; j < rows; j++) {
    let line = inline.always(rowAt(matrix, list, j, step));
    const end = at(line, size);
    for (; line + 256 <= end; line += 256) {
      words ^= load<i32>(line) ^ load<i32>(line, 64) ^ load<i32>(line, 128) ^ load<i32>(line, 192);
    }
  }
  return words;
}

function dot16(a: v128, b: v128, c: v128, d: v128, row: usize): v128 {
  const low = multiplyAdd(b, v128.load(row, 16), f32x4.mul(a, v128.load(row)));
  return multiplyAdd(d, v128.load(row, 48), multiplyAdd(c, v128.load(row, 32), low));
}

/** The sums of p's and of q's lanes, each in two parts. */
function halve(p: v128, q: v128): v128 {
  return f32x4.add(f32x4.shuffle(p, q, 0, 4, 1, 5), f32x4.shuffle(p, q, 2, 6, 3, 7));
}

/** out[j] = factor · (x · row j), up to the next multiple of 4 rows, for which the list must have valid entries. */
export function dotRows(
  out: usize,
  x: usize,
  matrix: usize,
  list: usize,
  step: i32,
  rows: i32,
  size: i32,
  factor: f32,
): void {
  if (size % 16) {
    for (let j = 0; j < rows; j++) store<f32>(at(out, j), factor * dot(x, rowAt(matrix, list, j, step), size));
    return;
  }
  const factors = f32x4.splat(factor);
  for (let i = 0; i < size; i += 16, matrix += 64) {
    const a = f32x4.mul(fourAt(x, i), factors),
      b = f32x4.mul(fourAt(x, i + 4), factors),
      c = f32x4.mul(fourAt(x, i + 8), factors),
      d = f32x4.mul(fourAt(x, i + 12), factors);
    for (let j = 0; j < rows; j += 4) {
      const four = at(list, j);
      const p = inline.always(dot16(a, b, c, d, matrix + load<i32>(four) * step)),
        q = inline.always(dot16(a, b, c, d, matrix + load<i32>(four, 4) * step));
      const pq = inline.always(halve(p, q));
      const r = inline.always(dot16(a, b, c, d, matrix + load<i32>(four, 8) * step)),
        s = inline.always(dot16(a, b, c, d, matrix + load<i32>(four, 12) * step));
      const rs = inline.always(halve(r, s));
      const sums = f32x4.add(f32x4.shuffle(pq, rs, 0, 1, 4, 5), f32x4.shuffle(pq, rs, 2, 3, 6, 7));
      v128.store(at(out, j), i ? f32x4.add(sums, fourAt(out, j)) : sums);
    }
  }
}

/** out = Σ weights[j] · row j */
export function mixRows(out: usize, weights: usize, matrix: usize, list: usize, step: i32, rows: i32, size: i32): void {
  let i = 0;
  for (; i + 16 <= size; i += 16, matrix += 64, out += 64) {
    let a = f32x4.splat(0),
      b = a,
      c = a,
      d = a;
    for (let j = 0; j < rows; j++) {
      const row = inline.always(rowAt(matrix, list, j, step));
      const weight = v128.load32_splat(at(weights, j));
      a = multiplyAdd(weight, v128.load(row), a);
      b = multiplyAdd(weight, v128.load(row, 16), b);
      c = multiplyAdd(weight, v128.load(row, 32), c);
      d = multiplyAdd(weight, v128.load(row, 48), d);
    }
    inline.always(store16(out, a, b, c, d));
  }
  if (i == size) return;
  for (let j = 0; j < size - i; j++) store<f32>(at(out, j), 0);
  for (let j = 0; j < rows; j++) addScaled(out, rowAt(matrix, list, j, step), floatAt(weights, j), size - i);
}

function store16(out: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(out, a);
  v128.store(out, b, 16);
  v128.store(out, c, 32);
  v128.store(out, d, 48);
}

export function mixRowsTwice(
  out: usize,
  otherOut: usize,
  weights: usize,
  otherWeights: usize,
  matrix: usize,
  list: usize,
  step: i32,
  rows: i32,
  size: i32,
): void {
  if (size % 16) {
    mixRows(out, weights, matrix, list, step, rows, size);
    mixRows(otherOut, otherWeights, matrix, list, step, rows, size);
    return;
  }
  for (let i = 0; i < size; i += 16, matrix += 64) {
    let a = f32x4.splat(0),
      b = a,
      c = a,
      d = a;
    let e = a,
      f = a,
      g = a,
      h = a;
    for (let j = 0; j < rows; j++) {
      const row = inline.always(rowAt(matrix, list, j, step));
      const weight = v128.load32_splat(at(weights, j));
      const other = v128.load32_splat(at(otherWeights, j));
      let values = v128.load(row);
      a = multiplyAdd(weight, values, a);
      e = multiplyAdd(other, values, e);
      values = v128.load(row, 16);
      b = multiplyAdd(weight, values, b);
      f = multiplyAdd(other, values, f);
      values = v128.load(row, 32);
      c = multiplyAdd(weight, values, c);
      g = multiplyAdd(other, values, g);
      values = v128.load(row, 48);
      d = multiplyAdd(weight, values, d);
      h = multiplyAdd(other, values, h);
    }
    inline.always(store16(at(out, i), a, b, c, d));
    inline.always(store16(at(otherOut, i), e, f, g, h));
  }
}

/** row j += weights[j] · x + otherWeights[j] · otherX */
export function spreadRowsTwice(
  x: usize,
  otherX: usize,
  weights: usize,
  otherWeights: usize,
  matrix: usize,
  list: usize,
  step: i32,
  rows: i32,
  size: i32,
): void {
  let i = 0;
  for (; i + 16 <= size; i += 16, matrix += 64) {
    const a = fourAt(x, i),
      b = fourAt(x, i + 4),
      c = fourAt(x, i + 8),
      d = fourAt(x, i + 12);
    const e = fourAt(otherX, i),
      f = fourAt(otherX, i + 4),
      g = fourAt(otherX, i + 8),
      h = fourAt(otherX, i + 12);
    for (let j = 0; j < rows; j++) {
      const row = inline.always(rowAt(matrix, list, j, step));
      const weight = v128.load32_splat(at(weights, j));
      const other = v128.load32_splat(at(otherWeights, j));
      v128.store(row, multiplyAdd(other, e, multiplyAdd(weight, a, v128.load(row))));
      v128.store(row, multiplyAdd(other, f, multiplyAdd(weight, b, v128.load(row, 16))), 16);
      v128.store(row, multiplyAdd(other, g, multiplyAdd(weight, c, v128.load(row, 32))), 32);
      v128.store(row, multiplyAdd(other, h, multiplyAdd(weight, d, v128.load(row, 48))), 48);
    }
  }
  if (i == size) return;
  for (let j = 0; j < rows; j++) {
    addScaled(rowAt(matrix, list, j, step), at(x, i), floatAt(weights, j), size - i);
    addScaled(rowAt(matrix, list, j, step), at(otherX, i), floatAt(otherWeights, j), size - i);
  }
}
