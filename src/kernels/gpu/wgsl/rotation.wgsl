const HALF = HEAD_SIZE / 2;

// Pair i of a head is its numbers i and i + HALF.
fn rotated(pair: vec2f, row: i32, i: i32, direction: f32) -> vec2f {
  let angle = tables[2 * row] * HEAD_SIZE + i;
  let cosine = angles[angle];
  let sine = direction * angles[angle + HALF];
  return vec2f(pair.x * cosine - pair.y * sine, pair.y * cosine + pair.x * sine);
}
