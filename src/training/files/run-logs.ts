/**
 * The parts of a run that grow or are large: its metrics, its revisions, and its environment's files. They are stored
 * once, beside the checkpoint, which holds only their checksums. So a save costs the same late in a run as early.
 */
import crc32 from 'crc-32';
import { z } from 'zod';
import { sum } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { decodeText, isRecord, parseJson } from '../../core/parse.ts';
import { joinBytes } from '../../core/streams.ts';
import type { Config } from '../config/config.ts';
import type { History } from '../history.ts';

export const CONFIG_FILE = 'config.json';
/** A row a line. Rows are only ever added. */
export const LOG_FILES = { metrics: 'metrics.jsonl', revisions: 'revisions.jsonl' };
export type Log = keyof typeof LOG_FILES;
export const LOGS = Object.keys(LOG_FILES) as Log[];
export const PART_FILES = [CONFIG_FILE, ...Object.values(LOG_FILES)];

const LARGE_BYTES = 64 * 1024;
const LINE_END = 0x0a;

const extentSchema = z.object({ bytes: z.int(), checksum: z.int() });
const logSchema = extentSchema.extend({ rows: z.int() });

export const extentsSchema = z.object({
  /** The settings of the environment that are large, by name. */
  env: z.record(z.string(), extentSchema),
  metrics: logSchema,
  revisions: logSchema,
});
/** How much of each part belongs to a checkpoint. A log may go on past that. */
export type Extents = z.infer<typeof extentsSchema>;

export type Parts = Record<Log, unknown[]> & { env: object };

/** The files of one run, wherever they are kept. */
export interface RunSource {
  read(name: string): Uint8Array | undefined;
  /** For messages. */
  pathOf(name: string): string;
}

const EMPTY_LOG = { rows: 0, bytes: 0, checksum: 0 };
export const NOTHING_STORED: Extents = { env: {}, metrics: EMPTY_LOG, revisions: EMPTY_LOG };

const encoder = new TextEncoder();

function extentOf(value: unknown): z.infer<typeof extentSchema> {
  const bytes = encoder.encode(JSON.stringify(value));
  return { bytes: bytes.length, checksum: crc32.buf(bytes) };
}

const largeSettings = cachedFor((env: object): Extents['env'] => {
  const all = Object.entries(env).map(([name, value]) => [name, extentOf(value)] as const);
  return Object.fromEntries(all.filter(([, { bytes }]) => bytes > LARGE_BYTES));
});

export const partBytes = ({ env, metrics, revisions }: Extents): number =>
  sum([metrics, revisions, ...Object.values(env)].map(({ bytes }) => bytes));

/** What to add to logs that have the `stored` extents, and their extents after that. */
export function newRows(
  { config, history }: { config: Config; history: History },
  stored = NOTHING_STORED,
): { added: Record<Log, Uint8Array>; extents: Extents } {
  const added = {} as Record<Log, Uint8Array>;
  const extents = { ...stored, env: largeSettings(config.env) };
  for (const log of LOGS) {
    const { rows, bytes, checksum } = stored[log];
    const lines = (history[log] ?? []).slice(rows).map((row) => encoder.encode(`${JSON.stringify(row)}\n`));
    added[log] = joinBytes(lines);
    extents[log] = {
      rows: rows + lines.length,
      bytes: bytes + added[log].length,
      checksum: crc32.buf(added[log], checksum),
    };
  }
  return { added, extents };
}

function changed(path: string): InputError {
  return new InputError(`${path} is not as it was when the checkpoint beside it was saved. Restore it from a copy.`);
}

function required(source: RunSource, name: string): Uint8Array {
  const bytes = source.read(name);
  if (bytes) return bytes;
  throw new InputError(`${source.pathOf(name)} is missing, and the checkpoint needs it. Keep a run's files together.`);
}

function readLog(source: RunSource, log: Log, { rows, checksum }: Extents[Log]): unknown[] {
  if (rows === 0) return [];
  const bytes = required(source, LOG_FILES[log]);
  const decoder = new TextDecoder();
  const lines: string[] = [];
  let start = 0;
  let found = 0;
  while (lines.length < rows) {
    const end = bytes.indexOf(LINE_END, start);
    if (end < 0) break;
    // Git on Windows adds a carriage return to each line.
    const line = decoder.decode(bytes.subarray(start, end)).trimEnd();
    found = crc32.str(`${line}\n`, found);
    lines.push(line);
    start = end + 1;
  }
  if (lines.length < rows || found !== checksum) throw changed(source.pathOf(LOG_FILES[log]));
  return lines.map((line) => parseJson(line, source.pathOf(LOG_FILES[log])));
}

function readLargeSettings(source: RunSource, extents: Extents['env']): object {
  const names = Object.keys(extents);
  if (names.length === 0) return {};
  const path = source.pathOf(CONFIG_FILE);
  const config = parseJson(decodeText(required(source, CONFIG_FILE), path), path);
  const env = isRecord(config) && isRecord(config.env) ? config.env : {};
  if (names.some((name) => extentOf(env[name]).checksum !== extents[name].checksum)) throw changed(path);
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

export function readParts(source: RunSource, extents: Extents): Parts {
  return {
    env: readLargeSettings(source, extents.env),
    metrics: readLog(source, 'metrics', extents.metrics),
    revisions: readLog(source, 'revisions', extents.revisions),
  };
}
