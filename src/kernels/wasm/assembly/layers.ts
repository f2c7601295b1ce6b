import { partEnd, partStart } from './parts';
import { addAt, addScaled, at, dot, exp4, floatAt, fourAt, multiplyAdd, ones, storeLanes, sumLanes } from './vectors';

/** Returns the row's 1 / rms. */
function normalise(x: usize, weight: usize, out: usize, width: i32, epsilon: f32): f32 {
  const factor: f32 = 1 / sqrt<f32>(inline.always(dot(x, x, width)) / (width as f32) + epsilon);
  for (let i = 0; i < width; i += 4) {
    inline.always(
      storeLanes(at(out, i), f32x4.mul(f32x4.mul(fourAt(x, i), f32x4.splat(factor)), fourAt(weight, i)), width - i),
    );
  }
  return factor;
}

export function rmsNorm(x: usize, weight: usize, out: usize, scale: usize, rows: i32, width: i32, epsilon: f32): void {
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    store<f32>(at(scale, row), normalise(at(x, row * width), weight, at(out, row * width), width, epsilon));
  }
}

export function rmsNormBackward(
  x: usize,
  weight: usize,
  scale: usize,
  dOut: usize,
  dx: usize,
  rows: i32,
  width: i32,
): void {
  const first = partStart(rows);
  x = at(x, first * width);
  dOut = at(dOut, first * width);
  dx = at(dx, first * width);
  for (
    let row = first, end = partEnd(rows);
    row < end;
    row++, x = at(x, width), dOut = at(dOut, width), dx = at(dx, width)
  ) {
    const factor = floatAt(scale, row);
    let lanes = f32x4.splat(0);
    let i = 0;
    for (; i + 4 <= width; i += 4) {
      const weighted = f32x4.mul(fourAt(dOut, i), fourAt(weight, i));
      lanes = multiplyAdd(weighted, fourAt(x, i), lanes);
      v128.store(at(dx, i), multiplyAdd(weighted, f32x4.splat(factor), fourAt(dx, i)));
    }
    let along = sumLanes(lanes);
    for (; i < width; i++) {
      const weighted = floatAt(dOut, i) * floatAt(weight, i);
      along += weighted * floatAt(x, i);
      addAt(dx, i, weighted * factor);
    }
    addScaled(dx, x, (-along * factor * factor * factor) / (width as f32), width);
  }
}

export function rmsNormWeightGradient(
  x: usize,
  scale: usize,
  dOut: usize,
  dWeight: usize,
  rows: i32,
  width: i32,
): void {
  for (let row = 0; row < rows; row++, x = at(x, width), dOut = at(dOut, width)) {
    const factor = v128.load32_splat(at(scale, row));
    for (let i = 0; i < width; i += 4) {
      const normed = f32x4.mul(fourAt(x, i), factor);
      inline.always(storeLanes(at(dWeight, i), multiplyAdd(normed, fourAt(dOut, i), fourAt(dWeight, i)), width - i));
    }
  }
}

export function headNorm(
  qkv: usize,
  weight: usize,
  out: usize,
  rows: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
  epsilon: f32,
): void {
  const perRow = heads + 2 * kvHeads;
  memory.copy(out, qkv, 4 * rows * perRow * headSize);
  for (let row = 0; row < rows; row++) {
    for (let head = 0; head < heads + kvHeads; head++) {
      const start = (row * perRow + head) * headSize;
      normalise(at(qkv, start), at(weight, head < heads ? 0 : headSize), at(out, start), headSize, epsilon);
    }
  }
}

export function headNormBackward(
  qkv: usize,
  weight: usize,
  gradient: usize,
  rows: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
  epsilon: f32,
): void {
  for (let row = 0; row < rows; row++) {
    for (let head = 0; head < heads + kvHeads; head++) {
      const start = (row * (heads + 2 * kvHeads) + head) * headSize;
      const x = at(qkv, start);
      const own = at(weight, head < heads ? 0 : headSize);
      const slopes = at(gradient, start);
      const factor: f32 = 1 / sqrt<f32>(dot(x, x, headSize) / (headSize as f32) + epsilon);
      for (let i = 0; i < headSize; i++) store<f32>(at(slopes, i), floatAt(slopes, i) * floatAt(own, i) * factor);
      addScaled(slopes, x, (-dot(slopes, x, headSize) * factor * factor) / (headSize as f32), headSize);
    }
  }
}

function sigmoid(x: v128): v128 {
  const one = ones();
  return f32x4.div(one, f32x4.add(one, inline.always(exp4(f32x4.sub(f32x4.splat(0), x)))));
}

export function swiglu(gateUp: usize, out: usize, rows: i32, width: i32): void {
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    const gates = at(gateUp, 2 * row * width);
    for (let i = 0; i < width; i += 4) {
      const gate = fourAt(gates, i);
      const silu = f32x4.mul(gate, inline.always(sigmoid(gate)));
      inline.always(storeLanes(at(out, row * width + i), f32x4.mul(silu, fourAt(gates, width + i)), width - i));
    }
  }
}

export function swigluBackward(gateUp: usize, dOut: usize, dGateUp: usize, rows: i32, width: i32): void {
  for (let row = partStart(rows), end = partEnd(rows); row < end; row++) {
    for (let i = 0; i < width; i += 4) {
      const gateIndex = 2 * row * width + i;
      const gate = fourAt(gateUp, gateIndex);
      const open = inline.always(sigmoid(gate));
      const silu = f32x4.mul(gate, open);
      const slope = multiplyAdd(silu, f32x4.sub(ones(), open), open);
      const incoming = fourAt(dOut, row * width + i);
      const dGate = f32x4.mul(f32x4.mul(incoming, fourAt(gateUp, gateIndex + width)), slope);
      inline.always(storeLanes(at(dGateUp, gateIndex), dGate, width - i));
      inline.always(storeLanes(at(dGateUp, gateIndex + width), f32x4.mul(incoming, silu), width - i));
    }
  }
}
