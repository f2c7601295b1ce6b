import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { mergedFiles, type Dtype } from '../models/pretrained/merge.ts';
import { readAdapter, readPeftConfig } from '../models/pretrained/peft.ts';
import { isFolder, openWriter } from './disk-models.ts';
import { accessing } from './files.ts';
import { nodePlatform } from './platform.ts';

interface MergeOptions {
  model?: string;
  dtype: Dtype;
  out: string;
}

export async function merge(name: string, { model, dtype, out }: MergeOptions): Promise<void> {
  if (existsSync(out) && (!isFolder(out) || readdirSync(out).length > 0)) {
    throw new InputError(`${out} exists and is not an empty folder. Choose another --out.`);
  }
  const platform = nodePlatform();
  const adapterFiles = platform.locate(name);
  const { base_model_name_or_path: named, revision } = await readPeftConfig(adapterFiles);
  if (!model && !named) throw new InputError(`${name} does not name its base model. Add --model ID_OR_DIR.`);
  const base = platform.locate(model ?? [named, revision].filter(Boolean).join('@'));
  const adapter = await readAdapter(adapterFiles, (await readBaseConfig(base)).shape);

  for (const [file, parts] of await mergedFiles(base, adapter, dtype, platform)) {
    const [partial, writer] = [join(out, `${file}.tmp`), openWriter(out, `${file}.tmp`)];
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
