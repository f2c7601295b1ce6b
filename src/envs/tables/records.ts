/** Finds the rows in JSON or Parquet, however they are wrapped, and lays them out as sheets. */
import { InputError, quote } from '../../core/errors.ts';
import { isRecord } from '../../core/parse.ts';
import { numbered, type JsonContent, type JsonRecord } from './json.ts';
import { checkCount } from './limits.ts';
import { listOfNames } from './notes.ts';
import { NoTable, type Layout, type Sheet } from './sheet.ts';

type Fields = Record<string, unknown>;

interface RecordList {
  /** Its key, where a file has several lists. */
  part?: string;
  records: JsonRecord[];
  notes: string[];
}

/** A list of objects, or of conversations that are bare lists of messages. */
const isRecordList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && (isRecord(value[0]) || (Array.isArray(value[0]) && isRecord(value[0][0])));

const knownNames = (record: Fields, layout: Layout): number => Object.keys(record).filter(layout.isKnownName).length;

/** How much a value looks like a row, or like something that holds rows. */
function likeness(value: unknown, layout: Layout): number {
  if (Array.isArray(value)) return likeness(value[0], layout);
  if (!isRecord(value)) return 0;
  const inner = Object.values(value).filter(isRecordList);
  return inner.reduce((most, list) => Math.max(most, likeness(list, layout)), knownNames(value, layout));
}

/** The keys of lists whose entries look more like rows than the record that holds them. */
function innerLists(record: Fields, layout: Layout): string[] {
  const keys = Object.keys(record).filter((key) => isRecordList(record[key]));
  const own = keys.length > 0 ? knownNames(record, layout) : 0;
  return keys.filter((key) => likeness(record[key], layout) > own);
}

/** SQuAD's questions sit in paragraphs, which sit in articles. Each takes the fields of what holds it. */
function* rowsUnder(value: unknown, layout: Layout, inherited: Fields = {}): Generator<unknown> {
  if (!isRecord(value)) return yield value;
  const [key] = innerLists(value, layout);
  if (key === undefined) return yield { ...inherited, ...value };
  const { [key]: list, ...own } = value;
  for (const entry of list as unknown[]) yield* rowsUnder(entry, layout, { ...inherited, ...own });
}

function flattened(records: JsonRecord[], source: string, layout: Layout): JsonRecord[] {
  const first = records[0]?.value;
  if (!isRecord(first) || innerLists(first, layout).length === 0) return records;
  const values: unknown[] = [];
  for (const { value } of records) {
    for (const row of rowsUnder(value, layout)) checkCount(source, 'rows', values.push(row));
  }
  return numbered(values);
}

/** What pandas and NumPy write: names beside rows of values, or a list or an index of values for each column. */
function fromColumns(json: Fields, layout: Layout): Fields[] | undefined {
  const { columns, data } = json;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray)) {
    return data.map((cells) => Object.fromEntries(columns.map((name, i) => [name, cells[i]])));
  }
  const isColumn = (value: unknown): boolean =>
    Array.isArray(value) || (isRecord(value) && Object.keys(value).every((key) => /^\d+$/.test(key)));
  const entries = Object.entries(json) as [string, Fields][];
  if (entries.length < 2 || knownNames(json, layout) === 0 || !entries.every(([, value]) => isColumn(value))) return;
  // Lists of messages side by side are one row.
  if (entries.every(([, value]) => isRecordList(value))) return;
  const places = Object.keys(entries[0][1]);
  if (places.length < 2 || entries.some(([, value]) => Object.keys(value).length !== places.length)) return;
  return places.map((place) => Object.fromEntries(entries.map(([name, values]) => [name, values[place]])));
}

function listsIn(json: unknown, layout: Layout): RecordList[] {
  const only = (values: unknown[]): RecordList[] => [{ records: numbered(values), notes: [] }];
  if (!isRecord(json)) return only(Array.isArray(json) ? json : [json]);
  const keys = Object.keys(json);
  const isRow = knownNames(json, layout) > 0;
  const inner = innerLists(json, layout);
  const byColumn = inner.length === 0 && fromColumns(json, layout);
  if (byColumn) return only(byColumn);

  const lists = inner.length > 0 || isRow ? inner : keys.filter((key) => isRecordList(json[key]));
  if (lists.length > 0) {
    const others = keys.filter((key) => !lists.includes(key));
    return lists.map((key) => ({
      part: lists.length > 1 ? key : undefined,
      records: numbered(json[key] as unknown[]),
      notes: others.length > 0 ? [`Keys not used: ${listOfNames(others)}.`] : [],
    }));
  }
  if (keys.length === 0 || !keys.every((key) => isRecord(json[key]))) return only([json]);
  if (keys.length === 1) return listsIn(json[keys[0]], layout);
  // The rows are filed under their names or ids.
  const isFiled = knownNames(json, layout) < Math.max(2, keys.length / 2);
  return only(isFiled ? keys.map((key) => ({ key, ...(json[key] as Fields) })) : [json]);
}

function sheetOf(file: string, { part, records, notes }: RecordList, layout: Layout): Sheet {
  const source = part === undefined ? file : `${file}, list ${quote(part)}`;
  const columns: string[] = [];
  const places = new Map<string, number>();
  const rows = flattened(records, source, layout).map(({ row, value }) => {
    const record = Array.isArray(value) && isRecord(value[0]) ? { messages: value } : value;
    if (!isRecord(record)) {
      const fault = `, row ${row} is not an object. Write it like {"column": "…", "another": "…"}.`;
      throw columns.length > 0 ? new InputError(source + fault) : new NoTable(source, fault);
    }
    const cells: unknown[] = [];
    for (const [name, cell] of Object.entries(record)) {
      const key = name.trim().toLowerCase();
      if (!places.has(key)) {
        places.set(key, columns.push(name.trim()) - 1);
        checkCount(source, 'columns', columns.length);
        checkCount(source, 'cells', columns.length * records.length);
      }
      cells[places.get(key)!] = cell;
    }
    return { row, cells };
  });
  return { source, file, part, columns, rows, isGrid: false, notes };
}

export function recordSheets(file: string, content: JsonContent, layout: Layout): Sheet[] {
  const lists = 'lines' in content ? [{ records: content.lines, notes: [] }] : listsIn(content.whole, layout);
  return lists.map((list) => sheetOf(file, list, layout));
}
