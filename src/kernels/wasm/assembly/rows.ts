import { partEnd, partStart } from './parts';
import { loadFour, loadOne } from './stored';
import { addScaled, at, copyFloats, floatAt, intAt } from './vectors';

export function fill(out: usize, count: i32, value: f32): void {
  const values = f32x4.splat(value);
  const end = partEnd(count);
  let i = partStart(count);
  for (; i + 4 <= end; i += 4) v128.store(at(out, i), values);
  for (; i < end; i++) store<f32>(at(out, i), value);
}

export function copy(source: usize, out: usize, count: i32): void {
  const first = partStart(count);
  copyFloats(at(source, first), at(out, first), partEnd(count) - first);
}

export function blend(source: usize, out: usize, count: i32, rate: f32): void {
  for (let i = 0; i < count; i++) {
    store<f32>(at(out, i), floatAt(out, i) + rate * (floatAt(source, i) - floatAt(out, i)));
  }
}

export function gatherRows(source: usize, indices: usize, out: usize, rows: i32, width: i32): void {
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    copyFloats(at(source, intAt(indices, row) * width), at(out, row * width), width);
  }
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
    for (; width % 4 == 0 && i < width; i += 4) v128.store(at(out, i), loadFour(table, index * width + i, format));
    for (; i < width; i++) store<f32>(at(out, i), loadOne(table, index * width + i, format));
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
