import { bytesText } from '../core/format.ts';
import { deleteModel, listModels } from '../models/pretrained/model-cache.ts';
import { cacheFolder, diskCache } from './disk-models.ts';

export async function models(options: { delete?: string; json?: boolean }): Promise<void> {
  const storage = diskCache(cacheFolder());
  if (options.delete !== undefined) await deleteModel(storage, options.delete);
  const cached = await listModels(storage);
  if (options.json) return console.log(JSON.stringify(cached));
  for (const { id, bytes, whole, commits = [] } of cached) {
    console.log(`${bytesText(bytes).padStart(8)}  ${id}${whole ? '' : '  (partial)'}`);
    for (const commit of commits) console.log(`${''.padStart(8)}    @${commit}`);
  }
  console.error(`${cached.length} downloaded, in ${cacheFolder()}`);
}
