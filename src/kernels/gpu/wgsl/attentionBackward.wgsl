// The first threads each own a query head's gradient, the rest a key and value head's, so no two write one cell.

// The probability that query head `index` gave the key at k, and the gradient of their dot product.
fn pairTerms(index: i32, q: i32, k: i32) -> vec2f {
  let v = k + args.kvHeads * HEAD_SIZE;
  var score = 0.0;
  var gain = 0.0;
  for (var i = 0; i < HEAD_SIZE; i++) {
    score += qkv[q + i] * qkv[k + i];
    gain += dOut[index * HEAD_SIZE + i] * (qkv[v + i] - attended[index * HEAD_SIZE + i]);
  }
  let probability = exp(score * SCALE - logSumExp[index]);
  return vec2f(probability, probability * gain * SCALE);
}

fn queryGradient(index: i32) {
  let query = index / args.heads;
  let head = index % args.heads;
  let q = queryStart(query, head);
  let keyColumn = (args.heads + kvHeadOf(head)) * HEAD_SIZE;
  var dq: array<f32, HEAD_SIZE>;
  for (var j = 0; j < keyCount(query); j++) {
    let k = rowStart(keyRow(query, j)) + keyColumn;
    let slope = pairTerms(index, q, k).y;
    for (var i = 0; i < HEAD_SIZE; i++) { dq[i] += slope * qkv[k + i]; }
  }
  for (var i = 0; i < HEAD_SIZE; i++) { dQkv[q + i] = dq[i]; }
}

fn keyGradient(row: i32, kvHead: i32) {
  let k = rowStart(row) + (args.heads + kvHead) * HEAD_SIZE;
  let sharing = args.heads / args.kvHeads;
  var dk: array<f32, HEAD_SIZE>;
  var dv: array<f32, HEAD_SIZE>;
  for (var query = tables[args.rangesAt + 2 * row]; query < tables[args.rangesAt + 2 * row + 1]; query++) {
    for (var head = kvHead * sharing; head < (kvHead + 1) * sharing; head++) {
      let index = query * args.heads + head;
      let q = queryStart(query, head);
      let terms = pairTerms(index, q, k);
      for (var i = 0; i < HEAD_SIZE; i++) {
        dk[i] += terms.y * qkv[q + i];
        dv[i] += terms.x * dOut[index * HEAD_SIZE + i];
      }
    }
  }
  for (var i = 0; i < HEAD_SIZE; i++) {
    dQkv[k + i] = dk[i];
    dQkv[k + args.kvHeads * HEAD_SIZE + i] = dv[i];
  }
}

fn kernel(thread: i32) {
  let key = thread - args.queries * args.heads;
  if (key < 0) {
    queryGradient(thread);
  } else if (key < args.rows * args.kvHeads) {
    keyGradient(key / args.kvHeads, key % args.kvHeads);
  }
}
