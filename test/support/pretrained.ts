import { closeSync, cpSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { folderFiles } from '../../src/cli/disk-models.ts';
import { Random } from '../../src/core/random.ts';
import { narrow } from '../../src/models/halves.ts';
import { parseBaseConfig } from '../../src/models/pretrained/base-config.ts';
import { readAdapter } from '../../src/models/pretrained/peft.ts';
import { loadPretrained } from '../../src/models/pretrained/pretrained.ts';
import { tensorsOf } from '../../src/models/pretrained/tensor-names.ts';
import { elementsOf, readSafetensors, writeHeader } from '../../src/models/safetensors.ts';
import { fixture, scratchFolder } from './available.ts';

export const FAMILIES = readdirSync(fixture('pretrained'));

export const modelFolder = (name = 'smollm') => fixture(`pretrained/${name}`);

export const adapterFolder = (name) => join(modelFolder(name), 'adapter');

/** What `transformers` and PEFT computed. */
export function expectedOf(name) {
  const file = readSafetensors(readFileSync(join(modelFolder(name), 'expected.safetensors')), name);
  return { file, values: (key) => file.tensors.get(key).values, ...JSON.parse(file.metadata.case) };
}

export async function loadFixture(device, name = 'smollm') {
  const base = await loadPretrained(device, folderFiles(modelFolder(name)));
  return { base, adapter: await readAdapter(folderFiles(adapterFolder(name)), base.config.shape) };
}

export function copyOf(folder) {
  const copy = join(scratchFolder(), 'copy');
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** A copy of the folder, with these keys changed in one of its JSON files. */
export function edited(folder, file, changes) {
  const copy = copyOf(folder);
  writeFileSync(
    join(copy, file),
    JSON.stringify({ ...JSON.parse(readFileSync(join(copy, file), 'utf8')), ...changes }),
  );
  return copy;
}

export { REAL_SHAPES } from '../../src/benchmark/work.ts';

/** Random bf16 weights for any config, with the tokenizer of a fixture. */
export function writeRandomModel(config, folder = scratchFolder()) {
  for (const file of ['tokenizer.json', 'tokenizer_config.json', 'chat_template.jinja']) {
    cpSync(join(modelFolder(), file), join(folder, file));
  }
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  const tensors = tensorsOf(parseBaseConfig(config, 'config'));
  const [descriptor, random] = [openSync(join(folder, 'model.safetensors'), 'w'), new Random('model')];
  writeSync(descriptor, writeHeader(tensors, 'BF16', { format: 'pt' }));
  for (const [name, { shape }] of tensors) {
    const values = new Float32Array(elementsOf(shape));
    const [middle, spread] = [Number(name.includes('norm')), shape[1] ? 3 / Math.sqrt(shape[1]) : 0.5];
    for (let i = 0; i < values.length; i++) values[i] = middle + spread * (random.uniform() - 0.5);
    writeSync(descriptor, narrow(values, 'BF16'));
  }
  closeSync(descriptor);
  return folder;
}
