/** https://github.com/huggingface/safetensors. Hugging Face's JavaScript packages cannot write it. */
import { z } from 'zod';
import { InputError, quote } from '../core/errors.ts';
import type { FloatFormat } from '../kernels/signatures.ts';
import { BYTES_OF, narrow, widen } from './halves.ts';

export interface Safetensors {
  tensors: Map<string, { shape: number[]; values: Float32Array }>;
  metadata: Record<string, string>;
}

/** Where a tensor lies, counted from the start of its file. */
export interface Entry {
  dtype: string;
  shape: number[];
  start: number;
  end: number;
}

const MAX_HEADER_BYTES = 512 * 2 ** 20;

const count = z.int().nonnegative();
const entrySchema = z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const headerSchema = z.looseObject({ __metadata__: z.record(z.string(), z.string()).nullish() });

export const elementsOf = (shape: readonly number[]): number => shape.reduce((product, side) => product * side, 1);

function damaged(source: string, cause?: unknown): InputError {
  return new InputError(`${source} is cut short or is not a safetensors file. Copy or download it again.`, { cause });
}

/** From the file's first 8 bytes, where its numbers start. */
export function headerEnd(first: Uint8Array, size: number, source: string): number {
  if (first.length < 8) throw damaged(source);
  const end = 8 + Number(new DataView(first.buffer, first.byteOffset, 8).getBigUint64(0, true));
  if (end > Math.min(size, MAX_HEADER_BYTES)) throw damaged(source);
  return end;
}

/** `header` is the file up to `headerEnd`, and `size` the whole file's. */
export function readHeader(
  header: Uint8Array,
  size: number,
  source: string,
): { entries: Map<string, Entry>; metadata: Safetensors['metadata'] } {
  try {
    const { __metadata__: metadata, ...listed } = headerSchema.parse(
      JSON.parse(new TextDecoder().decode(header.subarray(8))),
    );
    const entries = new Map<string, Entry>();
    for (const [name, entry] of Object.entries(listed)) {
      const { dtype, shape, data_offsets: offsets } = entrySchema.parse(entry);
      const [start, end] = offsets.map((offset) => header.length + offset);
      const expected = Object.hasOwn(BYTES_OF, dtype)
        ? BYTES_OF[dtype as FloatFormat] * elementsOf(shape)
        : end - start;
      if (end > size || end - start !== expected) throw new RangeError(name);
      entries.set(name, { dtype, shape, start, end });
    }
    return { entries, metadata: metadata ?? {} };
  } catch (cause) {
    throw damaged(source, cause);
  }
}

export function formatOf({ dtype }: Entry, name: string, source: string): FloatFormat {
  if (Object.hasOwn(BYTES_OF, dtype)) return dtype as FloatFormat;
  throw new InputError(`${source} stores ${quote(name, 100)} as ${quote(dtype)}. Use a file in bf16, f16 or f32.`);
}

/** A whole small file, widened to f32. */
export function readSafetensors(bytes: Uint8Array, source: string): Safetensors {
  const header = bytes.subarray(0, headerEnd(bytes, bytes.length, source));
  const { entries, metadata } = readHeader(header, bytes.length, source);
  const tensors: Safetensors['tensors'] = new Map();
  for (const [name, entry] of entries) {
    const values = widen(bytes.subarray(entry.start, entry.end), formatOf(entry, name, source));
    tensors.set(name, { shape: entry.shape, values });
  }
  return { tensors, metadata };
}

/** The tensors' numbers must follow it in this order. */
export function writeHeader(
  tensors: Iterable<[name: string, { shape: number[] }]>,
  format: FloatFormat,
  metadata: Safetensors['metadata'],
): Uint8Array {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let end = 0;
  for (const [name, { shape }] of tensors) {
    header[name] = { dtype: format, shape, data_offsets: [end, (end += BYTES_OF[format] * elementsOf(shape))] };
  }
  const json = new TextEncoder().encode(JSON.stringify(header));
  // Padded with spaces, so that the numbers are aligned.
  const bytes = new Uint8Array(8 + Math.ceil(json.length / 8) * 8).fill(0x20);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(bytes.length - 8), true);
  bytes.set(json, 8);
  return bytes;
}

export function writeSafetensors({ tensors, metadata }: Safetensors): Uint8Array {
  const parts = [
    writeHeader(tensors, 'F32', metadata),
    ...[...tensors.values()].map(({ values }) => narrow(values, 'F32')),
  ];
  const bytes = new Uint8Array(parts.reduce((total, { length }) => total + length, 0));
  parts.reduce((offset, part) => (bytes.set(part, offset), offset + part.length), 0);
  return bytes;
}
