/** The f32 part of https://github.com/huggingface/safetensors. Hugging Face's JavaScript packages cannot write it. */
import { z } from 'zod';
import { InputError } from '../core/errors.ts';

export interface Safetensors {
  tensors: Map<string, { shape: number[]; values: Float32Array }>;
  metadata: Record<string, string>;
}

const count = z.int().nonnegative();
const entrySchema = z.object({ dtype: z.literal('F32'), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const headerSchema = z.looseObject({ __metadata__: z.record(z.string(), z.string()).default({}) });

export function writeSafetensors({ tensors, metadata }: Safetensors): Uint8Array {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let end = 0;
  for (const [name, { shape, values }] of tensors) {
    header[name] = { dtype: 'F32', shape, data_offsets: [end, (end += values.byteLength)] };
  }
  const json = new TextEncoder().encode(JSON.stringify(header));
  // Padded with spaces, so that the numbers are aligned.
  let offset = 8 + Math.ceil(json.length / 8) * 8;
  const bytes = new Uint8Array(offset + end).fill(0x20, 8, offset);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(offset - 8), true);
  bytes.set(json, 8);
  for (const { values } of tensors.values()) {
    new Float32Array(bytes.buffer, offset).set(values);
    offset += values.byteLength;
  }
  return bytes;
}

export function readSafetensors(bytes: Uint8Array, source: string): Safetensors {
  try {
    const start = 8 + Number(new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getBigUint64(0, true));
    const json: unknown = JSON.parse(new TextDecoder().decode(bytes.subarray(8, start)));
    const { __metadata__: metadata, ...entries } = headerSchema.parse(json);
    const tensors: Safetensors['tensors'] = new Map();
    for (const [name, entry] of Object.entries(entries)) {
      const { shape, data_offsets: offsets } = entrySchema.parse(entry);
      const values = new Float32Array(new Uint8Array(bytes.subarray(start + offsets[0], start + offsets[1])).buffer);
      if (values.length !== shape.reduce((product, side) => product * side, 1)) throw new RangeError(name);
      tensors.set(name, { shape, values });
    }
    return { tensors, metadata };
  } catch (cause) {
    throw new InputError(`${source} is cut short or is not an f32 safetensors file. Copy it again.`, { cause });
  }
}
