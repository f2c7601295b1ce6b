import { partEnd, partStart } from './parts';
import { at, copyFloats, floatAt, fourAt, intAt } from './vectors';

function rotate(angle: usize, x: usize, heads: i32, headSize: i32, direction: f32): void {
  const half = headSize >> 1;
  let i = 0;
  for (; i + 4 <= half; i += 4) {
    const cos = fourAt(angle, i);
    const sin = f32x4.mul(f32x4.splat(direction), fourAt(angle, half + i));
    let low = at(x, i);
    for (let head = 0; head < heads; head++, low = at(low, headSize)) {
      const a = v128.load(low);
      const b = fourAt(low, half);
      v128.store(low, f32x4.sub(f32x4.mul(a, cos), f32x4.mul(b, sin)));
      v128.store(at(low, half), f32x4.add(f32x4.mul(b, cos), f32x4.mul(a, sin)));
    }
  }
  for (; i < half; i++) {
    const cos = floatAt(angle, i);
    const sin = direction * floatAt(angle, half + i);
    let low = at(x, i);
    for (let head = 0; head < heads; head++, low = at(low, headSize)) {
      const a = load<f32>(low);
      const b = floatAt(low, half);
      store<f32>(low, a * cos - b * sin);
      store<f32>(at(low, half), b * cos + a * sin);
    }
  }
}

export function rope(
  angles: usize,
  tables: usize,
  qkv: usize,
  rows: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
  direction: f32,
): void {
  const stride = (heads + 2 * kvHeads) * headSize;
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    rotate(at(angles, intAt(tables, 2 * row) * headSize), at(qkv, row * stride), heads + kvHeads, headSize, direction);
  }
}

export function ropeAndCache(
  angles: usize,
  tables: usize,
  qkv: usize,
  cache: usize,
  rows: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
): void {
  const width = 2 * kvHeads * headSize;
  const stride = heads * headSize + width;
  rope(angles, tables, qkv, rows, heads, kvHeads, headSize, 1);
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    copyFloats(at(qkv, (row + 1) * stride - width), at(cache, intAt(tables, 2 * row + 1) * width), width);
  }
}
