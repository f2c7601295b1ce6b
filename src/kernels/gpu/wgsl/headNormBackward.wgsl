fn kernel(index: i32) {
  let perRow = args.heads + 2 * args.kvHeads;
  let head = index % perRow;
  if (index >= args.rows * perRow || head >= args.heads + args.kvHeads) { return; }
  let start = index * HEAD_SIZE;
  let own = select(0, HEAD_SIZE, head >= args.heads);
  var squares = 0.0;
  var along = 0.0;
  for (var i = 0; i < HEAD_SIZE; i++) {
    squares += qkv[start + i] * qkv[start + i];
    along += gradient[start + i] * weight[own + i] * qkv[start + i];
  }
  let factor = inverseSqrt(squares / f32(HEAD_SIZE) + args.epsilon);
  let pull = along * factor * factor / f32(HEAD_SIZE);
  for (var i = 0; i < HEAD_SIZE; i++) {
    gradient[start + i] = factor * (gradient[start + i] * weight[own + i] - pull * qkv[start + i]);
  }
}
