/** The head of a GGUF file, version 3: its metadata, and where each tensor lies. */
import { joinBytes } from '../../core/streams.ts';
import { BYTES_OF } from '../halves.ts';
import { elementsOf } from '../safetensors.ts';

const VERSION = 3;
const ALIGNMENT = 32;
const VALUE_TYPES = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_TYPES = { F32: 0, F16: 1 };

/** A plain number is a whole one. */
export type Value = string | boolean | number | { float: number } | string[] | Int32Array;

export interface TensorInfo {
  name: string;
  /** Rows first, as in safetensors. */
  shape: number[];
  format: keyof typeof TENSOR_TYPES;
}

const bytesIn = ({ buffer }: ArrayBufferView): Uint8Array => new Uint8Array(buffer);
const u32 = (value: number): Uint8Array => bytesIn(Uint32Array.of(value));
const u64 = (value: number): Uint8Array => bytesIn(BigUint64Array.of(BigInt(value)));

function text(value: string): Uint8Array[] {
  const bytes = new TextEncoder().encode(value);
  return [u64(bytes.length), bytes];
}

function typed(value: Value): Uint8Array[] {
  if (typeof value === 'string') return [u32(VALUE_TYPES.string), ...text(value)];
  if (typeof value === 'boolean') return [u32(VALUE_TYPES.bool), Uint8Array.of(Number(value))];
  if (typeof value === 'number') return [u32(VALUE_TYPES.u32), u32(value)];
  if ('float' in value) return [u32(VALUE_TYPES.f32), bytesIn(Float32Array.of(value.float))];
  const [type, items] = Array.isArray(value)
    ? [VALUE_TYPES.string, value.flatMap(text)]
    : [VALUE_TYPES.i32, [bytesIn(value)]];
  return [u32(VALUE_TYPES.array), u32(type), u64(value.length), joinBytes(items)];
}

const paddingAfter = (length: number): Uint8Array => new Uint8Array((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);

const sizeOf = ({ shape, format }: TensorInfo): number => elementsOf(shape) * BYTES_OF[format];

/** What follows a tensor's numbers. */
export const tensorPadding = (tensor: TensorInfo): Uint8Array => paddingAfter(sizeOf(tensor));

export function ggufHead(metadata: Record<string, Value>, tensors: readonly TensorInfo[]): Uint8Array {
  const entries = Object.entries(metadata);
  let offset = 0;
  const infos = tensors.flatMap((tensor) => {
    const { name, shape, format } = tensor;
    const info = [
      ...text(name),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(TENSOR_TYPES[format]),
      u64(offset),
    ];
    offset += sizeOf(tensor) + tensorPadding(tensor).length;
    return info;
  });
  const head = joinBytes([
    new TextEncoder().encode('GGUF'),
    u32(VERSION),
    u64(tensors.length),
    u64(entries.length),
    ...entries.flatMap(([key, value]) => [...text(key), ...typed(value)]),
    ...infos,
  ]);
  return joinBytes([head, paddingAfter(head.length)]);
}
