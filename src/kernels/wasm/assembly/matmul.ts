import { at, floatAt, multiplyAdd } from './vectors';

// A tile of 4 × 8 outputs lives in eight vector registers while it runs down a panel of b, 8 wide and DEPTH deep.
const DEPTH = 256;
const PANEL = memory.data(DEPTH * 8 * 4, 64);
const EDGE_TILE = memory.data(4 * 8 * 4, 64);

function packPanel(b: usize, depth: i32, columns: i32, strideK: i32, strideN: i32): void {
  if (columns == 8 && strideN == 1) {
    for (let k = 0; k < depth; k++) {
      v128.store(at(PANEL, 8 * k), v128.load(at(b, k * strideK)));
      v128.store(at(PANEL, 8 * k), v128.load(at(b, k * strideK), 16), 16);
    }
    return;
  }
  for (let column = 0; column < 8; column++) {
    // Past the edge the last column repeats; those results are never stored.
    const source = at(b, min(column, columns - 1) * strideN);
    for (let k = 0; k < depth; k++) store<f32>(at(PANEL, 8 * k + column), floatAt(source, k * strideK));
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
  const end = at(PANEL, 8 * depth);
  let left0 = f32x4.splat(0),
    left1 = left0,
    left2 = left0,
    left3 = left0;
  let right0 = left0,
    right1 = left0,
    right2 = left0,
    right3 = left0;
  let panel = PANEL;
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
      store<f32>(place, floatAt(EDGE_TILE, 8 * row + column) + (add ? load<f32>(place) : 0));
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
): void {
  for (let done = 0; done < k; done += DEPTH) {
    const depth = min(DEPTH, k - done);
    const add = accumulate != 0 || done > 0;
    for (let column = 0; column < n; column += 8) {
      const columns = min(8, n - column);
      packPanel(at(b, done * bStrideK + column * bStrideN), depth, columns, bStrideK, bStrideN);
      for (let row = 0; row < m; row += 4) {
        const rows = min(4, m - row);
        const source = at(a, row * aStrideM + done * aStrideK);
        const target = at(out, row * n + column);
        if (rows == 4 && columns == 8) {
          multiplyTile(source, 4, aStrideM, aStrideK, depth, target, n, add);
        } else {
          multiplyTile(source, rows, aStrideM, aStrideK, depth, EDGE_TILE, 8, false);
          storeEdge(target, n, rows, columns, add);
        }
      }
    }
  }
}
