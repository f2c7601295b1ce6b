import { copy } from './rows';
import { D_SCORES_AT, SCORES_AT, scratch } from './scratch';
import { addScaled, at, dot, exp4, floatAt, fourAt, intAt, multiplyAdd, sumLanes } from './vectors';

function scores(): usize {
  return scratch + SCORES_AT;
}

function slopes(): usize {
  return scratch + D_SCORES_AT;
}

export function rope(
  angles: usize,
  positions: usize,
  x: usize,
  rows: i32,
  stride: i32,
  heads: i32,
  headSize: i32,
  direction: f32,
): void {
  const half = headSize >> 1;
  for (let row = 0; row < rows; row++) {
    const angle = at(angles, intAt(positions, row) * headSize);
    let i = 0;
    for (; i + 4 <= half; i += 4) {
      const cos = fourAt(angle, i);
      const sin = f32x4.mul(f32x4.splat(direction), fourAt(angle, half + i));
      let low = at(x, row * stride + i);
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
      let low = at(x, row * stride + i);
      for (let head = 0; head < heads; head++, low = at(low, headSize)) {
        const a = load<f32>(low);
        const b = floatAt(low, half);
        store<f32>(low, a * cos - b * sin);
        store<f32>(at(low, half), b * cos + a * sin);
      }
    }
  }
}

export function storeKeys(qkv: usize, cacheRows: usize, cache: usize, rows: i32, stride: i32, width: i32): void {
  for (let row = 0; row < rows; row++) {
    copy(at(qkv, (row + 1) * stride - width), at(cache, intAt(cacheRows, row) * width), width);
  }
}

function dot16(a: v128, b: v128, c: v128, d: v128, row: usize): v128 {
  const low = multiplyAdd(a, v128.load(row), f32x4.mul(b, v128.load(row, 16)));
  const high = multiplyAdd(c, v128.load(row, 32), f32x4.mul(d, v128.load(row, 48)));
  return f32x4.add(low, high);
}

/** out[j] = factor · (x · matrix[j]). Sixteen numbers of x stay in registers, and four rows share the summing of lanes. */
function dotRows(out: usize, x: usize, matrix: usize, stride: i32, rows: i32, size: i32, factor: f32): void {
  const blocked = size % 16 == 0 ? rows & ~3 : 0;
  const factors = f32x4.splat(factor);
  const step = at(0, stride);
  for (let i = 0; blocked && i < size; i += 16) {
    const a = f32x4.mul(fourAt(x, i), factors),
      b = f32x4.mul(fourAt(x, i + 4), factors);
    const c = f32x4.mul(fourAt(x, i + 8), factors),
      d = f32x4.mul(fourAt(x, i + 12), factors);
    let row = at(matrix, i);
    for (let j = 0; j < blocked; j += 4, row += 4 * step) {
      const p = inline.always(dot16(a, b, c, d, row)),
        q = inline.always(dot16(a, b, c, d, row + step));
      const pq = f32x4.add(f32x4.shuffle(p, q, 0, 4, 1, 5), f32x4.shuffle(p, q, 2, 6, 3, 7));
      const r = inline.always(dot16(a, b, c, d, row + 2 * step)),
        s = inline.always(dot16(a, b, c, d, row + 3 * step));
      const rs = f32x4.add(f32x4.shuffle(r, s, 0, 4, 1, 5), f32x4.shuffle(r, s, 2, 6, 3, 7));
      const sums = f32x4.add(f32x4.shuffle(pq, rs, 0, 1, 4, 5), f32x4.shuffle(pq, rs, 2, 3, 6, 7));
      v128.store(at(out, j), i ? f32x4.add(sums, fourAt(out, j)) : sums);
    }
  }
  for (let j = blocked; j < rows; j++) store<f32>(at(out, j), factor * dot(x, at(matrix, j * stride), size));
}

/** out = Σ weights[j] · matrix[j] */
function mixRows(out: usize, weights: usize, matrix: usize, stride: i32, rows: i32, size: i32): void {
  let i = 0;
  for (; i + 16 <= size; i += 16) {
    let a = f32x4.splat(0),
      b = a,
      c = a,
      d = a;
    let row = at(matrix, i);
    for (let j = 0; j < rows; j++, row = at(row, stride)) {
      const weight = v128.load32_splat(at(weights, j));
      a = multiplyAdd(weight, v128.load(row), a);
      b = multiplyAdd(weight, v128.load(row, 16), b);
      c = multiplyAdd(weight, v128.load(row, 32), c);
      d = multiplyAdd(weight, v128.load(row, 48), d);
    }
    v128.store(at(out, i), a);
    v128.store(at(out, i), b, 16);
    v128.store(at(out, i), c, 32);
    v128.store(at(out, i), d, 48);
  }
  if (i == size) return;
  memory.fill(at(out, i), 0, 4 * (size - i));
  for (let j = 0; j < rows; j++) addScaled(at(out, i), at(matrix, j * stride + i), floatAt(weights, j), size - i);
}

/** matrix[j] += weights[j] · x */
function spreadRows(matrix: usize, weights: usize, x: usize, stride: i32, rows: i32, size: i32): void {
  let i = 0;
  for (; i + 16 <= size; i += 16) {
    const a = fourAt(x, i),
      b = fourAt(x, i + 4),
      c = fourAt(x, i + 8),
      d = fourAt(x, i + 12);
    let row = at(matrix, i);
    for (let j = 0; j < rows; j++, row = at(row, stride)) {
      const weight = v128.load32_splat(at(weights, j));
      v128.store(row, multiplyAdd(weight, a, v128.load(row)));
      v128.store(row, multiplyAdd(weight, b, v128.load(row, 16)), 16);
      v128.store(row, multiplyAdd(weight, c, v128.load(row, 32)), 32);
      v128.store(row, multiplyAdd(weight, d, v128.load(row, 48)), 48);
    }
  }
  if (i == size) return;
  for (let j = 0; j < rows; j++) addScaled(at(matrix, j * stride + i), at(x, i), floatAt(weights, j), size - i);
}

/** Leaves the scaled dot products in `scores()`, followed by a vector too low to count. */
function scoreKeys(query: usize, keys: usize, stride: i32, count: i32, headSize: i32): void {
  dotRows(scores(), query, keys, stride, count, headSize, 1 / sqrt<f32>(headSize as f32));
  v128.store(at(scores(), count), f32x4.splat(-1e30));
}

/** Turns `scores()` into probabilities and returns their log-sum-exp. */
function softmaxScores(count: i32): f32 {
  let top = fourAt(scores(), 0);
  for (let j = 4; j < count; j += 4) top = f32x4.pmax(top, fourAt(scores(), j));
  top = f32x4.pmax(top, f32x4.shuffle(top, top, 2, 3, 0, 1));
  top = f32x4.pmax(top, f32x4.shuffle(top, top, 1, 0, 3, 2));
  let totals = f32x4.splat(0);
  for (let j = 0; j < count; j += 4) {
    const weights = exp4(f32x4.sub(fourAt(scores(), j), top));
    v128.store(at(scores(), j), weights);
    totals = f32x4.add(totals, weights);
  }
  const total = sumLanes(totals);
  const share = f32x4.splat(1 / total);
  for (let j = 0; j < count; j += 4) v128.store(at(scores(), j), f32x4.mul(fourAt(scores(), j), share));
  return f32x4.extract_lane(top, 0) + Mathf.log(total);
}

export function attention(
  qkv: usize,
  keys: usize,
  spans: usize,
  out: usize,
  logSumExp: usize,
  keyStride: i32,
  queries: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
): void {
  const kvWidth = kvHeads * headSize;
  const stride = heads * headSize + 2 * kvWidth;
  // One sequence at a time, so that its keys come from memory once and serve all the heads.
  for (let first = 0, end = 0; first < queries; first = end) {
    const firstRow = intAt(spans, 3 * first + 1);
    while (end < queries && intAt(spans, 3 * end + 1) == firstRow) end++;
    for (let head = 0; head < heads; head++) {
      const firstKey = at(keys, (firstRow + 1) * keyStride - 2 * kvWidth + (head / (heads / kvHeads)) * headSize);
      for (let query = first; query < end; query++) {
        const count = intAt(spans, 3 * query + 2);
        const index = query * heads + head;
        scoreKeys(at(qkv, intAt(spans, 3 * query) * stride + head * headSize), firstKey, keyStride, count, headSize);
        store<f32>(at(logSumExp, index), softmaxScores(count));
        mixRows(at(out, index * headSize), scores(), at(firstKey, kvWidth), keyStride, count, headSize);
      }
    }
  }
}

/** One thread can add to the keys as it visits each query, so it needs neither `queryRanges` nor `rows`. */
export function attentionBackward(
  qkv: usize,
  spans: usize,
  _queryRanges: usize,
  attended: usize,
  logSumExp: usize,
  dOut: usize,
  dQkv: usize,
  _rows: i32,
  queries: i32,
  heads: i32,
  kvHeads: i32,
  headSize: i32,
): void {
  const kvWidth = kvHeads * headSize;
  const stride = heads * headSize + 2 * kvWidth;
  const scale: f32 = 1 / sqrt<f32>(headSize as f32);
  for (let head = 0; head < heads; head++) {
    const keyColumn = (heads + head / (heads / kvHeads)) * headSize;
    for (let query = 0; query < queries; query++) {
      const q = intAt(spans, 3 * query) * stride + head * headSize;
      const k = intAt(spans, 3 * query + 1) * stride + keyColumn;
      const count = intAt(spans, 3 * query + 2);
      const index = query * heads + head;
      const incoming = at(dOut, index * headSize);

      scoreKeys(at(qkv, q), at(qkv, k), stride, count, headSize);
      dotRows(slopes(), incoming, at(qkv, k + kvWidth), stride, count, headSize, scale);
      const normaliser = v128.load32_splat(at(logSumExp, index));
      const expected = f32x4.splat(scale * dot(incoming, at(attended, index * headSize), headSize));
      for (let j = 0; j < count; j += 4) {
        const probabilities = exp4(f32x4.sub(fourAt(scores(), j), normaliser));
        v128.store(at(scores(), j), probabilities);
        v128.store(at(slopes(), j), f32x4.mul(probabilities, f32x4.sub(fourAt(slopes(), j), expected)));
      }
      mixRows(at(dQkv, q), slopes(), at(qkv, k), stride, count, headSize);
      spreadRows(at(dQkv, k), slopes(), at(qkv, q), stride, count, headSize);
      spreadRows(at(dQkv, k + kvWidth), scores(), incoming, stride, count, headSize);
    }
  }
}
