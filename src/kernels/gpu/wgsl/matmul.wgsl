// A thread keeps 4 × 4 outputs in registers. Past an edge it reads the last row or column again and stores nothing.

fn kernel(tile: i32) {
  let tilesAcross = (args.n + 3) / 4;
  let row = 4 * (tile / tilesAcross);
  let column = 4 * (tile % tilesAcross);
  if (row >= args.m) { return; }

  var fromA = args.aOffset + min(row + vec4i(0, 1, 2, 3), vec4i(args.m - 1)) * args.aStrideM;
  var fromB = min(column + vec4i(0, 1, 2, 3), vec4i(args.n - 1)) * args.bStrideN;
  var row0 = vec4f();
  var row1 = vec4f();
  var row2 = vec4f();
  var row3 = vec4f();
  for (var k = 0; k < args.k; k++) {
    let across = vec4f(storedAt(fromB.x), storedAt(fromB.y), storedAt(fromB.z), storedAt(fromB.w));
    row0 += a[fromA.x] * across;
    row1 += a[fromA.y] * across;
    row2 += a[fromA.z] * across;
    row3 += a[fromA.w] * across;
    fromA += args.aStrideK;
    fromB += args.bStrideK;
  }
  storeRow(0, row, column, row0);
  storeRow(0, row + 1, column, row1);
  storeRow(0, row + 2, column, row2);
  storeRow(0, row + 3, column, row3);
}
