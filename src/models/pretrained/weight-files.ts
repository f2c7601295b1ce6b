/** A checkpoint's safetensors, in one file or in shards, checked against its config before any number is read. */
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { validate } from '../../core/parse.ts';
import type { FloatFormat } from '../../kernels/signatures.ts';
import { BYTES_OF, widen } from '../halves.ts';
import { elementsOf, formatOf, headerEnd, readHeader, type Entry } from '../safetensors.ts';
import type { BaseConfig } from './base-config.ts';
import { missing, pathIn, readOptionalJson, type ModelFiles, type StoredFile } from './model-files.ts';
import { EMBEDDING, HEAD, tensorsOf } from './tensor-names.ts';

export const WEIGHTS_FILE = 'model.safetensors';
const INDEX_FILE = 'model.safetensors.index.json';

const COMPARED_ROWS = 1024;

const indexSchema = z.object({
  weight_map: z.record(
    z.string(),
    z.string().regex(/^\w[\w.-]*\.safetensors$/, 'name a .safetensors file beside the index'),
  ),
});

export interface StoredTensor {
  shape: number[];
  format: FloatFormat;
  /** `count` rows from `first` on, as they are stored. */
  readRows(first: number, count: number): Promise<Uint8Array>;
}

export type Weights = Map<string, StoredTensor>;

export async function readFloats(tensor: StoredTensor, first = 0, count = tensor.shape[0]): Promise<Float32Array> {
  return widen(await tensor.readRows(first, count), tensor.format);
}

async function shardNames(files: ModelFiles): Promise<string[]> {
  if (await files.open(WEIGHTS_FILE)) return [WEIGHTS_FILE];
  const index = await readOptionalJson(files, INDEX_FILE);
  if (index === undefined) throw missing(files, `${WEIGHTS_FILE} (.bin and .gguf files are not read)`);
  return [...new Set(Object.values(validate(indexSchema, index, pathIn(files, INDEX_FILE)).weight_map))].sort();
}

async function areEqual(first: StoredTensor, second: StoredTensor): Promise<boolean> {
  for (let row = 0; row < first.shape[0]; row += COMPARED_ROWS) {
    const count = Math.min(COMPARED_ROWS, first.shape[0] - row);
    const values = await readFloats(first, row, count);
    const others = await readFloats(second, row, count);
    for (let i = 0; i < values.length; i++) if (values[i] !== others[i]) return false;
  }
  return true;
}

/** As in `transformers`, a stored head that differs from the embedding is used, even if the config ties the two. */
export async function openWeights(files: ModelFiles, config: BaseConfig): Promise<Weights> {
  const found = new Map<string, { entry: Entry; file: StoredFile; source: string }>();
  for (const shard of await shardNames(files)) {
    const file = await files.open(shard);
    const source = pathIn(files, shard);
    if (!file) throw missing(files, shard);
    const header = await file.read(0, headerEnd(await file.read(0, Math.min(8, file.size)), file.size, source));
    for (const [name, entry] of readHeader(header, file.size, source).entries) found.set(name, { entry, file, source });
  }

  const weights: Weights = new Map();
  for (const [name, { shape }] of tensorsOf({ ...config, tied: config.tied && !found.has(HEAD) })) {
    const { entry, file, source } = found.get(name) ?? {};
    if (!entry || !file || !source || entry.shape.join() !== shape.join()) {
      const fault = entry
        ? `has ${name} of shape [${entry.shape}], where its config.json says [${shape}]`
        : `has no ${name}`;
      throw new InputError(`${source ?? files.name} ${fault}. Use the config and the weights of one model.`);
    }
    const format = formatOf(entry, name, source);
    const rowBytes = BYTES_OF[format] * elementsOf(shape.slice(1));
    const readRows = (first: number, count: number): Promise<Uint8Array> =>
      file.read(entry.start + first * rowBytes, entry.start + (first + count) * rowBytes);
    weights.set(name, { shape, format, readRows });
  }
  if (config.tied && weights.has(HEAD) && (await areEqual(weights.get(HEAD)!, weights.get(EMBEDDING)!))) {
    weights.delete(HEAD);
  }
  return weights;
}
