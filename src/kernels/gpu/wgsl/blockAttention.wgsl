// The softmax is rescaled as it goes, so the scores are never stored.

var<workgroup> scaled: array<vec4f, HEAD_SIZE>;
var<workgroup> maxima: array<vec4f, LANES / 8>;

fn maxLanes(lane: i32, own: vec4f) -> vec4f {
  byLane[lane] = own;
  workgroupBarrier();
  if (lane < LANES / 8) {
    var some = byLane[lane];
    for (var other = lane; other < LANES; other += LANES / 8) { some = max(some, byLane[other]); }
    maxima[lane] = some;
  }
  workgroupBarrier();
  var top = maxima[0];
  for (var i = 1; i < LANES / 8; i++) { top = max(top, maxima[i]); }
  return top;
}

fn kernel(index: i32, lane: i32) {
  let head = index % args.heads;
  let queries = queriesOf(index / args.heads);
  let counts = keyCounts(queries);
  let kvWidth = args.kvHeads * HEAD_SIZE;
  let keyColumn = args.keyStride - 2 * kvWidth + kvHeadOf(head) * HEAD_SIZE;
  let q = queryStarts(queries, head);
  for (var i = lane; i < HEAD_SIZE; i += LANES) { scaled[i] = qkvAt(q + i) * SCALE; }
  workgroupBarrier();

  var mixed: array<vec4f, PER_LANE>;
  var top = vec4f(-1e30);
  var total = vec4f();
  for (var done = 0; done < counts.w; done += LANES) {
    let isSeen = vec4i(done + lane) < counts;
    var score = vec4f();
    if (isSeen.w) {
      let k = keyRow(queries.x, done + lane) * args.keyStride + keyColumn;
      itemStarts[lane] = k + kvWidth;
      for (var i = 0; i < HEAD_SIZE; i++) { score += scaled[i] * keys[k + i]; }
    }
    let newTop = max(top, maxLanes(lane, select(vec4f(-1e30), score, isSeen)));
    byLane[lane] = select(vec4f(), exp(min(score - newTop, vec4f())), isSeen);
    workgroupBarrier();

    let kept = exp(max(top - newTop, vec4f(-50.0)));
    top = newTop;
    total *= kept;
    for (var part = 0; part < PER_LANE; part++) { mixed[part] *= kept; }
    for (var j = firstItem(lane); j < min(LANES, counts.w - done); j += GROUPS) {
      total += byLane[j];
      for (var part = 0; part < PER_LANE; part++) { mixed[part] += byLane[j] * keys[itemStarts[j] + dimensionOf(lane, part)]; }
    }
    workgroupBarrier();
  }

  let places = queries * args.heads + head;
  let count = queries.w - queries.x + 1;
  total = sumGroups(lane, total);
  for (var part = 0; part < PER_LANE; part++) {
    let values = sumGroups(lane, mixed[part]);
    if (ownsDimension(lane, part)) {
      for (var i = 0; i < count; i++) { out[places[i] * HEAD_SIZE + dimensionOf(lane, part)] = values[i] / total[i]; }
    }
  }
  if (lane == 0) {
    for (var i = 0; i < count; i++) { logSumExp[places[i]] = top[i] + log(total[i]); }
  }
}
