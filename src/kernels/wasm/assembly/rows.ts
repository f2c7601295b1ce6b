import { loadFour, loadOne, storedAt } from './stored';
import { addScaled, at, floatAt, fourAt, intAt } from './vectors';

export function fill(out: usize, count: i32, value: f32): void {
  const values = f32x4.splat(value);
  let i = 0;
  for (; i + 4 <= count; i += 4) v128.store(at(out, i), values);
  for (; i < count; i++) store<f32>(at(out, i), value);
}

/** Not `memory.copy`, which leaves Wasm at each call, and goes word by word in a shared memory. */
export function copy(source: usize, out: usize, count: i32): void {
  let i = 0;
  for (; i + 4 <= count; i += 4) v128.store(at(out, i), fourAt(source, i));
  for (; i < count; i++) store<i32>(at(out, i), intAt(source, i));
}

export function blend(source: usize, out: usize, count: i32, rate: f32): void {
  for (let i = 0; i < count; i++) {
    store<f32>(at(out, i), floatAt(out, i) + rate * (floatAt(source, i) - floatAt(out, i)));
  }
}

export function gatherRows(source: usize, indices: usize, out: usize, rows: i32, width: i32): void {
  for (let row = 0; row < rows; row++) copy(at(source, intAt(indices, row) * width), at(out, row * width), width);
}

export function embed(
  table: usize,
  ids: usize,
  out: usize,
  rows: i32,
  width: i32,
  first: i32,
  count: i32,
  format: i32,
): void {
  for (let row = 0; row < rows; row++, out = at(out, width)) {
    const index = intAt(ids, row) - first;
    if (index < 0 || index >= count) continue;
    let i = 0;
    for (; i + 4 <= width; i += 4) v128.store(at(out, i), loadFour(storedAt(table, index * width + i, format), format));
    for (; i < width; i++) store<f32>(at(out, i), loadOne(storedAt(table, index * width + i, format), format));
  }
}

export function addBias(bias: usize, out: usize, rows: i32, width: i32): void {
  for (let row = 0; row < rows; row++) addScaled(at(out, row * width), bias, 1, width);
}

export function scatterAddRows(
  source: usize,
  targets: usize,
  starts: usize,
  items: usize,
  out: usize,
  rows: i32,
  width: i32,
): void {
  for (let row = 0; row < rows; row++) {
    const target = at(out, intAt(targets, row) * width);
    for (let i = intAt(starts, row); i < intAt(starts, row + 1); i++) {
      addScaled(target, at(source, intAt(items, i) * width), 1, width);
    }
  }
}
