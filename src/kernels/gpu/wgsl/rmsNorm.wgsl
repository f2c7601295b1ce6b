fn kernel(row: i32) {
  if (row >= args.rows) { return; }
  let start = row * args.width;
  var squares = 0.0;
  for (var i = 0; i < args.width; i++) { squares += x[start + i] * x[start + i]; }
  let factor = inverseSqrt(squares / f32(args.width) + args.epsilon);
  scale[row] = factor;
  for (var i = 0; i < args.width; i++) { out[start + i] = x[start + i] * factor * weight[i]; }
}
