// A thread per query and head. The softmax is rescaled as it goes, so the scores are never stored.
fn kernel(index: i32) {
  let query = index / args.heads;
  let head = index % args.heads;
  if (query >= args.queries) { return; }
  let kvWidth = args.kvHeads * HEAD_SIZE;
  let q = queryStart(query, head);
  let keyColumn = args.keyStride - 2 * kvWidth + kvHeadOf(head) * HEAD_SIZE;

  var scaled: array<f32, HEAD_SIZE>;
  for (var i = 0; i < HEAD_SIZE; i++) { scaled[i] = qkv[q + i] * SCALE; }
  var mixed: array<f32, HEAD_SIZE>;
  var top = -1e30;
  var total = 0.0;
  let count = keyCount(query);
  for (var j = 0; j < count; j++) {
    let k = keyRow(query, j) * args.keyStride + keyColumn;
    var score = 0.0;
    for (var i = 0; i < HEAD_SIZE; i++) { score += scaled[i] * keys[k + i]; }
    let newTop = max(top, score);
    let kept = exp(max(top - newTop, -50.0));
    let weight = exp(score - newTop);
    for (var i = 0; i < HEAD_SIZE; i++) { mixed[i] = mixed[i] * kept + weight * keys[k + kvWidth + i]; }
    total = total * kept + weight;
    top = newTop;
  }
  for (var i = 0; i < HEAD_SIZE; i++) { out[index * HEAD_SIZE + i] = mixed[i] / total; }
  logSumExp[index] = top + log(total);
}
