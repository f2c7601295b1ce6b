import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { mergedFiles, type Dtype } from '../models/pretrained/merge.ts';
import type { ModelFiles } from '../models/pretrained/model-files.ts';
import { readAdapter, readPeftConfig } from '../models/pretrained/peft.ts';
import type { Platform } from '../training/resources.ts';
import { isFolder, openWriter } from './disk-models.ts';
import { accessing } from './files.ts';
import { nodePlatform } from './platform.ts';

interface MergeOptions {
  model?: string;
  dtype: Dtype;
  out: string;
}

/** A run's adapter names no revision only if it is from before commits were stored. */
async function namedBase(adapterFiles: ModelFiles, platform: Platform): Promise<ModelFiles> {
  const { base_model_name_or_path: name, revision } = await readPeftConfig(adapterFiles);
  if (!name) throw new InputError(`${adapterFiles.name} does not name its base model. Add --model ID_OR_DIR.`);
  const id = revision && !isFolder(name) ? `${name}@${revision}` : name;
  try {
    const base = platform.locate(id, true);
    await readBaseConfig(base);
    return base;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `${adapterFiles.name} names the base model ${quote(id, 200)}. ${error.message} Or give the base model with --model ID_OR_DIR.`,
    );
  }
}

export async function merge(name: string, { model, dtype, out }: MergeOptions): Promise<void> {
  if (existsSync(out) && (!isFolder(out) || readdirSync(out).length > 0)) {
    throw new InputError(`${out} exists and is not an empty folder. Choose another --out.`);
  }
  const platform = nodePlatform();
  const adapterFiles = platform.locate(name);
  const base = model === undefined ? await namedBase(adapterFiles, platform) : platform.locate(model);
  const adapter = await readAdapter(adapterFiles, (await readBaseConfig(base)).shape);

  for (const [file, parts] of await mergedFiles(base, adapter, dtype, platform, adapterFiles)) {
    const partial = join(out, `${file}.tmp`);
    const writer = openWriter(out, `${file}.tmp`);
    try {
      for await (const bytes of parts) writer.append(bytes);
      accessing('write', out, () => renameSync(partial, join(out, file)));
    } finally {
      writer.close();
      rmSync(partial, { force: true });
    }
  }
  console.error(`Wrote the merged model to ${out}`);
}
