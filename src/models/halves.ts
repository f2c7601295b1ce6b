/** Conversions between f32 and the two 16-bit formats. Node 20 has no Float16Array. */
import type { FloatFormat } from '../kernels/signatures.ts';

export const BYTES_OF: Record<FloatFormat, number> = { F32: 4, BF16: 2, F16: 2 };

function fromF16(half: number): number {
  const exponent = (half >> 10) & 31;
  const fraction = half & 1023;
  const finite = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return (half & 0x8000 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NaN : Infinity);
}

let f16Values: Float32Array | undefined;

/** `bytes` may start anywhere in its buffer. */
export function widen(bytes: Uint8Array, format: FloatFormat): Float32Array {
  const { buffer } = new Uint8Array(bytes);
  if (format === 'F32') return new Float32Array(buffer);
  const halves = new Uint16Array(buffer);
  const values = new Float32Array(halves.length);
  if (format === 'BF16') {
    const words = new Uint32Array(values.buffer);
    for (let i = 0; i < halves.length; i++) words[i] = halves[i] << 16;
  } else {
    f16Values ??= Float32Array.from({ length: 2 ** 16 }, (_, half) => fromF16(half));
    for (let i = 0; i < halves.length; i++) values[i] = f16Values[halves[i]];
  }
  return values;
}

/** Drops the last `bits` bits, rounding to the nearest and ties to even. */
const roundOff = (word: number, bits: number): number =>
  (word + (1 << (bits - 1)) - 1 + ((word >>> bits) & 1)) >>> bits;

function toF16(word: number, value: number): number {
  const magnitude = Math.abs(value);
  const small = magnitude < 2 ** -14;
  const half = small ? Math.round(magnitude * 2 ** 24) : roundOff((word & 0x7fffffff) - (112 << 23), 13);
  return ((word >>> 16) & 0x8000) | Math.min(half, 0x7bff);
}

/** f16 stops at its largest finite number. */
export function narrow(values: Float32Array, format: FloatFormat): Uint8Array {
  if (format === 'F32') return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < values.length; i++) {
    halves[i] = format === 'BF16' ? roundOff(words[i], 16) : toF16(words[i], values[i]);
  }
  return new Uint8Array(halves.buffer);
}
