// The sampler and the loss both use this file, so they cannot disagree about the mask or the temperature.
// Tokens that are not allowed are never visited, which needs no infinite mask.

// One running total would lose the small terms of a large vocabulary.
const SUM_BLOCK = 4096;

struct Softmax {
  row: i32,
  first: i32,
  listed: bool,
  count: i32,
  normaliser: f32,
}

fn tokenAt(s: Softmax, i: i32) -> i32 {
  if (s.listed) { return allowed[s.first + i]; }
  return i;
}

fn logprobOf(s: Softmax, token: i32) -> f32 {
  return logits[s.row * args.vocabulary + token] / args.temperature - s.normaliser;
}

fn softmax(row: i32, list: i32, lane: i32) -> Softmax {
  let listed = starts[list + 1] - starts[list];
  var s = Softmax(row, starts[list], listed > 0, select(args.vocabulary, listed, listed > 0), 0.0);
  var top = logprobOf(s, tokenAt(s, 0));
  for (var i = lane; i < s.count; i += LANES_PER_ITEM) { top = max(top, logprobOf(s, tokenAt(s, i))); }
  top = maxLanes(lane, top);
  var total = 0.0;
  for (var start = 0; start < s.count; start += SUM_BLOCK) {
    var part = 0.0;
    for (var i = start + lane; i < min(s.count, start + SUM_BLOCK); i += LANES_PER_ITEM) {
      part += exp(logprobOf(s, tokenAt(s, i)) - top);
    }
    total += part;
  }
  s.normaliser = top + log(sumLanes(lane, total));
  return s;
}
