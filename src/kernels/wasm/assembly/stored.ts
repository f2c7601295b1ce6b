// Reads matrices in the FORMATS of ../../signatures.ts.
export const F32 = 0;
export const BF16 = 1;
export const F16 = 2;
export const Q8 = 3;
export const Q4 = 4;

/** Takes 16-bit numbers in the upper half of each lane. */
function widen(upper: v128, format: i32): v128 {
  if (format == BF16) return upper;
  // With f16's bits in f32's places, only the exponent's bias is left to mend.
  const moved = v128.and(i32x4.shr_s(upper, 3), i32x4.splat(0x8fffe000));
  return f32x4.mul(moved, i32x4.splat((127 + 112) << 23));
}

function blockAt(base: usize, index: i32, format: i32): usize {
  return base + (index >> 5) * (format == Q8 ? 36 : 20);
}

function dequantise(block: usize, codes: v128): v128 {
  const header = v128.load32_splat(block);
  const lowest = i32x4.shl(i32x4.shr_u(header, 16), 16);
  return f32x4.add(f32x4.mul(f32x4.convert_i32x4_s(codes), i32x4.shl(header, 16)), lowest);
}

/** The numbers from `index` on. In a quantised matrix, that must be a multiple of 4. */
export function loadFour(base: usize, index: i32, format: i32): v128 {
  if (format == F32) return v128.load(base + (index << 2));
  if (format <= F16) return inline.always(widen(i32x4.shl(v128.load16x4_u(base + (index << 1)), 16), format));
  const block = inline.always(blockAt(base, index, format));
  const bytes = v128.load32_zero(block + (index & (format == Q8 ? 31 : 15)), 4);
  let codes = i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(bytes));
  if (format == Q4) codes = index & 16 ? i32x4.shr_u(codes, 4) : i32x4.shr_u(i32x4.shl(codes, 28), 28);
  return inline.always(dequantise(block, codes));
}

export function loadOne(base: usize, index: i32, format: i32): f32 {
  if (format == F32) return load<f32>(base + (index << 2));
  if (format <= F16) {
    return f32x4.extract_lane(widen(i32x4.splat((load<u16>(base + (index << 1)) as i32) << 16), format), 0);
  }
  const block = blockAt(base, index, format);
  const byte = load<u8>(block + (index & (format == Q8 ? 31 : 15)), 4) as i32;
  const code = format == Q8 ? byte : index & 16 ? byte >> 4 : byte & 15;
  return f32x4.extract_lane(dequantise(block, i32x4.splat(code)), 0);
}
