// Reads the matrix whose words `wordAt` gives. It is bound as integers, because a GPU may alter a float whose bits are
// really two numbers.

fn widen(half: u32) -> f32 {
  if (FORMAT == 1) { return bitcast<f32>(half << 16); }
  // Not unpack2x16float, which may flush the smallest weights to zero.
  let magnitude = half & 0x7fff;
  let value = select(bitcast<f32>((magnitude << 13) + (112 << 23)), f32(magnitude) * 0x1p-24, magnitude < 0x400);
  return select(value, -value, (half & 0x8000) != 0);
}

// The four numbers of a quantised matrix that share a word with the one at `index`.
fn dequantised(index: i32) -> vec4f {
  let block = (index >> 5) * select(5, 9, FORMAT == 3);
  let header = wordAt(block);
  let word = wordAt(block + 1 + ((index & select(15, 31, FORMAT == 3)) >> 2));
  let shifts = vec4u(0, 8, 16, 24) + select(u32(index & 16) >> 2, 0u, FORMAT == 3);
  let codes = (vec4u(word) >> shifts) & vec4u(select(15u, 255u, FORMAT == 3));
  return vec4f(codes) * bitcast<f32>(header << 16) + bitcast<f32>(header & 0xffff0000u);
}

fn storedAt(index: i32) -> f32 {
  if (FORMAT == 0) { return bitcast<f32>(wordAt(index)); }
  if (FORMAT < 3) { return widen(wordAt(index >> 1) >> (16 * u32(index & 1))); }
  return dequantised(index)[index & 3];
}

// `index` is a multiple of 4.
fn fourStoredAt(index: i32) -> vec4f {
  if (FORMAT == 0) { return vec4f(storedAt(index), storedAt(index + 1), storedAt(index + 2), storedAt(index + 3)); }
  if (FORMAT >= 3) { return dequantised(index); }
  let low = wordAt(index >> 1);
  let high = wordAt((index >> 1) + 1);
  return vec4f(widen(low), widen(low >> 16), widen(high), widen(high >> 16));
}
