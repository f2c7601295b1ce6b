fn kernel(cell: i32) {
  let row = cell / args.width;
  let column = cell % args.width;
  if (row >= args.rows) { return; }
  cache[cacheRows[row] * args.width + column] = qkv[(row + 1) * args.stride - args.width + column];
}
