/** Reads the files that an environment's settings name. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isRecord, validate, type TextFile } from '../core/parse.ts';
import { mappingSchema, readAllQuestions } from '../envs/questions/mapping.ts';
import type { QuestionSet, Unsplit } from '../envs/questions/set.ts';
import { checkSizes, chosenAmong, READERS, readContent, textFile } from '../envs/readers.ts';
import { ENVIRONMENTS } from '../envs/registry.ts';
import { nameOf, valueAt } from '../training/config-edits.ts';
import { accessing, findFiles, readBytes } from './files.ts';

function filesAt(setting: string, paths: readonly string[]): TextFile[] {
  const names = paths.flatMap((path) => {
    if (!accessing('read', path, () => statSync(path)).isDirectory()) return path;
    const inside = READERS[setting].inFolder ? findFiles(path, '').map((name) => ({ name })) : [];
    return chosenAmong(setting, path, inside).map(({ name }) => name);
  });
  checkSizes(
    setting,
    names.map((name) => ({ name, size: accessing('read', name, () => statSync(name)).size })),
  );
  return names.map((name) => textFile(setting, name, readBytes(name, READERS[setting].maxBytes)));
}

/** A setting may name a file, a folder or a list of them. `env.columns` says how to read them, and is not kept. */
export function withContent(config: object, folder?: string): object {
  const env = valueAt(config, 'env');
  const settings = ENVIRONMENTS.find(({ name }) => name === nameOf(config, 'env'))?.content;
  if (!settings || !isRecord(env)) return config;
  const { columns, ...rest } = env;
  const read = settings.flatMap((setting) => {
    const given = READERS[setting].inFolder ? [env[setting]].flat() : [env[setting]];
    if (given.length === 0 || !given.every((path) => typeof path === 'string')) return [];
    const paths = given.map((path) => (folder === undefined ? path : resolve(folder, path)));
    return [[setting, readContent(setting, filesAt(setting, paths), columns)]];
  });
  return read.length > 0 ? { ...config, env: { ...rest, ...Object.fromEntries(read) } } : config;
}

/** Every row of a file or folder, read as the files of `like` were, unless `columns` says otherwise. */
export async function readUnsplit(
  setting: string,
  path: string,
  _like: QuestionSet | undefined,
  columns: unknown = {},
): Promise<Unsplit> {
  return readAllQuestions(filesAt(setting, [path]), validate(mappingSchema, columns, 'env.columns'));
}
