fn kernel(cell: i32) {
  if (cell >= args.rows * args.width) { return; }
  let row = ids[cell / args.width] - args.first;
  if (row < 0 || row >= args.count) { return; }
  let index = row * args.width + cell % args.width;
  out[cell] = widen(table[wordOf(index)], index);
}
