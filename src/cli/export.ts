import { existsSync } from 'node:fs';
import { InputError } from '../core/errors.ts';
import { progressOf } from '../training/progress.ts';
import { packRun } from '../training/run-archive.ts';
import { exportToTrl } from './export-trl.ts';
import { writeAtomically } from './files.ts';
import { RunFolder } from './run-folder.ts';

export function exportRun(path: string, { out, to }: { out: string; to: 'zip' | 'trl' }): void {
  const folder = new RunFolder(path);
  const config = folder.readConfig();
  const checkpoint = folder.readCheckpoint(config);
  if (!checkpoint) throw new InputError(`${path} has no checkpoint yet. Go on with \`gymlet train --resume\` first.`);
  if (to === 'trl') return exportToTrl({ ...checkpoint, config }, out);
  if (existsSync(out)) throw new InputError(`${out} exists already. Choose another --out.`);
  // More iterations may have been asked for since it finished.
  const { after, metrics } = checkpoint.history;
  const history = { ...checkpoint.history, after: progressOf(config, metrics) < 1 ? undefined : after };
  writeAtomically(out, packRun({ ...checkpoint, config, history }));
  console.error(`Saved ${out}. Import it in the page, or go on with: gymlet train --resume ${out}`);
}
