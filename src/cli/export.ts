import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../core/errors.ts';
import type { Config } from '../training/config/config.ts';
import { withoutLocalPaths } from '../training/config/local-paths.ts';
import { policyKind } from '../training/config/roles.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { ggufOfRun, packModel } from '../training/files/model-export.ts';
import { packRun } from '../training/files/run-archive.ts';
import { readBest } from '../training/files/saved-run.ts';
import { progressOf } from '../training/history.ts';
import { exportToTrl } from './export-trl.ts';
import { writeAtomically } from './files.ts';
import { checkEmpty, writeFolder } from './merge.ts';
import { shellWord } from './output.ts';
import { nodePlatform } from './platform.ts';
import { RunFolder } from './run-folder.ts';

interface ExportOptions {
  out: string;
  to: 'zip' | 'model' | 'gguf' | 'trl';
  /** In place of the run's base model. */
  model?: string;
  best?: boolean;
}

/** More iterations may have been asked for since it finished. */
function withConfig(checkpoint: Checkpoint, config: Config): Checkpoint {
  const { after, metrics } = checkpoint.history;
  const history = { ...checkpoint.history, after: progressOf(config, metrics) < 1 ? undefined : after };
  return { ...checkpoint, config, history };
}

async function exportGguf(checkpoint: Checkpoint, { out, model }: ExportOptions): Promise<void> {
  checkEmpty(out);
  const platform = nodePlatform();
  await writeFolder(out, await ggufOfRun(checkpoint, (own) => platform.locate(model ?? own, true), platform));
  console.error(`Wrote ${out}. Use it with: ollama create my-model -f ${shellWord(join(out, 'Modelfile'))}`);
}

export async function exportRun(path: string, options: ExportOptions): Promise<void> {
  const { out, to, best } = options;
  if (options.model !== undefined && to !== 'gguf') {
    throw new InputError('--model is for --to gguf alone. Leave it out.');
  }
  const folder = new RunFolder(path);
  const config = folder.readConfig();
  const last = folder.readCheckpoint(config);
  if (!last) throw new InputError(`${path} has no checkpoint yet. Go on with \`gymlet train --resume\` first.`);
  const checkpoint = withConfig(best ? folder.requireBest(last) : last, config);
  if (to === 'trl') return exportToTrl(checkpoint, out);
  if (to === 'gguf') return exportGguf(checkpoint, options);
  if (existsSync(out)) throw new InputError(`${out} exists already. Choose another --out.`);
  if (to === 'model') {
    writeAtomically(out, new Uint8Array(await (await packModel(checkpoint)).arrayBuffer()));
    return console.error(`Saved ${out}, which holds the model alone.`);
  }
  const zip = await packRun(checkpoint, best ? checkpoint : readBest(folder, last));
  writeAtomically(out, new Uint8Array(await zip.arrayBuffer()));

  const words = ['gymlet', 'train', '--resume', out];
  const { model } = config.pretrained;
  if (policyKind(config) === 'pretrained' && model !== withoutLocalPaths(config).pretrained.model) {
    words.push('--set', `pretrained.model=${model}`);
  }
  console.error(
    `Saved ${out}. Import it in the page, or go on with: ${words.map((word) => shellWord(word)).join(' ')}`,
  );
}
