/** From a file's bytes to its text or its tables. The first bytes tell the format, whatever the file is called. */
import { InputError, messageOf } from '../../core/errors.ts';
import { baseName, checkSize, decodeLoosely, decodeText, type TextFile } from '../../core/parse.ts';
import { readDelimited } from './delimited.ts';
import { gridSheet, type Grid } from './grid.ts';
import { numbered, readJsonTable, type JsonContent } from './json.ts';
import { recordSheets } from './records.ts';
import { NoTable, type Layout, type Sheet } from './sheet.ts';

/** A file on disk or in the page, not yet read. */
export interface StoredFile {
  name: string;
  size: number;
  read(): Uint8Array | Promise<Uint8Array>;
}

export type OpenedFile = TextFile | { name: string; records: unknown[] } | { name: string; grids: Grid[] };

const startsWith = (bytes: Uint8Array, mark: string): boolean =>
  [...mark].every((character, i) => bytes[i] === character.charCodeAt(0));

/** Formats that people bring and that are not read, by their first bytes. */
const OTHER_FORMATS = [
  ['\xd0\xcf\x11\xe0', 'an old Excel file, or one with a password. Save it as xlsx, without a password'],
  ['ARROW1', 'an Arrow file. Save it as Parquet'],
  ['\xff\xff\xff\xff', 'an Arrow file. Save it as Parquet'],
  ['\x28\xb5\x2f\xfd', 'packed with Zstandard. Unpack it, or pack it with gzip'],
  ['\xfd7zXZ', 'packed with xz. Unpack it, or pack it with gzip'],
  ['version https://git-lfs', 'only a Git LFS pointer. Fetch the file itself, with git lfs pull'],
];

/** A browser unpacks each piece whole, so the pieces are small. */
const PIECE_BYTES = 2 ** 14;

async function gunzip(bytes: Uint8Array, count: (size: number) => void): Promise<Uint8Array> {
  let at = 0;
  const packed = new ReadableStream<BufferSource>({
    pull(controller) {
      if (at >= bytes.length) return controller.close();
      controller.enqueue(bytes.subarray(at, at + PIECE_BYTES) as Uint8Array<ArrayBuffer>);
      at += PIECE_BYTES;
    },
  });
  const reader = packed.pipeThrough(new DecompressionStream('gzip')).getReader();
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      count(piece.value.length);
      pieces.push(piece.value);
    }
  } finally {
    await reader.cancel();
  }
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}

/** A library's own error says little to a person. */
async function unpacking<T>(name: string, format: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    const reason = messageOf(cause).replace(/[\s\p{Cc}]+/gu, ' ');
    throw new InputError(`${name} is cut short or damaged (${format}: ${reason.slice(0, 100)}). Get a fresh copy.`, {
      cause,
    });
  }
}

/** The libraries for Parquet and xlsx are fetched only for such a file. */
async function open(bytes: Uint8Array, name: string, count: (size: number) => void): Promise<OpenedFile> {
  if (startsWith(bytes, 'PAR1')) {
    const { readParquet } = await import('./parquet.ts');
    return { name, records: await unpacking(name, 'Parquet', readParquet(bytes, name, count)) };
  }
  if (startsWith(bytes, 'PK\x03\x04')) {
    const { readWorkbook } = await import('./workbook.ts');
    return { name, grids: await unpacking(name, 'xlsx', readWorkbook(bytes, name, count)) };
  }
  const isPacked = startsWith(bytes, '\x1f\x8b');
  if (!isPacked) count(bytes.length);
  const plain = isPacked ? await unpacking(name, 'gzip', gunzip(bytes, count)) : bytes;
  const other = OTHER_FORMATS.find(([mark]) => startsWith(plain, mark));
  if (other) throw new InputError(`${name} is ${other[1]}.`);
  if (decodeLoosely(plain.subarray(0, 2000)).includes('\0')) {
    throw new InputError(`${name} is no text file, or UTF-16 without its mark. Save it as UTF-8.`);
  }
  return { name, text: decodeText(plain, name) };
}

/** One after another, and no further than `maxBytes` in all, packed or unpacked. */
export async function openFiles(files: readonly StoredFile[], maxBytes: number): Promise<OpenedFile[]> {
  const withEarlier = (i: number): string => files[i].name + (i > 0 ? ', with the files before it' : '');
  let stored = 0;
  for (const [i, { size }] of files.entries()) {
    stored += size;
    checkSize(withEarlier(i) + (i > 0 ? ',' : ''), stored, maxBytes);
  }
  const opened: OpenedFile[] = [];
  let unpacked = 0;
  for (const [i, file] of files.entries()) {
    const count = (size: number): void => {
      unpacked += size;
      checkSize(`${withEarlier(i)}, unpacked,`, unpacked, maxBytes);
    };
    opened.push(await open(await file.read(), file.name, count));
  }
  return opened;
}

/** For readers whose files have a format of their own. */
export function textOnly(file: OpenedFile): TextFile {
  if ('text' in file) return file;
  throw new InputError(`${file.name} is ${'grids' in file ? 'a workbook' : 'a Parquet file'}. Give JSON here.`);
}

/** A file that a chat model wrote often keeps the fence of its code block. The rows keep their numbers. */
function unfenced({ name, text }: TextFile): TextFile {
  const fence = /^```\w*(?=[\r\n])/.exec(text)?.[0];
  const body = fence ? text.trimEnd() : '';
  return { name, text: fence && body.endsWith('```') ? body.slice(fence.length, -3) : text };
}

/** Undefined for delimited text and workbooks. */
export function jsonIn(file: OpenedFile): JsonContent | undefined {
  if ('records' in file) return { lines: numbered(file.records) };
  if ('grids' in file) return;
  const { name, text } = unfenced(file);
  // The name only settles a doubt, so that broken JSON is refused as JSON.
  const isNamedJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(name) && /^\s*\[|\{/.test(text);
  const isJson = isNamedJson || /^\s*(\{\s*"|\[\s*(\[\s*)?[{\]])/.test(text);
  return isJson ? readJsonTable(text, name) : undefined;
}

function attempt(make: () => Sheet[]): (Sheet | NoTable)[] {
  try {
    return make();
  } catch (error) {
    if (error instanceof NoTable) return [error];
    throw error;
  }
}

/** A file's tables: one, or one for each worksheet or named list. */
export function sheetsIn(file: OpenedFile, layout: Layout, json = jsonIn(file)): (Sheet | NoTable)[] {
  if (json) return attempt(() => recordSheets(file.name, json, layout));
  if ('grids' in file) return file.grids.flatMap((grid) => attempt(() => [gridSheet(file.name, grid, layout)]));
  return attempt(() => [gridSheet(file.name, readDelimited(unfenced(textOnly(file)), layout), layout)]);
}

/** For a reader of one table: the first with a known name, or else the first. Its notes name the others. */
export function firstSheet(file: OpenedFile, layout: Layout, json = jsonIn(file)): Sheet {
  const all = sheetsIn(file, layout, json);
  const first = all.find((some) => !(some instanceof NoTable) && some.columns.some(layout.isKnownName)) ?? all[0];
  if (first instanceof NoTable) throw first;
  const others = all
    .filter((some) => some !== first)
    .map(({ source }) => `Not read: ${baseName(file.name)}${source.slice(file.name.length)}.`);
  return { ...first, notes: [...first.notes, ...others] };
}
