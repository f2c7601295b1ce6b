/** The files of a run folder, which the command line writes and the page offers as a download. */
import { jsonBytes, modelFiles } from '../models/hugging-face.ts';
import { adapterFiles } from '../models/pretrained/peft.ts';
import { encodeCheckpoint, type Checkpoint } from './checkpoint.ts';
import type { Config } from './config.ts';
import type { Metrics } from './metrics.ts';
import type { Outcome } from './outcome.ts';
import { architectureOf, layoutOf } from './policy.ts';
import { policyKind } from './roles.ts';
import { POLICIES_FILE, policiesFile, startingPolicies } from './text-policies.ts';

export const CONFIG_FILE = 'config.json';
export const CHECKPOINT_FILE = 'checkpoint.safetensors';
export const METRICS_FILE = 'metrics.jsonl';
export const SUMMARY_FILE = 'summary.json';
export const PLUGIN_FILE = 'plugin.ts';
const REVISIONS_FILE = 'revisions.json';
export const MODEL_FOLDER = 'model';
export const ADAPTER_FOLDER = 'adapter';

type Rates = Pick<Outcome, 'success' | 'byKind'>;

/** The finer measures at its top level are those after training. */
export interface Summary extends Omit<Outcome, keyof Rates> {
  format: 1;
  device: Checkpoint['device'];
  seconds: number;
  parameters: number;
  maxLogprobGap: number;
  iterations: number;
  before: Rates;
  after: Rates;
}

/** Only a finished run has one. */
export function summaryOf(checkpoint: Checkpoint): Summary | undefined {
  const { before, after, metrics, seconds } = checkpoint.history;
  if (!before || !after) return;
  const { success, byKind, ...details } = after;
  return {
    format: 1,
    device: checkpoint.device,
    seconds,
    parameters: layoutOf(checkpoint).parameterCount,
    maxLogprobGap: metrics.reduce((gap, { logprobGap }) => Math.max(gap, logprobGap), 0),
    iterations: metrics.length,
    before: { success: before.success, byKind: before.byKind },
    after: { success, byKind },
    ...details,
  };
}

export const metricsLine = (metrics: Metrics): string => `${JSON.stringify(metrics)}\n`;

function within(folder: string, files: Record<string, Uint8Array>): Record<string, Uint8Array> {
  return Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`${folder}/${name}`, bytes]));
}

/** What other programs load. */
export function weightFiles(checkpoint: Checkpoint): Record<string, Uint8Array> {
  const { config, vocabulary, adapter, weights, policies } = checkpoint;
  if (adapter) return within(ADAPTER_FOLDER, adapterFiles({ shape: adapter, weights }, config.pretrained.model));
  return policyKind(config) === 'chat'
    ? { [POLICIES_FILE]: policiesFile(policies ?? startingPolicies(config)) }
    : within(MODEL_FOLDER, modelFiles(architectureOf(checkpoint), vocabulary, weights));
}

/** A copy to read, and to name with --plugin. */
export function pluginFiles({ plugin }: Config): Record<string, Uint8Array> {
  return plugin ? { [PLUGIN_FILE]: new TextEncoder().encode(plugin.code) } : {};
}

/** By path, in the order to write them: the checkpoint first, since all the rest can be made again from it. */
export function runFiles(checkpoint: Checkpoint): Record<string, Uint8Array> {
  const [summary, { revisions }] = [summaryOf(checkpoint), checkpoint.history];
  return {
    [CHECKPOINT_FILE]: encodeCheckpoint(checkpoint),
    [CONFIG_FILE]: jsonBytes(checkpoint.config),
    [METRICS_FILE]: new TextEncoder().encode(checkpoint.history.metrics.map(metricsLine).join('')),
    ...weightFiles(checkpoint),
    ...pluginFiles(checkpoint.config),
    ...(revisions && { [REVISIONS_FILE]: jsonBytes({ format: 1, revisions }) }),
    ...(summary && { [SUMMARY_FILE]: jsonBytes(summary) }),
  };
}
