import { openGiven, readContent } from '../../src/envs/readers.ts';

export const jsonLines = (records) => records.map((record) => JSON.stringify(record)).join('\n');

/** Takes `{ name: contents }`, where a list is written as JSON Lines and an object as JSON. */
export function openFiles(files, setting = 'tasks', skipped = undefined) {
  const stored = Object.entries(files).map(([name, contents]) => {
    const isRaw = typeof contents === 'string' || contents instanceof Uint8Array;
    const bytes = Buffer.from(
      isRaw ? contents : Array.isArray(contents) ? jsonLines(contents) : JSON.stringify(contents),
    );
    return { name, size: bytes.length, read: () => bytes };
  });
  return openGiven(setting, stored, skipped);
}

export const readFiles = async (files, columns = {}, setting = 'tasks') =>
  readContent(setting, await openFiles(files, setting), columns);

export const inRowOrder = ({ train, heldOut }) => [...train, ...heldOut].sort((a, b) => a.row - b.row);
