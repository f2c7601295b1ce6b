fn kernel(cell: i32) {
  let row = cell / args.width;
  if (row >= args.rows) { return; }
  let gate = cell + row * args.width;
  out[cell] = gateUp[gate] * sigmoid(gateUp[gate]) * gateUp[gate + args.width];
}
