// Stored matrices are bound as integers, because a GPU may alter a float whose bits are really two numbers.

fn wordOf(index: i32) -> i32 {
  return select(index >> 1, index, FORMAT == 0);
}

// The number at `index`, given the word that holds it.
fn widen(word: i32, index: i32) -> f32 {
  if (FORMAT == 0) { return bitcast<f32>(word); }
  let half = bitcast<u32>(word) >> (16 * u32(index & 1));
  if (FORMAT == 1) { return bitcast<f32>(half << 16); }
  // Not unpack2x16float, which may flush the smallest weights to zero.
  let magnitude = half & 0x7fff;
  let value = select(bitcast<f32>((magnitude << 13) + (112 << 23)), f32(magnitude) * 0x1p-24, magnitude < 0x400);
  return select(value, -value, (half & 0x8000) != 0);
}
