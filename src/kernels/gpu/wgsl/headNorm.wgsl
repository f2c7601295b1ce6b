fn kernel(index: i32) {
  let perRow = args.heads + 2 * args.kvHeads;
  if (index >= args.rows * perRow) { return; }
  let head = index % perRow;
  let start = index * HEAD_SIZE;
  if (head >= args.heads + args.kvHeads) {
    for (var i = 0; i < HEAD_SIZE; i++) { out[start + i] = qkv[start + i]; }
    return;
  }
  let own = select(0, HEAD_SIZE, head >= args.heads);
  var squares = 0.0;
  for (var i = 0; i < HEAD_SIZE; i++) { squares += qkv[start + i] * qkv[start + i]; }
  let factor = inverseSqrt(squares / f32(HEAD_SIZE) + args.epsilon);
  for (var i = 0; i < HEAD_SIZE; i++) { out[start + i] = qkv[start + i] * factor * weight[own + i]; }
}
