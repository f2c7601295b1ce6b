import type { z } from 'zod';
import { InputError, messageOf, quote } from './errors.ts';

export interface TextFile {
  name: string;
  text: string;
}

export const baseName = (path: string): string => path.split(/[/\\]/).at(-1)!;

/** Editors save UTF-8, and Windows PowerShell saves UTF-16 with a byte-order mark. */
function encodingOf(bytes: Uint8Array): string {
  const mark = (bytes[0] << 8) | bytes[1];
  return mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
}

/** For a look at a part of a file, which may end inside a character. */
export const decodeLoosely = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

/** Every text file goes through this, so that one in another encoding is refused and not garbled. */
export function decodeText(bytes: Uint8Array, source = 'The file'): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch (cause) {
    const [readable] = decodeLoosely(bytes).split('\ufffd', 1);
    const lineEnd = /\r\n?|\n/g;
    let line = 1;
    while (lineEnd.test(readable)) line++;
    throw new InputError(
      `${source}, line ${line} has a character that is not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").`,
      { cause },
    );
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function lowerKeys(record: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key.toLowerCase(), value]));
}

export function checkSize(source: string, bytes: number, limit: number): void {
  if (bytes > limit) {
    throw new InputError(
      `${source} is larger than the limit of ${limit / 2 ** 20} MB. Check that it is the right file.`,
    );
  }
}

/** A file that is too large is refused unread. */
export async function readFileText(file: File, limit: number, source = file.name): Promise<string> {
  checkSize(source, file.size, limit);
  return decodeText(new Uint8Array(await file.arrayBuffer()), source);
}

const MAX_DEPTH = 32;
const MAX_ISSUES = 20;

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** For a value that is kept whole, since copying and printing it recurse. */
export function checkDepth(value: unknown, source: string): void {
  if (isTooDeep(value, 0)) throw new InputError(`${source} has over ${MAX_DEPTH} levels of brackets. Flatten it.`);
}

export function parseJson(text: string, source: string): unknown {
  if (!text.trim()) throw new InputError(`${source} is empty. Check that it is the right file.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/[\s\p{Cc}]+/gu, ' ');
    throw new InputError(`${source} is not valid JSON (${cause}). Mend that place, or get a fresh copy of the file.`);
  }
}

export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.ZodObject).shape).join(', ');
    return `${quote(issue.keys[0])} is not a setting. Use one of: ${known}`;
  }
  if (issue.code === 'invalid_value') return `use one of: ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_type' && issue.input === undefined) return `it is missing. Add it (${issue.expected})`;
}

/** Its message names the first issue. A form can show each one beside its field. */
export class SchemaError extends InputError {
  constructor(
    source: string,
    readonly issues: { path: string; reason: string }[],
  ) {
    const [{ path, reason }] = issues;
    super(`${source}${path && `, at ${path}`}: ${reason}.`);
  }
}

/** Checks `value` against `schema`, and names the first thing that is wrong by its path. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = schema.safeParse(value, { error: describeIssue });
  if (result.success) return result.data;
  throw new SchemaError(
    source,
    result.error.issues.slice(0, MAX_ISSUES).map(({ path, message }) => ({ path: path.join('.'), reason: message })),
  );
}

/** Refuses a stored file from a later release before its contents can cause a more confusing message. */
export function checkFormat(stored: unknown, newest: number, source: string): void {
  const format = (stored as { format?: unknown } | null)?.format;
  if (typeof format === 'number' && format > newest) {
    throw new InputError(`${source} has format ${format}, and this release reads up to ${newest}. Update Gymlet.`);
  }
}

/** macOS leaves a "._" file of metadata beside each real one in archives and on shared drives. */
export function isTaskFileName(name: string, extension: string): boolean {
  return name.toLowerCase().endsWith(extension) && !name.startsWith('._');
}
