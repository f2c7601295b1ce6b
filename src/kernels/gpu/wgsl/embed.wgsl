fn wordAt(index: i32) -> u32 {
  return bitcast<u32>(table[index]);
}

fn kernel(cell: i32) {
  if (cell >= args.rows * args.width) { return; }
  let row = ids[cell / args.width] - args.first;
  if (row < 0 || row >= args.count) { return; }
  out[cell] = storedAt(row * args.width + cell % args.width);
}
