/** The records of a JSON list or of JSON Lines. */
import { InputError } from '../../core/errors.ts';
import { checkDepth, isRecord, parseJson } from '../../core/parse.ts';
import { LIMITS } from './set.ts';

interface JsonRecord {
  /** From 1: the line, or in a list the entry. */
  row: number;
  value: unknown;
}

export function checkRowCount(source: string, count: number): void {
  if (count > LIMITS.rows) {
    throw new InputError(`${source} has more than ${LIMITS.rows.toLocaleString('en')} rows. Keep a part of it.`);
  }
}

function parses(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function recordsOf(text: string, source: string): JsonRecord[] {
  const lines = text.split(/\r\n?|\n/).flatMap((line, i) => (line.trim() ? { row: i + 1, line } : []));
  const isLines =
    lines.length > 1 && (/\.(jsonl|ndjson)/i.test(source) ? !/^\s*\[\s*$/.test(lines[0].line) : parses(lines[0].line));
  if (isLines) {
    checkRowCount(source, lines.length);
    return lines.map(({ row, line }) => ({ row, value: parseJson(line, `${source}, row ${row}`) }));
  }
  const json = parseJson(text, source);
  // Exports often wrap the list, as in {"data": […]}.
  const wrapped = isRecord(json)
    ? Object.entries(json).find(([key, value]) => /^(data|rows|items)$/i.test(key) && Array.isArray(value))
    : [];
  const list = (wrapped?.[1] ?? (Array.isArray(json) ? json : [json])) as unknown[];
  checkRowCount(source, list.length);
  return list.map((value, i) => ({ row: i + 1, value }));
}

export function readJsonRecords(text: string, source: string): JsonRecord[] {
  const records = recordsOf(text, source);
  for (const { row, value } of records) checkDepth(value, `${source}, row ${row}`);
  return records;
}
