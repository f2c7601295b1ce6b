// WGSL may assume that infinity never occurs, so exp must not overflow.
fn sigmoid(x: f32) -> f32 {
  return 1.0 / (1.0 + exp(min(-x, 50.0)));
}
