fn kernel(cell: i32) {
  let row = cell / args.width;
  let column = cell % args.width;
  if (row >= args.rows) { return; }
  var total = 0.0;
  for (var i = starts[row]; i < starts[row + 1]; i++) { total += source[items[i] * args.width + column]; }
  out[targets[row] * args.width + column] += total;
}
