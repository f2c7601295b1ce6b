/** Rounds weights to 8 or 4 bits, in the blocks that kernels/signatures.ts describes. */

export type QuantisedFormat = 'Q8' | 'Q4';

export const BLOCK = 32;
/** The 32-bit elements of a block: its step and lowest value, and then its codes. */
const BLOCK_WORDS = { Q8: 9, Q4: 5 };
const TOP_CODE = { Q8: 255, Q4: 15 };

export const quantisedWords = (count: number, format: QuantisedFormat): number =>
  Math.ceil(count / BLOCK) * BLOCK_WORDS[format];

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** The nearest bf16, as the upper half of a word. */
function upperHalf(value: number): number {
  float[0] = value;
  return (bits[0] + 0x8000) & 0xffff0000;
}

function toBf16(value: number): number {
  bits[0] = upperHalf(value);
  return float[0];
}

const codeOf = (value: number, lowest: number, perStep: number, top: number): number =>
  Math.max(0, Math.min(top, ((value - lowest) * perStep + 0.5) | 0));

export function quantise(values: Float32Array, format: QuantisedFormat): Int32Array {
  const words = new Int32Array(quantisedWords(values.length, format));
  const bytes = new Uint8Array(words.buffer);
  const top = TOP_CODE[format];
  for (let first = 0, block = 0; first < values.length; first += BLOCK, block += BLOCK_WORDS[format]) {
    const count = Math.min(BLOCK, values.length - first);
    let lowest = Infinity;
    let highest = -Infinity;
    for (let i = first; i < first + count; i++) {
      lowest = Math.min(lowest, values[i]);
      highest = Math.max(highest, values[i]);
    }
    let step = (highest - lowest) / top;

    // With few codes, the line that fits all the block's values best is closer than the one through its two extremes.
    if (format === 'Q4' && step > 0) {
      let codeSum = 0;
      let codeSquares = 0;
      let valueSum = 0;
      let products = 0;
      for (let i = first, perStep = 1 / step; i < first + count; i++) {
        const code = codeOf(values[i], lowest, perStep, top);
        codeSum += code;
        codeSquares += code * code;
        valueSum += values[i];
        products += code * values[i];
      }
      step = (count * products - codeSum * valueSum) / (count * codeSquares - codeSum * codeSum);
      lowest = (valueSum - step * codeSum) / count;
    }

    lowest = toBf16(lowest);
    // Rounded up at 8 bits, where a step that fell short would miss the highest value by more than a code.
    step = toBf16(format === 'Q8' ? ((highest - lowest) / top) * (1 + 2 ** -8) : step);
    words[block] = upperHalf(lowest) | (upperHalf(step) >>> 16);
    const perStep = step > 0 ? 1 / step : 0;
    const codesAt = 4 * block + 4;
    for (let i = 0; i < count; i++) {
      const code = codeOf(values[first + i], lowest, perStep, top);
      if (format === 'Q8') bytes[codesAt + i] = code;
      else bytes[codesAt + (i & 15)] |= code << ((i & 16) >> 2);
    }
  }
  return words;
}
