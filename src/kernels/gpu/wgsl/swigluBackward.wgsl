fn kernel(cell: i32) {
  let row = cell / args.width;
  if (row >= args.rows) { return; }
  let gate = cell + row * args.width;
  let opening = sigmoid(gateUp[gate]);
  let silu = gateUp[gate] * opening;
  dGateUp[gate] = dOut[cell] * gateUp[gate + args.width] * (opening + silu * (1.0 - opening));
  dGateUp[gate + args.width] = dOut[cell] * silu;
}
