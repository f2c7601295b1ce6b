// The first workgroups each own the gradients of a block of queries, and the rest those of four rows' keys and values, so
// no two write one cell.

// Queries and their outputs' gradients, or keys and values.
var<workgroup> scoring: array<vec4f, HEAD_SIZE>;
var<workgroup> mixing: array<vec4f, HEAD_SIZE>;
var<workgroup> probabilities: array<vec4f, LANES>;
var<workgroup> outputStarts: array<i32, LANES>;

// dOut · attended, of the output that starts there.
fn expectedGain(start: i32) -> f32 {
  var total = 0.0;
  for (var i = 0; i < HEAD_SIZE; i++) { total += dOut[start + i] * attended[start + i]; }
  return total;
}

// The limit keeps a pair that is not seen from overflowing.
fn probabilityOf(score: vec4f, normaliser: vec4f, isSeen: vec4<bool>) -> vec4f {
  return select(vec4f(), exp(min(score * SCALE - normaliser, vec4f(1.0))), isSeen);
}

fn store(lane: i32, part: i32, own: vec4f, starts: vec4i, count: i32) {
  let values = sumGroups(lane, own);
  if (ownsDimension(lane, part)) {
    for (var i = 0; i < count; i++) { dQkv[starts[i] + dimensionOf(lane, part)] = values[i]; }
  }
}

fn queryGradient(block: i32, head: i32, lane: i32) {
  let queries = queriesOf(block);
  let counts = keyCounts(queries);
  let q = queryStarts(queries, head);
  let places = queries * args.heads + head;
  for (var i = lane; i < HEAD_SIZE; i += LANES) {
    let o = places * HEAD_SIZE + i;
    scoring[i] = qkvAt(q + i);
    mixing[i] = vec4f(dOut[o.x], dOut[o.y], dOut[o.z], dOut[o.w]);
  }
  if (lane < 4) { probabilities[lane].x = expectedGain(places[lane] * HEAD_SIZE); }
  workgroupBarrier();
  let expected = vec4f(probabilities[0].x, probabilities[1].x, probabilities[2].x, probabilities[3].x);
  let normaliser = vec4f(logSumExp[places.x], logSumExp[places.y], logSumExp[places.z], logSumExp[places.w]);

  var dq: array<vec4f, PER_LANE>;
  for (var done = 0; done < counts.w; done += LANES) {
    if (done + lane < counts.w) {
      let k = rowStart(keyRow(queries.x, done + lane)) + (args.heads + kvHeadOf(head)) * HEAD_SIZE;
      var score = vec4f();
      var gain = vec4f();
      for (var i = 0; i < HEAD_SIZE; i++) {
        score += scoring[i] * qkv[k + i];
        gain += mixing[i] * qkv[k + args.kvHeads * HEAD_SIZE + i];
      }
      itemStarts[lane] = k;
      byLane[lane] = probabilityOf(score, normaliser, vec4i(done + lane) < counts) * (gain - expected) * SCALE;
    }
    workgroupBarrier();
    for (var j = firstItem(lane); j < min(LANES, counts.w - done); j += GROUPS) {
      for (var part = 0; part < PER_LANE; part++) { dq[part] += byLane[j] * qkv[itemStarts[j] + dimensionOf(lane, part)]; }
    }
    workgroupBarrier();
  }
  for (var part = 0; part < PER_LANE; part++) { store(lane, part, dq[part], q, queries.w - queries.x + 1); }
}

fn keyGradient(firstRow: i32, kvHead: i32, lane: i32) {
  let rows = min(firstRow + vec4i(0, 1, 2, 3), vec4i(args.rows - 1));
  let k = rows * rowStart(1) + (args.heads + kvHead) * HEAD_SIZE;
  let v = k + args.kvHeads * HEAD_SIZE;
  for (var i = lane; i < HEAD_SIZE; i += LANES) {
    scoring[i] = qkvAt(k + i);
    mixing[i] = qkvAt(v + i);
  }
  workgroupBarrier();
  let r = args.rangesAt + 2 * rows;
  let firsts = vec4i(tables[r.x], tables[r.y], tables[r.z], tables[r.w]);
  let ends = vec4i(tables[r.x + 1], tables[r.y + 1], tables[r.z + 1], tables[r.w + 1]);
  let sharing = args.heads / args.kvHeads;
  let items = (max(max(ends.x, ends.y), max(ends.z, ends.w)) - firsts.x) * sharing;

  var dk: array<vec4f, PER_LANE>;
  var dv: array<vec4f, PER_LANE>;
  for (var done = 0; done < items; done += LANES) {
    if (done + lane < items) {
      let query = firsts.x + (done + lane) / sharing;
      let head = kvHead * sharing + (done + lane) % sharing;
      let q = queryStart(query, head);
      let place = query * args.heads + head;
      var score = vec4f();
      var gain = vec4f();
      for (var i = 0; i < HEAD_SIZE; i++) {
        score += scoring[i] * qkv[q + i];
        gain += mixing[i] * dOut[place * HEAD_SIZE + i];
      }
      let probability = probabilityOf(score, vec4f(logSumExp[place]), (vec4i(query) >= firsts) & (vec4i(query) < ends));
      itemStarts[lane] = q;
      outputStarts[lane] = place * HEAD_SIZE;
      probabilities[lane] = probability;
      byLane[lane] = probability * (gain - expectedGain(place * HEAD_SIZE)) * SCALE;
    }
    workgroupBarrier();
    for (var j = firstItem(lane); j < min(LANES, items - done); j += GROUPS) {
      for (var part = 0; part < PER_LANE; part++) {
        dk[part] += byLane[j] * qkv[itemStarts[j] + dimensionOf(lane, part)];
        dv[part] += probabilities[j] * dOut[outputStarts[j] + dimensionOf(lane, part)];
      }
    }
    workgroupBarrier();
  }
  for (var part = 0; part < PER_LANE; part++) {
    store(lane, part, dk[part], k, rows.w - rows.x + 1);
    store(lane, part, dv[part], v, rows.w - rows.x + 1);
  }
}

fn kernel(index: i32, lane: i32) {
  let key = index - args.blocks * args.heads;
  if (key < 0) {
    queryGradient(index / args.heads, index % args.heads, lane);
  } else {
    keyGradient(4 * (key / args.kvHeads), key % args.kvHeads, lane);
  }
}
