fn kernel(row: i32) {
  if (row >= args.rows) { return; }
  let start = row * args.width;
  let factor = scale[row];
  var along = 0.0;
  for (var i = 0; i < args.width; i++) { along += dOut[start + i] * weight[i] * x[start + i]; }
  let pull = along * factor * factor / f32(args.width);
  for (var i = 0; i < args.width; i++) {
    dx[start + i] += factor * (dOut[start + i] * weight[i] - pull * x[start + i]);
  }
}
