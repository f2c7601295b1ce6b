// Reads matrices in the FORMATS of ../../signatures.ts.
const F32 = 0;
const BF16 = 1;

export function storedAt(base: usize, index: i32, format: i32): usize {
  return base + ((index as usize) << (format == F32 ? 2 : 1));
}

/** Takes 16-bit numbers in the upper half of each lane. */
function widen(upper: v128, format: i32): v128 {
  if (format == BF16) return upper;
  // With f16's bits in f32's places, only the exponent's bias is left to mend.
  const moved = v128.and(i32x4.shr_s(upper, 3), i32x4.splat(0x8fffe000));
  return f32x4.mul(moved, i32x4.splat((127 + 112) << 23));
}

export function loadFour(address: usize, format: i32): v128 {
  return format == F32 ? v128.load(address) : widen(i32x4.shl(v128.load16x4_u(address), 16), format);
}

export function loadOne(address: usize, format: i32): f32 {
  if (format == F32) return load<f32>(address);
  return f32x4.extract_lane(widen(i32x4.splat((load<u16>(address) as i32) << 16), format), 0);
}
