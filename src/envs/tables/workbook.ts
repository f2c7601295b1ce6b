/** The worksheets of an xlsx file, as rows of text. A formula gives the value that was last saved with it. */
import { BlobReader, TextWriter, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import readWorksheets from 'read-excel-file/universal';
import { InputError } from '../../core/errors.ts';
import { dateText } from './sheet.ts';
import { filled, TITLE_ROWS, type Grid } from './grid.ts';
import { checkCount } from './limits.ts';

/** A spreadsheet shows 15 digits, and stores 0.1 + 0.2 with 17. */
const SHOWN_DIGITS = 15;

function numberText(stored: string): string {
  if (/^-?\d+$/.test(stored)) return stored;
  const shown = Number(Number(stored).toPrecision(SHOWN_DIGITS));
  return shown.toLocaleString('en', { useGrouping: false, maximumSignificantDigits: SHOWN_DIGITS });
}

const columnNumber = (letters: string): number =>
  [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);

/** The library fills the whole rectangle up to the furthest cell, so that is measured first. */
function checkExtent(xml: string, name: string): void {
  let rows = 0;
  let lastRow = 0;
  let width = 0;
  for (const [, letters, digits] of xml.matchAll(/\sr=["']([A-Z]{1,3})(\d+)["'][^<>]{0,200}(?<!\/)><(?!\/)/g)) {
    if (Number(digits) > lastRow) rows++;
    lastRow = Math.max(lastRow, Number(digits));
    width = Math.max(width, columnNumber(letters));
    checkCount(name, 'rows', rows - TITLE_ROWS);
    checkCount(name, 'cells', lastRow * width);
  }
}

async function checkArchive(archive: Blob, name: string, count: (size: number) => void): Promise<void> {
  let entries = 0;
  let isWorkbook = false;
  // Some programs that write xlsx leave the two headers of a part at odds.
  const reader = new ZipReader(new BlobReader(archive), { useWebWorkers: false, strictness: 'tolerant' });
  for await (const entry of reader.getEntriesGenerator()) {
    checkCount(name, 'files', ++entries);
    count(entry.uncompressedSize);
    if (entry.directory || !/^xl\/worksheets\/[^/]+\.xml$/i.test(entry.filename)) continue;
    isWorkbook = true;
    checkExtent(await entry.getData(new TextWriter(), { checkSignature: true }), name);
  }
  if (isWorkbook) return;
  throw new InputError(`${name} is a zip file, and no xlsx workbook. Unpack it, or save the spreadsheet as xlsx.`);
}

/** `count` is given the size of each part before it is unpacked. */
export async function readWorkbook(bytes: Uint8Array, name: string, count: (size: number) => void): Promise<Grid[]> {
  const archive = new Blob([bytes as Uint8Array<ArrayBuffer>]);
  await checkArchive(archive, name, count);
  const worksheets = await readWorksheets(archive, { parseNumber: numberText });
  const grids = worksheets.map(({ sheet, data }) => ({
    name: worksheets.length > 1 ? sheet : undefined,
    rows: data
      .map((cells, i) => ({
        row: i + 1,
        cells: cells.map((cell) => (cell instanceof Date ? dateText(cell) : String(cell ?? ''))),
      }))
      .filter(({ cells }) => filled(cells) > 0),
  }));
  const used = grids.filter(({ rows }) => rows.length > 0);
  return used.length > 0 ? used : grids.slice(0, 1);
}
