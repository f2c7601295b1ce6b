import { partEnd, partStart } from './parts';
import { at, floatAt, intAt } from './vectors';

// One running total would lose the small terms of a large vocabulary.
const SUM_BLOCK = 4096;

const CROSS_ENTROPY = 0;
const CLIPPED = 1;
const GIVEN_GRADIENT = 2;

/** The i-th token of a list of allowed tokens; 0 for a list stands for the whole vocabulary. */
function tokenAt(list: usize, i: i32): i32 {
  return list ? intAt(list, i) : i;
}

function logSumExp(logits: usize, list: usize, count: i32, temperature: f32): f32 {
  let top = floatAt(logits, tokenAt(list, 0));
  for (let i = 1; i < count; i++) top = max(top, floatAt(logits, tokenAt(list, i)));
  let total: f32 = 0;
  for (let start = 0; start < count; start += SUM_BLOCK) {
    let part: f32 = 0;
    const end = min(count, start + SUM_BLOCK);
    for (let i = start; i < end; i++) part += Mathf.exp((floatAt(logits, tokenAt(list, i)) - top) / temperature);
    total += part;
  }
  return top / temperature + Mathf.log(total);
}

function clamp(value: f32, low: f32, high: f32): f32 {
  return min(max(value, low), high);
}

export function tokenLoss(
  logits: usize,
  tokens: usize,
  starts: usize,
  allowed: usize,
  inputs: usize,
  outputs: usize,
  dLogits: usize,
  rows: i32,
  vocabulary: i32,
  kind: i32,
  temperature: f32,
  clipLow: f32,
  clipHigh: f32,
  dualClip: f32,
  entropyWeight: f32,
  klWeight: f32,
): void {
  const first = partStart(rows, 1);
  logits = at(logits, first * vocabulary);
  dLogits = at(dLogits, first * vocabulary);
  for (
    let row = first, end = partEnd(rows, 1);
    row < end;
    row++, logits = at(logits, vocabulary), dLogits = at(dLogits, vocabulary)
  ) {
    const listed = intAt(starts, row + 1) - intAt(starts, row);
    const list = listed ? at(allowed, intAt(starts, row)) : 0;
    const count = listed ? listed : vocabulary;
    const normaliser = logSumExp(logits, list, count, temperature);
    const chosen = intAt(tokens, row);
    const logprob = floatAt(logits, chosen) / temperature - normaliser;
    let entropy: f32 = 0;
    for (let i = 0; i < count; i++) {
      const other = floatAt(logits, tokenAt(list, i)) / temperature - normaliser;
      entropy -= Mathf.exp(other) * other;
    }

    // `slope` is d loss / d logprob.
    let loss = -logprob;
    let slope: f32 = -1;
    let kl: f32 = 0;
    let wasClipped = false;
    if (kind == CLIPPED) {
      const advantage = floatAt(inputs, 5 * row + 1);
      const ratio = Mathf.exp(clamp(logprob - floatAt(inputs, 5 * row + 2), -20, 20));
      const bounded = advantage >= 0 ? min(ratio, 1 + clipHigh) : clamp(ratio, 1 - clipLow, dualClip);
      wasClipped = bounded != ratio && advantage != 0;
      loss = -advantage * bounded;
      slope = wasClipped ? 0 : loss;
    } else if (kind == GIVEN_GRADIENT) {
      loss = 0;
      slope = floatAt(inputs, 5 * row + 4);
    }
    if (kind != CROSS_ENTROPY) {
      const drift = clamp(floatAt(inputs, 5 * row + 3) - logprob, -20, 20);
      kl = min<f32>(Mathf.exp(drift) - drift - 1, 10);
      loss += klWeight * kl - entropyWeight * entropy;
      if (kl < 10) slope += klWeight * (1 - Mathf.exp(drift));
    }

    const scale = floatAt(inputs, 5 * row) / temperature;
    for (let i = 0; i < count; i++) {
      const token = tokenAt(list, i);
      const other = floatAt(logits, token) / temperature - normaliser;
      const probability = Mathf.exp(other);
      const hit: f32 = token == chosen ? 1 : 0;
      const gradient = slope * (hit - probability) + entropyWeight * probability * (other + entropy);
      store<f32>(at(dLogits, token), scale * gradient);
    }
    store<f32>(at(outputs, 5 * row), logprob);
    store<f32>(at(outputs, 5 * row + 1), entropy);
    store<f32>(at(outputs, 5 * row + 2), loss);
    store<f32>(at(outputs, 5 * row + 3), kl);
    store<f32>(at(outputs, 5 * row + 4), wasClipped ? 1 : 0);
  }
}

export function valueLoss(values: usize, inputs: usize, losses: usize, dValues: usize, rows: i32): void {
  for (let row = 0; row < rows; row++, inputs = at(inputs, 4)) {
    const value = floatAt(values, row);
    const old = floatAt(inputs, 2);
    const clip = floatAt(inputs, 3);
    const miss = value - floatAt(inputs, 1);
    const clippedMiss = clamp(value, old - clip, old + clip) - floatAt(inputs, 1);
    store<f32>(at(losses, row), 0.5 * max(miss * miss, clippedMiss * clippedMiss));
    store<f32>(at(dValues, row), abs(clippedMiss) > abs(miss) ? 0 : floatAt(inputs, 0) * miss);
  }
}

export function sampleToken(
  allLogits: usize,
  sources: usize,
  starts: usize,
  allowed: usize,
  edges: usize,
  nodes: usize,
  tokens: usize,
  draws: usize,
  rows: i32,
  vocabulary: i32,
  temperature: f32,
): void {
  for (let row = partStart(rows, 1), end = partEnd(rows, 1); row < end; row++) {
    const logits = at(allLogits, intAt(sources, row) * vocabulary);
    const first = intAt(starts, intAt(nodes, row));
    const listed = intAt(starts, intAt(nodes, row) + 1) - first;
    const list = listed ? at(allowed, first) : 0;
    const count = listed ? listed : vocabulary;
    const normaliser = logSumExp(logits, list, count, temperature);

    let left = floatAt(draws, row);
    let chosen = 0;
    for (let i = 0; i < count && left >= 0; i++) {
      const probability = Mathf.exp(floatAt(logits, tokenAt(list, i)) / temperature - normaliser);
      // If rounding leaves the total short of the draw, the last likely token takes the rest.
      if (probability > 1e-9) chosen = i;
      left -= probability;
    }
    store<i32>(at(tokens, row), listed ? intAt(edges, 2 * (first + chosen)) : chosen);
    store<f32>(at(draws, row), floatAt(logits, tokenAt(list, chosen)) / temperature - normaliser);
    if (listed) store<i32>(at(nodes, row), intAt(edges, 2 * (first + chosen) + 1));
  }
}
