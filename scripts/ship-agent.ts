/** Copies a finished run to public/agents, with 16-bit weights: node scripts/run-ts.js scripts/ship-agent.ts PRESET RUN */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeAtomically } from '../src/cli/files.ts';
import { RunFolder } from '../src/cli/run-folder.ts';
import { narrow } from '../src/models/halves.ts';
import { readSafetensors, writeHeader } from '../src/models/safetensors.ts';
import { presetConfig } from '../src/training/config/presets.ts';

const COPIED = [
  'config.json',
  'summary.json',
  'metrics.jsonl',
  'model/config.json',
  'model/tokenizer.json',
  'model/tokenizer_config.json',
];
const WEIGHTS = 'model/model.safetensors';

const [preset, run] = process.argv.slice(2);
if (!isDeepStrictEqual(new RunFolder(run).readConfig(), presetConfig(preset))) {
  throw new Error(`${run} is not a run of ${preset} as it is.`);
}
const { tensors, metadata } = readSafetensors(readFileSync(join(run, WEIGHTS)), WEIGHTS);
const commands = [
  `npx gymlet train --preset ${preset} --device cpu --out runs/${preset}`,
  `node scripts/run-ts.js scripts/ship-agent.ts ${preset} runs/${preset}`,
];
const files = {
  ...Object.fromEntries(COPIED.map((name) => [name, readFileSync(join(run, name))])),
  [WEIGHTS]: Buffer.concat([
    writeHeader(tensors, 'F16', metadata),
    ...[...tensors.values()].map(({ values }) => narrow(values, 'F16')),
  ]),
  'command.txt': Buffer.from(`${commands.join('\n')}\n`),
};
for (const [name, bytes] of Object.entries(files)) writeAtomically(join('public/agents', preset, name), bytes);
