/**
 * The shipped agent's results, beside its warm start, imitation for as many iterations as its RL, and the scripted player:
 *   npm run bench:full -- FOLDER_WITH_valid_seen_AND_valid_unseen
 */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findFiles, readText } from '../src/cli/files.ts';
import { RunFolder } from '../src/cli/run-folder.ts';
import { duration } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { GAME_FILES } from '../src/envs/alfworld/index.ts';
import { scriptedOutcome } from '../src/training/comparison/contenders.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { withSettings } from '../src/training/config/edits.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { outcomeOf } from '../src/training/evaluation.ts';
import type { Summary } from '../src/training/files/run-files.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { playScript } from '../src/training/rollout/teacher.ts';
import { gymlet, inParallel, printTable } from './cli.ts';

const PRESET = 'alfworld-full';
const SPLITS = ['valid_seen', 'valid_unseen'].map((split) => join(process.argv[2], split));
const ROOMS = 1200;
const IMITATION = { 'algorithm.name': 'imitation' };

const [warm, learned, imitated] = ['warm', 'rl', 'imitation'].map(
  (name) => new RunFolder(join('runs/alfworld-full', name)),
);
const finish = ({ path }: RunFolder): Promise<Summary> => gymlet('train', '--resume', path, '--device', 'cpu');
const preset = presetConfig(PRESET);
const changed = (changes: object) => parseConfig(withSettings(preset, Object.entries(changes)), 'The benchmark');

if (!warm.hasConfig) warm.begin(changed({ iterations: 0 }));
const { seconds: warmSeconds } = await finish(warm);
// The warm start reads none of the settings that differ, so both go on from it as if they had made it themselves.
const start = warm.readCheckpoint(warm.readConfig())!;
const history = { ...start.history, after: undefined };
if (!learned.hasConfig) learned.save({ ...start, history, config: preset });
if (!imitated.hasConfig) imitated.save({ ...start, history, config: changed(IMITATION) });
const [rl, imitation] = await inParallel([learned, imitated], finish);

const share = (success: number): string => `${(100 * success).toFixed(1)}%`;
const games = (success: number, count: number): string =>
  `${share(success)} (${Math.round(success * count)} of ${count})`;

async function rowOf(label: string, path: string, seconds?: number): Promise<string[]> {
  const evaluate = (...flags: string[]) =>
    gymlet<{ episodes: number; success: number }>('eval', path, '--json', '--device', 'cpu', ...flags);
  const rooms = await evaluate('--set', `evaluation.episodes=${ROOMS}`);
  const real = [await evaluate('--games', SPLITS[0]), await evaluate('--games', SPLITS[1])];
  return [
    label,
    seconds ? duration(seconds) : '–',
    share(rooms.success),
    ...real.map(({ success, episodes }) => games(success, episodes)),
  ];
}

async function scriptedOn(folder: string): Promise<string> {
  const { extension, maxBytes, read } = GAME_FILES;
  const assignments = findFiles(folder, extension).map((path, i) => ({
    task: read(readText(path, maxBytes), path),
    group: '',
    random: new Random(i),
  }));
  return games(
    outcomeOf(await playScript({ envs: new LocalEnvBatch(), settings: preset.env }, assignments)).success,
    assignments.length,
  );
}

const shipped = join('public/agents', PRESET);
const agents: Parameters<typeof rowOf>[] = [
  ['Warm start alone', warm.path, warmSeconds],
  ['Then imitation', imitated.path, imitation.seconds - warmSeconds],
  ['Then BEACON', learned.path, rl.seconds - warmSeconds],
  ...(existsSync(shipped) ? [['The shipped agent', shipped] as Parameters<typeof rowOf>] : []),
];
const scripted = await scriptedOutcome(changed({ 'evaluation.episodes': ROOMS }));
printTable(
  ['', 'One core', `${ROOMS.toLocaleString('en')} generated rooms`, 'valid_seen', 'valid_unseen'],
  [
    ['Scripted player', '–', share(scripted!.success), await scriptedOn(SPLITS[0]), await scriptedOn(SPLITS[1])],
    ...(await inParallel(agents, (agent) => rowOf(...agent))),
  ],
);
