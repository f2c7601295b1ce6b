fn kernel(row: i32, lane: i32) {
  if (row >= args.rows) { return; }
  let start = row * args.width;
  var squares = 0.0;
  for (var i = lane; i < args.width; i += LANES_PER_ITEM) { squares += x[start + i] * x[start + i]; }
  let factor = inverseSqrt(sumLanes(lane, squares) / f32(args.width) + args.epsilon);
  if (lane == 0) { scale[row] = factor; }
  for (var i = lane; i < args.width; i += LANES_PER_ITEM) { out[start + i] = x[start + i] * factor * weight[i]; }
}
