/** A folder from which TRL goes on with a run. */
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { jsonBytes } from '../models/hugging-face.ts';
import type { Checkpoint } from '../training/checkpoint.ts';
import type { Config } from '../training/config.ts';
import { obstacleTo } from '../training/lent-credit.ts';
import { CONFIG_FILE, pluginFiles, weightFiles } from '../training/run-files.ts';
import { testsOf } from '../training/script-runner.ts';
import { accessing, writeAtomically } from './files.ts';
import { ownCommand, pythonFolder } from './python.ts';

const LAUNCH_FILE = 'launch.sh';
const PACKAGE = 'gymlet';

const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function launchScript(config: Config): string {
  const consent = [config.plugin && '--plugin plugin.ts', testsOf(config) && '--allow-tests'].filter(Boolean).join(' ');
  return `#!/bin/sh
# Trains this run further with TRL. First: pip install -r requirements.txt
# Arguments go to the trainer (see --help). PROCESSES=2 uses two GPUs, or with CPU=1 two processes on the CPU.
set -eu
cd "$(dirname "$0")"
# Where this program is gone, gymlet is taken from PATH.
own=${shellWord(JSON.stringify(ownCommand()))}
export GYMLET_COMMAND="\${GYMLET_COMMAND:-$own}"
processes="\${PROCESSES:-1}"
# Accelerate starts several processes only under this flag, also where they use the CPU.
[ "$processes" -gt 1 ] && several=--multi_gpu || several=
exec accelerate launch $several --num_processes "$processes" --num_machines 1 --main_process_port "\${PORT:-29500}" \\
  --mixed_precision no --dynamo_backend no -m gymlet.train_trl . \${CPU:+--cpu} ${consent} "$@"
`;
}

/** What the run does, and TRL will not. */
function lostIn({ dynamics, rollout }: Config): string[] {
  return [
    ...(dynamics.stateWeight > 0 || dynamics.inverseWeight > 0 ? ['EnvRL’s two losses'] : []),
    ...(rollout.rounds > 1 ? ['dynamic sampling'] : []),
  ];
}

export function exportToTrl(checkpoint: Checkpoint, out: string): void {
  const { config } = checkpoint;
  const obstacle = obstacleTo(config);
  if (obstacle) {
    throw new InputError(`TRL cannot go on with this run: ${obstacle}. Export one that uses BEACON or GRPO, say.`);
  }
  if (existsSync(out) && accessing('read', out, () => readdirSync(out)).length > 0) {
    throw new InputError(`${out} is not empty. Choose another --out.`);
  }
  const source = (name: string): Uint8Array => readFileSync(join(pythonFolder(), name));
  const modules = readdirSync(join(pythonFolder(), PACKAGE)).filter((name) => /\.(py|typed)$/.test(name));
  const files = {
    [CONFIG_FILE]: jsonBytes(config),
    ...weightFiles(checkpoint),
    ...pluginFiles(config),
    ...Object.fromEntries(modules.map((name) => [`${PACKAGE}/${name}`, source(`${PACKAGE}/${name}`)])),
    'requirements.txt': source('requirements-trl.txt'),
    [LAUNCH_FILE]: Buffer.from(launchScript(config)),
  };
  for (const [name, bytes] of Object.entries(files)) writeAtomically(join(out, name), bytes);
  chmodSync(join(out, LAUNCH_FILE), 0o755);
  if (lostIn(config).length > 0) console.error(`TRL will train without ${lostIn(config).join(' and ')}.`);
  console.error(`Saved ${out}. Install its requirements.txt with pip, and then run:`);
  console.log(`sh ${shellWord(join(out, LAUNCH_FILE))}`);
}
