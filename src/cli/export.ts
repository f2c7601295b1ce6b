import { existsSync } from 'node:fs';
import { InputError } from '../core/errors.ts';
import { packRun } from '../training/run-archive.ts';
import { writeAtomically } from './files.ts';
import { RunFolder } from './run-folder.ts';

export function exportRun(path: string, { out }: { out: string }): void {
  const folder = new RunFolder(path);
  const config = folder.readConfig();
  const checkpoint = folder.readCheckpoint(config);
  if (!checkpoint) throw new InputError(`${path} has no checkpoint yet. Go on with \`gymlet train --resume\` first.`);
  if (existsSync(out)) throw new InputError(`${out} exists already. Choose another --out.`);
  writeAtomically(out, packRun({ ...checkpoint, config }));
  console.error(`Saved ${out}. Import it in the page, or go on with: gymlet train --resume ${out}`);
}
