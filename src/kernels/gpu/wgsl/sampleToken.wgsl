// Each lane has a stretch of the tokens. The draw falls to the last likely token that starts at or before it.
fn kernel(row: i32, lane: i32) {
  if (row >= args.rows) { return; }
  let draw = draws[row];
  let s = softmax(sources[row], nodes[row], lane);
  let stretch = (s.count + LANES_PER_ITEM - 1) / LANES_PER_ITEM;
  let end = min(s.count, (lane + 1) * stretch);
  var own = 0.0;
  for (var i = lane * stretch; LANES_PER_ITEM > 1 && i < end; i++) { own += exp(logprobOf(s, tokenAt(s, i))); }

  var left = draw - sumBefore(lane, own);
  var found = 0;
  for (var i = lane * stretch; i < end && left >= 0.0; i++) {
    let probability = exp(logprobOf(s, tokenAt(s, i)));
    // If rounding leaves the total short of the draw, the last likely token takes the rest.
    if (probability > 1e-9) { found = i; }
    left -= probability;
  }
  let chosen = i32(maxLanes(lane, f32(found)));
  finishReading();
  if (lane != 0) { return; }
  draws[row] = logprobOf(s, tokenAt(s, chosen));
  tokens[row] = chosen;
  if (s.listed) {
    tokens[row] = edges[2 * (s.first + chosen)];
    nodes[row] = edges[2 * (s.first + chosen) + 1];
  }
}
