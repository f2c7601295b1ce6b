fn kernel(cell: i32) {
  if (cell < args.rows * args.width) { out[cell] += bias[cell % args.width]; }
}
