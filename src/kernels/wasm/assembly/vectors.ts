export function at(base: usize, index: i32): usize {
  return base + ((index as usize) << 2);
}

export function floatAt(base: usize, index: i32): f32 {
  return load<f32>(at(base, index));
}

export function intAt(base: usize, index: i32): i32 {
  return load<i32>(at(base, index));
}

export function fourAt(base: usize, index: i32): v128 {
  return v128.load(at(base, index));
}

export function addAt(base: usize, index: i32, value: f32): void {
  store<f32>(at(base, index), floatAt(base, index) + value);
}

export function multiplyAdd(a: v128, b: v128, total: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return f32x4.relaxed_madd(a, b, total);
  return f32x4.add(f32x4.mul(a, b), total);
}

export function sumLanes(v: v128): f32 {
  const pairs = f32x4.add(v, f32x4.shuffle(v, v, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

export function dot(a: usize, b: usize, count: i32): f32 {
  let lanes = f32x4.splat(0);
  let i = 0;
  for (; i + 4 <= count; i += 4) lanes = multiplyAdd(fourAt(a, i), fourAt(b, i), lanes);
  let total = sumLanes(lanes);
  for (; i < count; i++) total += floatAt(a, i) * floatAt(b, i);
  return total;
}

/** out += factor · x */
export function addScaled(out: usize, x: usize, factor: f32, count: i32): void {
  const factors = f32x4.splat(factor);
  let i = 0;
  for (; i + 4 <= count; i += 4) v128.store(at(out, i), multiplyAdd(factors, fourAt(x, i), fourAt(out, i)));
  for (; i < count; i++) addAt(out, i, factor * floatAt(x, i));
}

/** V8 builds a constant vector anew at each use, in four instructions. From memory it takes one. */
const CONSTANTS = memory.data<f32>([
  -50,
  50,
  1.44269504,
  12582912,
  -0.693359375,
  2.1219444e-4,
  1.0 / 720,
  1.0 / 120,
  1.0 / 24,
  1.0 / 6,
  0.5,
  1,
]);

function constant(index: i32): v128 {
  return v128.load32_splat(CONSTANTS + 4 * index);
}

export function ones(): v128 {
  return constant(11);
}

/** e^x as 2^n · e^r, with r's Taylor series to f32 precision. The clamp keeps products clear of slow subnormals. */
export function exp4(power: v128): v128 {
  const x = f32x4.pmin(f32x4.pmax(power, constant(0)), constant(1));
  // Adding 1.5 · 2^23 rounds to a whole number and leaves it in the low bits.
  const rounder = constant(3);
  const shifted = multiplyAdd(x, constant(2), rounder);
  const n = f32x4.sub(shifted, rounder);
  // ln 2 in two parts, of which the first multiplies exactly.
  const r = multiplyAdd(n, constant(5), multiplyAdd(n, constant(4), x));
  const one = ones();
  let series = multiplyAdd(r, constant(6), constant(7));
  series = multiplyAdd(r, series, constant(8));
  series = multiplyAdd(r, series, constant(9));
  series = multiplyAdd(r, series, constant(10));
  series = multiplyAdd(r, series, one);
  series = multiplyAdd(r, series, one);
  return f32x4.mul(series, i32x4.add(i32x4.shl(shifted, 23), one));
}

/** Stores the first `count` lanes, so that one vector formula also serves the end of a row. */
export function storeLanes(out: usize, lanes: v128, count: i32): void {
  if (count >= 4) {
    v128.store(out, lanes);
    return;
  }
  v128.store32_lane(out, lanes, 0);
  if (count > 1) v128.store32_lane(out, lanes, 1, 4);
  if (count > 2) v128.store32_lane(out, lanes, 2, 8);
}

/** Not `memory.copy`, which leaves Wasm at each call, and goes word by word in a shared memory. */
export function copyFloats(source: usize, out: usize, count: i32): void {
  let i = 0;
  for (; i + 4 <= count; i += 4) v128.store(at(out, i), fourAt(source, i));
  for (; i < count; i++) store<i32>(at(out, i), intAt(source, i));
}
