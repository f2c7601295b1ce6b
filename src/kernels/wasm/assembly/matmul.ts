import { EDGE_TILE_AT, PANEL_AT, scratch } from './scratch';
import { loadFour, loadOne, storedAt } from './stored';
import { at, floatAt, fourAt, multiplyAdd } from './vectors';

// A tile of 4 × 8 outputs lives in eight vector registers while it runs down a panel of b, 8 wide and DEPTH deep.
const DEPTH = 256;

function panelStart(): usize {
  return scratch + PANEL_AT;
}

function edgeTile(): usize {
  return scratch + EDGE_TILE_AT;
}

/** Four rows of b become four columns of the panel. */
function packTransposed(panel: usize, b: usize, step: usize, depth: i32, format: i32): void {
  for (let k = 0; k < depth; k += 4, panel += 128, b = storedAt(b, 4, format)) {
    const p = inline.always(loadFour(b, format)),
      q = inline.always(loadFour(b + step, format)),
      r = inline.always(loadFour(b + 2 * step, format)),
      s = inline.always(loadFour(b + 3 * step, format));
    const pqLow = f32x4.shuffle(p, q, 0, 4, 1, 5),
      rsLow = f32x4.shuffle(r, s, 0, 4, 1, 5),
      pqHigh = f32x4.shuffle(p, q, 2, 6, 3, 7),
      rsHigh = f32x4.shuffle(r, s, 2, 6, 3, 7);
    v128.store(panel, f32x4.shuffle(pqLow, rsLow, 0, 1, 4, 5));
    v128.store(panel, f32x4.shuffle(pqLow, rsLow, 2, 3, 6, 7), 32);
    v128.store(panel, f32x4.shuffle(pqHigh, rsHigh, 0, 1, 4, 5), 64);
    v128.store(panel, f32x4.shuffle(pqHigh, rsHigh, 2, 3, 6, 7), 96);
  }
}

function packPanel(b: usize, depth: i32, columns: i32, strideK: i32, strideN: i32, format: i32): void {
  if (columns == 8 && strideN == 1) {
    for (let k = 0; k < depth; k++, b = storedAt(b, strideK, format)) {
      v128.store(at(panelStart(), 8 * k), inline.always(loadFour(b, format)));
      v128.store(at(panelStart(), 8 * k), inline.always(loadFour(storedAt(b, 4, format), format)), 16);
    }
  } else if (columns == 8 && strideK == 1 && depth % 4 == 0) {
    const step = storedAt(0, strideN, format);
    packTransposed(panelStart(), b, step, depth, format);
    packTransposed(at(panelStart(), 4), b + 4 * step, step, depth, format);
  } else {
    for (let column = 0; column < 8; column++) {
      // Past the edge the last column repeats; those results are never stored.
      const source = storedAt(b, min(column, columns - 1) * strideN, format);
      for (let k = 0; k < depth; k++) {
        store<f32>(at(panelStart(), 8 * k + column), loadOne(storedAt(source, k * strideK, format), format));
      }
    }
  }
}

function scalePanel(depth: i32, scale: f32): void {
  for (let i = 0; i < 8 * depth; i += 4) {
    v128.store(at(panelStart(), i), f32x4.mul(fourAt(panelStart(), i), f32x4.splat(scale)));
  }
}

function storeRow(out: usize, left: v128, right: v128, add: bool): void {
  v128.store(out, add ? f32x4.add(left, v128.load(out)) : left);
  v128.store(out, add ? f32x4.add(right, v128.load(out, 16)) : right, 16);
}

function multiplyTile(
  a: usize,
  rows: i32,
  strideM: i32,
  strideK: i32,
  depth: i32,
  out: usize,
  outStride: i32,
  add: bool,
): void {
  const row1 = at(0, min(1, rows - 1) * strideM);
  const row2 = at(0, min(2, rows - 1) * strideM);
  const row3 = at(0, min(3, rows - 1) * strideM);
  const step = at(0, strideK);
  const end = at(panelStart(), 8 * depth);
  let left0 = f32x4.splat(0),
    left1 = left0,
    left2 = left0,
    left3 = left0;
  let right0 = left0,
    right1 = left0,
    right2 = left0,
    right3 = left0;
  let panel = panelStart();
  do {
    const left = v128.load(panel);
    const right = v128.load(panel, 16);
    let factor = v128.load32_splat(a);
    left0 = multiplyAdd(factor, left, left0);
    right0 = multiplyAdd(factor, right, right0);
    factor = v128.load32_splat(a + row1);
    left1 = multiplyAdd(factor, left, left1);
    right1 = multiplyAdd(factor, right, right1);
    factor = v128.load32_splat(a + row2);
    left2 = multiplyAdd(factor, left, left2);
    right2 = multiplyAdd(factor, right, right2);
    factor = v128.load32_splat(a + row3);
    left3 = multiplyAdd(factor, left, left3);
    right3 = multiplyAdd(factor, right, right3);
    a += step;
    panel += 32;
  } while (panel < end);
  storeRow(out, left0, right0, add);
  storeRow(at(out, outStride), left1, right1, add);
  storeRow(at(out, 2 * outStride), left2, right2, add);
  storeRow(at(out, 3 * outStride), left3, right3, add);
}

function storeEdge(out: usize, stride: i32, rows: i32, columns: i32, add: bool): void {
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const place = at(out, row * stride + column);
      store<f32>(place, floatAt(edgeTile(), 8 * row + column) + (add ? load<f32>(place) : 0));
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
  for (let done = 0; done < k; done += DEPTH) {
    const depth = min(DEPTH, k - done);
    const add = accumulate != 0 || done > 0;
    for (let column = 0; column < n; column += 8) {
      const columns = min(8, n - column);
      packPanel(storedAt(b, done * bStrideK + column * bStrideN, format), depth, columns, bStrideK, bStrideN, format);
      if (scale != 1) scalePanel(depth, scale);
      for (let row = 0; row < m; row += 4) {
        const rows = min(4, m - row);
        const source = at(a, aOffset + row * aStrideM + done * aStrideK);
        const target = at(out, outOffset + row * outStride + column);
        if (rows == 4 && columns == 8) {
          multiplyTile(source, 4, aStrideM, aStrideK, depth, target, outStride, add);
        } else {
          multiplyTile(source, rows, aStrideM, aStrideK, depth, edgeTile(), 8, false);
          storeEdge(target, outStride, rows, columns, add);
        }
      }
    }
  }
}
