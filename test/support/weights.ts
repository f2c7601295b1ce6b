import { readFileSync } from 'node:fs';
import { readSafetensors } from '../../src/models/safetensors.ts';

/** Every number of a safetensors file, in the order of its tensors. */
export const weightsOf = (path) =>
  [...readSafetensors(readFileSync(path), path).tensors.values()].flatMap(({ values }) => [...values]);
