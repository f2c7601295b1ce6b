import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readManifest } from '../answering/manifest.ts';
import { standingPromptOf } from '../answering/standing-prompt.ts';
import { InputError, quote } from '../core/errors.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { mergedFiles, type Dtype, type MergedFile } from '../models/pretrained/merge.ts';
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

export function checkEmpty(folder: string): void {
  if (existsSync(folder) && (!isFolder(folder) || readdirSync(folder).length > 0)) {
    throw new InputError(`${folder} exists and is not an empty folder. Choose another --out.`);
  }
}

/** A file gets its name only when it is whole. */
export async function writeFolder(folder: string, files: readonly MergedFile[]): Promise<void> {
  for (const [file, parts] of files) {
    const partial = join(folder, `${file}.tmp`);
    const writer = openWriter(folder, `${file}.tmp`);
    try {
      for await (const bytes of parts) writer.append(bytes);
      accessing('write', folder, () => renameSync(partial, join(folder, file)));
    } finally {
      writer.close();
      rmSync(partial, { force: true });
    }
  }
}

export async function merge(name: string, { model, dtype, out }: MergeOptions): Promise<void> {
  checkEmpty(out);
  const platform = nodePlatform();
  const adapterFolder = platform.locate(name);
  const base = model === undefined ? await namedBase(adapterFolder, platform) : platform.locate(model);
  const adapter = await readAdapter(adapterFolder, (await readBaseConfig(base)).shape);
  const manifest = await readManifest(adapterFolder);
  const prompt = manifest && standingPromptOf(manifest);
  await writeFolder(out, await mergedFiles(base, adapter, { dtype, watch: platform, adapterFolder, prompt }));
  console.error(`Wrote the merged model to ${out}`);
}
