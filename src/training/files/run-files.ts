/** The files of a run folder, which the command line writes and the page offers as a download. */
import type { Files } from '../../core/zip.ts';
import { jsonBytes } from '../../models/hugging-face.ts';
import type { Config } from '../config/config.ts';
import { policyKind } from '../config/roles.ts';
import type { Outcome } from '../evaluation.ts';
import { gainsOf, resultsOf, type Gain } from '../gains.ts';
import { layoutOf } from '../policy.ts';
import { stallOf } from '../stalls.ts';
import { encodeCheckpoint, type Checkpoint } from './checkpoint.ts';
import { CONFIG_FILE, LOG_FILES, newRows, partBytes, type Extents, type Log } from './run-logs.ts';
import { POLICIES_FILE, policiesFile, startingPolicies } from './text-policies.ts';
import { trainedFiles } from './trained-model.ts';

export { CONFIG_FILE };
export const CHECKPOINT_FILE = 'checkpoint.safetensors';
export const BEST_FILE = 'best.safetensors';
export const SUMMARY_FILE = 'summary.json';
export const PLUGIN_FILE = 'plugin.ts';
export const EPISODES_FILE = 'recent-episodes.jsonl';
const REVISIONS_FILE = 'revisions.json';
export const MODEL_FOLDER = 'model';
export const ADAPTER_FOLDER = 'adapter';

/** All that a run may replace in its folder. */
export const RUN_NAMES = [
  CONFIG_FILE,
  CHECKPOINT_FILE,
  BEST_FILE,
  ...Object.values(LOG_FILES),
  SUMMARY_FILE,
  EPISODES_FILE,
  REVISIONS_FILE,
  POLICIES_FILE,
  MODEL_FOLDER,
  ADAPTER_FOLDER,
];

/** Parts of up to these sizes are cheap to store a second time: at every save, and once when the run stops. */
const SMALL_BYTES = { running: 64 * 1024, closing: 2 ** 20 };

type Rates = Pick<Outcome, 'success' | 'byKind'>;

/** The finer measures at its top level are those after training. */
export interface Summary extends Omit<Outcome, keyof Rates> {
  format: 1;
  device: Checkpoint['device'];
  seconds: number;
  parameters: number;
  maxLogprobGap: number;
  iterations: number;
  startedFrom?: string;
  /** Why it had stopped learning at its end, if it had. */
  warning?: string;
  /** Held-out success of the baselines and after each stage, for a run with validation rows. */
  stages?: Partial<Record<Gain['name'], number>>;
  before: Rates;
  after: Rates;
}

/** Only a finished run has one. */
export function summaryOf(checkpoint: Checkpoint): Summary | undefined {
  const { before, after, metrics, seconds, startedFrom } = checkpoint.history;
  if (!before || !after) return;
  const { success, byKind, ...details } = after;
  const gains = gainsOf(resultsOf(checkpoint.history));
  return {
    format: 1,
    device: checkpoint.device,
    seconds,
    parameters: layoutOf(checkpoint).parameterCount,
    maxLogprobGap: metrics.reduce((gap, { logprobGap }) => Math.max(gap, logprobGap), 0),
    iterations: metrics.length,
    startedFrom,
    warning: stallOf(checkpoint.config, metrics, true)?.message,
    ...(gains.length > 0 && { stages: Object.fromEntries(gains.map(({ name, success }) => [name, success])) }),
    before: { success: before.success, byKind: before.byKind },
    after: { success, byKind },
    ...details,
  };
}

function within(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`${folder}/${name}`, bytes]));
}

/** What other programs load. */
export function weightFiles(checkpoint: Checkpoint): Files {
  const { config, adapter, policies } = checkpoint;
  if (policyKind(config) === 'chat') return { [POLICIES_FILE]: policiesFile(policies ?? startingPolicies(config)) };
  return within(adapter ? ADAPTER_FOLDER : MODEL_FOLDER, trainedFiles(checkpoint));
}

/** A copy to read, and to name with --plugin. */
export function pluginFiles({ plugin }: Config): Files {
  return plugin ? { [PLUGIN_FILE]: new TextEncoder().encode(plugin.code) } : {};
}

export function logFiles({ metrics, revisions }: Record<Log, Uint8Array>): Files {
  return { [LOG_FILES.metrics]: metrics, ...(revisions.length > 0 && { [LOG_FILES.revisions]: revisions }) };
}

/** A checkpoint whose parts are small takes them in, so that it can be sent on alone. */
export function lastCheckpointFile(checkpoint: Checkpoint, extents: Extents, isClosing = true): Uint8Array {
  const isSmall = partBytes(extents) <= SMALL_BYTES[isClosing ? 'closing' : 'running'];
  return encodeCheckpoint(checkpoint, isSmall ? undefined : extents);
}

/** They cover the whole run, so they are written only when it stops. */
export function reportFiles(checkpoint: Checkpoint): Files {
  const summary = summaryOf(checkpoint);
  const { revisions } = checkpoint.history;
  return {
    ...(revisions && { [REVISIONS_FILE]: jsonBytes({ format: 1, revisions }) }),
    ...(summary && { [SUMMARY_FILE]: jsonBytes(summary) }),
  };
}

/** The folder of a run that has stopped. */
export function runFiles(last: Checkpoint, best?: Checkpoint): Files {
  const { added, extents } = newRows(last);
  return {
    [CHECKPOINT_FILE]: lastCheckpointFile(last, extents),
    ...(best && { [BEST_FILE]: encodeCheckpoint(best, newRows(best).extents) }),
    [CONFIG_FILE]: jsonBytes(last.config),
    ...logFiles(added),
    ...weightFiles(last),
    ...pluginFiles(last.config),
    ...reportFiles(last),
  };
}
