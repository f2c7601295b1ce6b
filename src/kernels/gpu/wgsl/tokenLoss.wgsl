const CROSS_ENTROPY = 0;
const CLIPPED = 1;
const GIVEN_GRADIENT = 2;

fn kernel(row: i32, lane: i32) {
  if (row >= args.rows) { return; }
  let s = softmax(row, row, lane);
  let logprob = logprobOf(s, tokens[row]);
  var entropy = 0.0;
  for (var i = lane; i < s.count; i += LANES_PER_ITEM) {
    let other = logprobOf(s, tokenAt(s, i));
    entropy -= exp(other) * other;
  }
  entropy = sumLanes(lane, entropy);

  // `slope` is d loss / d logprob.
  var loss = -logprob;
  var slope = -1.0;
  var kl = 0.0;
  var wasClipped = false;
  if (args.kind == CLIPPED) {
    let advantage = inputs[5 * row + 1];
    let ratio = exp(clamp(logprob - inputs[5 * row + 2], -20.0, 20.0));
    // PPO's pessimistic maximum and the dual clip come down to a bound on the ratio.
    let bounded = select(clamp(ratio, 1.0 - args.clipLow, args.dualClip), min(ratio, 1.0 + args.clipHigh), advantage >= 0.0);
    wasClipped = bounded != ratio && advantage != 0.0;
    loss = -advantage * bounded;
    slope = select(loss, 0.0, wasClipped);
  } else if (args.kind == GIVEN_GRADIENT) {
    loss = 0.0;
    slope = inputs[5 * row + 4];
  }
  if (args.kind != CROSS_ENTROPY) {
    // Bounded before exp, or the gradient would overflow even where the value is clamped.
    let drift = clamp(inputs[5 * row + 3] - logprob, -20.0, 20.0);
    kl = min(exp(drift) - drift - 1.0, 10.0);
    loss += args.klWeight * kl - args.entropyWeight * entropy;
    if (kl < 10.0) { slope += args.klWeight * (1.0 - exp(drift)); }
  }

  let scale = inputs[5 * row] / args.temperature;
  for (var i = lane; i < s.count; i += LANES_PER_ITEM) {
    let token = tokenAt(s, i);
    let other = logprobOf(s, token);
    let probability = exp(other);
    let gradient = slope * (f32(token == tokens[row]) - probability) + args.entropyWeight * probability * (other + entropy);
    dLogits[row * args.vocabulary + token] = scale * gradient;
  }
  if (lane != 0) { return; }
  outputs[5 * row] = logprob;
  outputs[5 * row + 1] = entropy;
  outputs[5 * row + 2] = loss;
  outputs[5 * row + 3] = kl;
  outputs[5 * row + 4] = f32(wasClipped);
}
