/** A Parquet file, as the records that JSON would hold. */
import { parquetMetadata, parquetReadObjects, type Compressors, type FileMetaData } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { sum } from '../../core/arrays.ts';
import { isRecord } from '../../core/parse.ts';
import { dateText } from './sheet.ts';
import { writtenNumber } from './json.ts';
import { checkCount } from './limits.ts';

/** The library's LZ4 fails on an empty page, which Arrow writes for a column that has no values. */
const CODECS: Compressors = {
  ...compressors,
  LZ4_RAW: (input, length) => (length > 0 ? compressors.LZ4_RAW!(input, length) : new Uint8Array()),
};

/** Older writers do not mark their texts as texts. An image or a sound has no text. */
function bytesText(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  return /[\0\ufffd]/.test(text) ? '(binary)' : text;
}

function jsonValue(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : writtenNumber(`${value}`);
  if (value instanceof Date) return dateText(value);
  if (value instanceof Uint8Array) return bytesText(value);
  if (Array.isArray(value)) return value.map(jsonValue);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, jsonValue(inner)]));
  return value === undefined || Number.isNaN(value) ? null : value;
}

/** A 32-bit 0.1 would otherwise read as 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

/** Hugging Face stores a label as a number, and the labels' names in the file's metadata. */
function labelNames({ key_value_metadata: entries = [] }: FileMetaData): Map<string, unknown[]> {
  const features: unknown = JSON.parse(entries.find(({ key }) => key === 'huggingface')?.value ?? '{}').info?.features;
  return new Map(
    Object.entries(isRecord(features) ? features : {}).flatMap(([column, feature]) =>
      isRecord(feature) && Array.isArray(feature.names) ? [[column, feature.names]] : [],
    ),
  );
}

/** `count` is given the unpacked size, which the file states, before anything is unpacked. */
export async function readParquet(bytes: Uint8Array, name: string, count: (size: number) => void): Promise<unknown[]> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const chunks = metadata.row_groups.flatMap(({ columns }) => columns.flatMap(({ meta_data }) => meta_data ?? []));
  checkCount(name, 'rows', Number(metadata.num_rows));
  checkCount(name, 'cells', sum(chunks.map(({ num_values }) => Number(num_values))));
  count(sum(chunks.map(({ total_uncompressed_size }) => Number(total_uncompressed_size))));

  const labels = labelNames(metadata);
  const floats = new Set(chunks.filter(({ type }) => type === 'FLOAT').map(({ path_in_schema }) => path_in_schema[0]));
  function cellOf(column: string, stored: unknown): unknown {
    const value = jsonValue(stored);
    if (typeof value !== 'number') return value;
    return labels.get(column)?.[value] ?? (floats.has(column) ? shortestFloat(value) : value);
  }
  const records = await parquetReadObjects({ file, metadata, compressors: CODECS, utf8: false });
  return records.map((record) =>
    Object.fromEntries(Object.entries(record).map(([column, stored]) => [column, cellOf(column, stored)])),
  );
}
