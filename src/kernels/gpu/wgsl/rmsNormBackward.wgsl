fn kernel(row: i32, lane: i32) {
  if (row >= args.rows) { return; }
  let start = row * args.width;
  let factor = scale[row];
  var along = 0.0;
  for (var i = lane; i < args.width; i += LANES_PER_ITEM) { along += dOut[start + i] * weight[i] * x[start + i]; }
  let pull = sumLanes(lane, along) * factor * factor / f32(args.width);
  for (var i = lane; i < args.width; i += LANES_PER_ITEM) {
    dx[start + i] += factor * (dOut[start + i] * weight[i] - pull * x[start + i]);
  }
}
