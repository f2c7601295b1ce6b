fn kernel(cell: i32) {
  let row = cell / args.width;
  if (row < args.rows) { out[cell] = source[indices[row] * args.width + cell % args.width]; }
}
