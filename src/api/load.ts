/** The library's `load`, apart from what Node and a browser each supply. It imports nothing of training at once. */
import { zippedModel } from '../answering/model-zip.ts';
import { InputError } from '../core/errors.ts';
import { isRecord } from '../core/parse.ts';
import { zippedFolder, type Files } from '../core/zip.ts';
import type * as Api from './gymlet.d.ts';

export const SOURCE = 'The zip to load';

/** A zip without a manifest is a run of 0.1.0, or one that cannot be asked. Its checkpoint says which. */
export async function modelFilesIn(archive: Blob, source: string): Promise<Files> {
  const files = await zippedModel(archive, source);
  if (files) return files;
  if (!(await zippedFolder('checkpoint.safetensors', archive, source))) {
    throw new InputError(`${source} holds no model that answers prompts. Export a run of your own task.`);
  }
  const [{ unpackRun }, { askableFiles }] = await Promise.all([
    import('../training/files/run-archive.ts'),
    import('../training/files/trained-model.ts'),
  ]);
  return askableFiles(await unpackRun(archive, source), source);
}

/** A caller in plain JavaScript can pass anything. */
export function filesToLoad(zip: Parameters<typeof Api.load>[0], options: Api.LoadOptions): Promise<Files> {
  if (!(zip instanceof Blob || zip instanceof ArrayBuffer || ArrayBuffer.isView(zip))) {
    throw new InputError('load takes the bytes of a zip. Pass a Uint8Array, an ArrayBuffer or a Blob.');
  }
  const {
    device = 'cpu',
    baseModel = '',
    ...others
  } = isRecord(options) ? (options as Api.LoadOptions) : { device: null };
  if (!['cpu', 'gpu'].includes(String(device)) || typeof baseModel !== 'string' || Object.keys(others).length > 0) {
    throw new InputError("load takes the options device, which is 'cpu' or 'gpu', and baseModel. Pass only those.");
  }
  return modelFilesIn(zip instanceof Blob ? zip : new Blob([zip as BlobPart]), SOURCE);
}
