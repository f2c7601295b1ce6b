/** Reads the files that an environment's settings name. */
import { opendirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isRecord } from '../core/parse.ts';
import { readAllQuestions } from '../envs/questions/read.ts';
import type { QuestionSet, Unsplit } from '../envs/questions/set.ts';
import type { GivenFiles } from '../envs/questions/sheets.ts';
import { chosenAmong, isHidden, mappingIn, openGiven, readContent, READERS } from '../envs/readers.ts';
import { ENVIRONMENTS } from '../envs/registry.ts';
import { checkCount } from '../envs/tables/limits.ts';
import { nameOf, valueAt } from '../training/config/edits.ts';
import { accessing, readBytes } from './files.ts';

/** The paths of the files under a folder, from that folder. Links are followed, but not round in circles. */
function listFolder(root: string): string[] {
  const paths: string[] = [];
  const visited = new Set<string>();
  const waiting = [''];
  for (const inside of waiting) {
    const real = realpathSync(join(root, inside));
    if (visited.has(real)) continue;
    visited.add(real);
    const folder = opendirSync(real);
    try {
      for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
        if (isHidden(entry.name)) continue;
        const isFolder = statSync(join(real, entry.name), { throwIfNoEntry: false })?.isDirectory();
        (isFolder ? waiting : paths).push(inside + entry.name + (isFolder ? '/' : ''));
        checkCount(root, 'files', paths.length + waiting.length - 1);
      }
    } finally {
      folder.closeSync();
    }
  }
  return paths;
}

function filesAt(setting: string, paths: readonly string[]): Promise<GivenFiles> {
  const { inFolder, maxBytes } = READERS[setting];
  let skipped: string[] | undefined;
  const names = paths.flatMap((path) => {
    if (!accessing('read', path, () => statSync(path)).isDirectory()) return path;
    const found = chosenAmong(setting, path, inFolder ? accessing('read', path, () => listFolder(path)) : []);
    skipped = [...(skipped ?? []), ...found.skipped];
    return found.chosen.map((inside) => join(path, inside));
  });
  const files = names.map((name) => ({
    name,
    size: accessing('read', name, () => statSync(name)).size,
    read: () => readBytes(name, maxBytes),
  }));
  return openGiven(setting, files, skipped);
}

/** A setting may name a file, a folder or a list of them. `env.columns` says how to read them, and is not kept. */
export async function withContent(config: object, folder?: string): Promise<object> {
  const env = valueAt(config, 'env');
  const settings = ENVIRONMENTS.find(({ name }) => name === nameOf(config, 'env'))?.content;
  if (!settings || !isRecord(env)) return config;
  const { columns, ...rest } = env;
  const read: [string, object][] = [];
  for (const setting of settings) {
    const given = READERS[setting].inFolder ? [env[setting]].flat() : [env[setting]];
    if (given.length === 0 || !given.every((path) => typeof path === 'string')) continue;
    const paths = given.map((path) => (folder === undefined ? path : resolve(folder, path)));
    read.push([setting, readContent(setting, await filesAt(setting, paths), columns)]);
  }
  return read.length > 0 ? { ...config, env: { ...rest, ...Object.fromEntries(read) } } : config;
}

/** Every row of a file or folder, read as the files of `like` were, unless `columns` says otherwise. */
export async function readUnsplit(
  setting: string,
  path: string,
  like: QuestionSet | undefined,
  columns?: unknown,
): Promise<Unsplit> {
  return readAllQuestions(await filesAt(setting, [path]), mappingIn(columns), like);
}
