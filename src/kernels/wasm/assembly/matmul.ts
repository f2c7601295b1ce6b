// A tile of 4 × 8 outputs lives in eight vector registers while it runs down a strip of a, 4 wide, and a panel of b, 8
// wide. Both are first copied into the order in which they are read, and b's numbers are widened to f32 on the way.
import { partEnd, partStart } from './parts';
import { COLUMNS, DEPTH, EDGE_TILE_AT, PANELS_AT, scratch, STRIP_AT } from './scratch';
import { BF16, F16, F32, loadFour, loadOne, Q4, Q8 } from './stored';
import { at, floatAt, fourAt, multiplyAdd } from './vectors';

/** Stores the columns of four rows, `step` bytes apart. */
function storeTransposed(out: usize, step: usize, p: v128, q: v128, r: v128, s: v128): void {
  const pqLow = f32x4.shuffle(p, q, 0, 4, 1, 5),
    rsLow = f32x4.shuffle(r, s, 0, 4, 1, 5),
    pqHigh = f32x4.shuffle(p, q, 2, 6, 3, 7),
    rsHigh = f32x4.shuffle(r, s, 2, 6, 3, 7);
  v128.store(out, f32x4.shuffle(pqLow, rsLow, 0, 1, 4, 5));
  v128.store(out + step, f32x4.shuffle(pqLow, rsLow, 2, 3, 6, 7));
  v128.store(out + 2 * step, f32x4.shuffle(pqHigh, rsHigh, 0, 1, 4, 5));
  v128.store(out + 3 * step, f32x4.shuffle(pqHigh, rsHigh, 2, 3, 6, 7));
}

function panelAt(column: i32, depth: i32): usize {
  return at(scratch + PANELS_AT, (column & ~7) * depth + (column & 7));
}

/** `columns` is a multiple of 8, and one of the strides is 1. */
function packByFours(b: usize, first: i32, depth: i32, columns: i32, strideK: i32, strideN: i32, format: i32): void {
  if (strideN == 1) {
    const panelBytes = 32 * depth;
    for (let k = 0; k < depth; k++, first += strideK) {
      let out = scratch + PANELS_AT + 32 * k;
      for (let i = first; i < first + columns; i += 8, out += panelBytes) {
        v128.store(out, inline.always(loadFour(b, i, format)));
        v128.store(out, inline.always(loadFour(b, i + 4, format)), 16);
      }
    }
    return;
  }
  for (let column = 0; column < columns; column += 4, first += 4 * strideN) {
    let out = panelAt(column, depth);
    for (let i = first; i < first + depth; i += 4, out += 128) {
      const p = inline.always(loadFour(b, i, format)),
        q = inline.always(loadFour(b, i + strideN, format)),
        r = inline.always(loadFour(b, i + 2 * strideN, format)),
        s = inline.always(loadFour(b, i + 3 * strideN, format));
      inline.always(storeTransposed(out, 32, p, q, r, s));
    }
  }
}

/** `first` is an index into b. */
function packPanels(b: usize, first: i32, depth: i32, columns: i32, strideK: i32, strideN: i32, format: i32): void {
  const isAligned = format <= F16 || (first | (strideN == 1 ? strideK : strideN)) % 4 == 0;
  const whole = isAligned && (strideN == 1 || (strideK == 1 && depth % 4 == 0)) ? columns & ~7 : 0;
  // A copy of the loops for each format, which keeps the choice out of them.
  if (format == F32) inline.always(packByFours(b, first, depth, whole, strideK, strideN, F32));
  else if (format == BF16) inline.always(packByFours(b, first, depth, whole, strideK, strideN, BF16));
  else if (format == F16) inline.always(packByFours(b, first, depth, whole, strideK, strideN, F16));
  else if (format == Q8) inline.always(packByFours(b, first, depth, whole, strideK, strideN, Q8));
  else inline.always(packByFours(b, first, depth, whole, strideK, strideN, Q4));
  for (let column = whole; column < ((columns + 7) & ~7); column++) {
    for (let k = 0; k < depth; k++) {
      const value = column < columns ? loadOne(b, first + k * strideK + column * strideN, format) : 0;
      store<f32>(at(panelAt(column, depth), 8 * k), value);
    }
  }
}

/** Past the edge the last row repeats; those results are never stored. */
function packStrip(a: usize, rows: i32, depth: i32, strideM: i32, strideK: i32, scale: f32): void {
  const strip = scratch + STRIP_AT;
  const scales = f32x4.splat(scale);
  const row1 = at(a, min(1, rows - 1) * strideM),
    row2 = at(a, min(2, rows - 1) * strideM),
    row3 = at(a, min(3, rows - 1) * strideM);
  let k = 0;
  if (strideK == 1) {
    for (; k + 4 <= depth; k += 4) {
      const p = f32x4.mul(fourAt(a, k), scales),
        q = f32x4.mul(fourAt(row1, k), scales),
        r = f32x4.mul(fourAt(row2, k), scales),
        s = f32x4.mul(fourAt(row3, k), scales);
      inline.always(storeTransposed(at(strip, 4 * k), 16, p, q, r, s));
    }
  } else if (strideM == 1 && rows == 4) {
    for (; k < depth; k++) v128.store(at(strip, 4 * k), f32x4.mul(fourAt(a, k * strideK), scales));
  }
  for (; k < depth; k++) {
    const i = k * strideK;
    const column = f32x4(floatAt(a, i), floatAt(row1, i), floatAt(row2, i), floatAt(row3, i));
    v128.store(at(strip, 4 * k), f32x4.mul(column, scales));
  }
}

function storeRow(out: usize, left: v128, right: v128, add: bool): void {
  v128.store(out, add ? f32x4.add(left, v128.load(out)) : left);
  v128.store(out, add ? f32x4.add(right, v128.load(out, 16)) : right, 16);
}

/** The strip times `panels` panels, which lie one after the other. */
function multiplyTiles(panel: usize, panels: i32, depth: i32, out: usize, outStride: i32, add: bool): void {
  const first = scratch + STRIP_AT;
  const end = at(first, 4 * depth);
  for (; panels > 0; panels--, out += 32) {
    let left0 = f32x4.splat(0),
      left1 = left0,
      left2 = left0,
      left3 = left0;
    let right0 = left0,
      right1 = left0,
      right2 = left0,
      right3 = left0;
    let strip = first;
    // Unrolled, this loop is half as fast, because V8 then runs out of registers.
    do {
      const left = v128.load(panel);
      const right = v128.load(panel, 16);
      let factor = v128.load32_splat(strip);
      left0 = multiplyAdd(factor, left, left0);
      right0 = multiplyAdd(factor, right, right0);
      factor = v128.load32_splat(strip, 4);
      left1 = multiplyAdd(factor, left, left1);
      right1 = multiplyAdd(factor, right, right1);
      factor = v128.load32_splat(strip, 8);
      left2 = multiplyAdd(factor, left, left2);
      right2 = multiplyAdd(factor, right, right2);
      factor = v128.load32_splat(strip, 12);
      left3 = multiplyAdd(factor, left, left3);
      right3 = multiplyAdd(factor, right, right3);
      strip += 16;
      panel += 32;
    } while (strip < end);
    inline.always(storeRow(out, left0, right0, add));
    inline.always(storeRow(at(out, outStride), left1, right1, add));
    inline.always(storeRow(at(out, 2 * outStride), left2, right2, add));
    inline.always(storeRow(at(out, 3 * outStride), left3, right3, add));
  }
}

function multiplyEdge(panel: usize, depth: i32, out: usize, stride: i32, rows: i32, columns: i32, add: bool): void {
  const tile = scratch + EDGE_TILE_AT;
  multiplyTiles(panel, 1, depth, tile, 8, false);
  for (let row = 0; row < rows; row++) {
    if (columns == 8) {
      storeRow(at(out, row * stride), fourAt(tile, 8 * row), fourAt(tile, 8 * row + 4), add);
      continue;
    }
    for (let column = 0; column < columns; column++) {
      const place = at(out, row * stride + column);
      store<f32>(place, floatAt(tile, 8 * row + column) + (add ? load<f32>(place) : 0));
    }
  }
}

export function matmul(
  a: usize,
  b: usize,
  out: usize,
  m: i32,
  n: i32,
  k: i32,
  aStrideM: i32,
  aStrideK: i32,
  bStrideK: i32,
  bStrideN: i32,
  accumulate: i32,
  aOffset: i32,
  outOffset: i32,
  outStride: i32,
  format: i32,
  scale: f32,
): void {
  // By rows, a thread finds its activations in its own cache. A large matrix of weights is better read once.
  const byRows = m >= 32 && (n < 128 || n <= (1 << 16) / max(k, 1));
  const top = byRows ? partStart(m) : 0,
    bottom = byRows ? partEnd(m) : m;
  const right = byRows ? n : partEnd(n, 16);
  for (let left = byRows ? 0 : partStart(n, 16); left < right; left += COLUMNS) {
    const columns = min(COLUMNS, right - left);
    for (let done = 0; done < k; done += DEPTH) {
      const depth = min(DEPTH, k - done);
      const add = accumulate != 0 || done > 0;
      packPanels(b, done * bStrideK + left * bStrideN, depth, columns, bStrideK, bStrideN, format);
      for (let row = top; row < bottom; row += 4) {
        const rows = min(4, bottom - row);
        const target = at(out, outOffset + row * outStride + left);
        const whole = rows == 4 ? columns >> 3 : 0;
        packStrip(at(a, aOffset + row * aStrideM + done * aStrideK), rows, depth, aStrideM, aStrideK, scale);
        multiplyTiles(panelAt(0, depth), whole, depth, target, outStride, add);
        for (let column = 8 * whole; column < columns; column += 8) {
          multiplyEdge(
            panelAt(column, depth),
            depth,
            at(target, column),
            outStride,
            rows,
            min(8, columns - column),
            add,
          );
        }
      }
    }
  }
}
