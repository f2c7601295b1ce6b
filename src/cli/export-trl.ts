/** A folder from which TRL goes on with a run. It can be sent to another machine, and names nothing of this one's user. */
import { chmodSync, constants, copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, sep } from 'node:path';
import { InputError } from '../core/errors.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import { jsonBytes } from '../models/hugging-face.ts';
import type { Config } from '../training/config/config.ts';
import { withSettings, type Change } from '../training/config/edits.ts';
import { withoutLocalPaths } from '../training/config/local-paths.ts';
import { usesOwnLoss } from '../training/config/own-loss.ts';
import { chatRoles } from '../training/config/roles.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { CONFIG_FILE, pluginFiles, weightFiles } from '../training/files/run-files.ts';
import { obstacleTo } from '../training/inspect/served-credit.ts';
import { testsOf } from '../training/rollout/script-runner.ts';
import { isFolder } from './disk-models.ts';
import { accessing, makeFolder, writeAtomically } from './files.ts';
import { shellWord } from './output.ts';
import { ownCommand, pythonFolder } from './python.ts';

const LAUNCH_FILE = 'launch.sh';
const PACKAGE = 'gymlet';
/** What `transformers` reads of a model's folder. */
const MODEL_FILES =
  /^((generation_)?config\.json|.*\.safetensors(\.index\.json)?|(tokenizer|vocab|merges|chat_template|special_tokens_map|added_tokens).*)$/;

const fromHome = (path: string): string =>
  path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;

function launchScript(config: Config): string {
  const consent = [config.plugin && '--plugin plugin.ts', testsOf(config) && '--allow-tests'].filter(Boolean).join(' ');
  return `#!/bin/sh
# Trains this run further with TRL. First: pip install -r requirements.txt
# It starts a process for each GPU, or as many as PROCESSES says. CPU=1 keeps to the CPU.
# Arguments go to the trainer (see --help). After an interruption, the same command goes on.
set -eu
cd "$(dirname "$0")"
# Where this program is gone, gymlet is taken from PATH.
own=${shellWord(JSON.stringify(ownCommand().map(fromHome)), 'linux')}
export GYMLET_COMMAND="\${GYMLET_COMMAND:-$own}"
exec "\${GYMLET_PYTHON:-python3}" -m gymlet.launch . ${consent} "$@"
`;
}

/** A model in a folder of this machine, which the export holds a copy of. */
interface LocalModel {
  setting: string;
  from: string;
  to: string;
}

function localModelsOf(config: Config): LocalModel[] {
  const oracle = chatSettingsFor(config, 'oracle');
  const models = [{ setting: 'pretrained.model', from: config.pretrained.model, to: 'base-model' }];
  if (chatRoles(config, 'play').includes('oracle') && oracle.provider === 'engine') {
    models.push({ setting: 'cast.oracle.model', from: oracle.model, to: 'oracle-model' });
  }
  const local = models.filter(({ from }) => isAbsolute(from));
  const gone = local.find(({ from }) => !isFolder(from));
  if (gone) throw new InputError(`The export needs the run's model, and ${gone.from} is gone. Put it back there.`);
  return local;
}

/** File systems that can share the blocks of two files make the copy free. */
function copyModel(from: string, to: string): void {
  const names = accessing('read', from, () => readdirSync(from)).filter((name) => MODEL_FILES.test(name));
  accessing('write', to, () => {
    makeFolder(to);
    for (const name of names) copyFileSync(join(from, name), join(to, name), constants.COPYFILE_FICLONE);
  });
}

/** What the run does, and TRL will not. */
function lostIn({ dynamics, rollout, optimizer, pretrained }: Config): string[] {
  return [
    ...(dynamics.stateWeight > 0 || dynamics.inverseWeight > 0 ? ['EnvRL’s two losses'] : []),
    ...(rollout.rounds > 1 ? ['dynamic sampling'] : []),
    ...(optimizer.wholeGroups ? ['whole groups in a minibatch'] : []),
    ...(pretrained.precision === 8 || pretrained.precision === 4 ? ['the rounding of the frozen weights'] : []),
  ];
}

export function exportToTrl(checkpoint: Checkpoint, out: string): void {
  const { config } = checkpoint;
  const obstacle = obstacleTo(config);
  if (obstacle) {
    throw new InputError(`TRL cannot go on with this run: ${obstacle}. Export one that uses BEACON or GRPO, say.`);
  }
  if (usesOwnLoss(config)) {
    throw new InputError(
      `TRL cannot go on with this run: it would not use the loss of ${config.plugin!.name}. ` +
        'To hand over its weights, first start a run from them with the built-in loss: train --from RUN --set plugin.loss=false.',
    );
  }
  if (existsSync(out) && accessing('read', out, () => readdirSync(out)).length > 0) {
    throw new InputError(`${out} is not empty. Choose another --out.`);
  }
  const source = (name: string): Uint8Array => readFileSync(join(pythonFolder(), name));
  const modules = readdirSync(join(pythonFolder(), PACKAGE)).filter((name) => /\.(py|typed)$/.test(name));
  const models = localModelsOf(config);
  const portable = withoutLocalPaths(config);
  const copies = models.map(({ setting, to }): Change => [setting, to]);
  const files = {
    [CONFIG_FILE]: jsonBytes(withSettings(portable, copies)),
    ...weightFiles({ ...checkpoint, config: portable }),
    ...pluginFiles(config),
    ...Object.fromEntries(modules.map((name) => [`${PACKAGE}/${name}`, source(`${PACKAGE}/${name}`)])),
    'requirements.txt': source('requirements-trl.txt'),
    [LAUNCH_FILE]: Buffer.from(launchScript(config)),
  };
  for (const { from, to } of models) copyModel(from, join(out, to));
  for (const [name, bytes] of Object.entries(files)) writeAtomically(join(out, name), bytes);
  chmodSync(join(out, LAUNCH_FILE), 0o755);
  if (lostIn(config).length > 0) console.error(`TRL will train without ${lostIn(config).join(' and ')}.`);
  console.error(`Saved ${out}. Install its requirements.txt with pip, and then run:`);
  // A path that starts with a dash would be an option of `sh`.
  console.log(`sh ${shellWord(join(out, LAUNCH_FILE).replace(/^-/, './-'))}`);
}
