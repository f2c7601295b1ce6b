/** Reads a run back from its files: in a folder, in a zip or in the browser's storage. */
import { InputError } from '../../core/errors.ts';
import { vocabularyIn } from '../../models/hugging-face.ts';
import { readSafetensors } from '../../models/safetensors.ts';
import type { Config } from '../config/config.ts';
import type { History } from '../history.ts';
import { layoutOf, type Policy } from '../policy.ts';
import { bestOf } from '../validation.ts';
import { decodeCheckpoint, PartsMissing, type Checkpoint } from './checkpoint.ts';
import { BEST_FILE, CHECKPOINT_FILE } from './run-files.ts';
import { PART_FILES, readParts, type RunSource } from './run-logs.ts';

/** A run's last checkpoint, with the one that did best on held-out tasks if that was kept. */
export type SavedRun = Checkpoint & { best?: Checkpoint };

/** Whether a setting says where a model or a server is. A run is the same run wherever they are. */
export const isLocation = (path: string): boolean =>
  /^(pretrained\.model|warmStart\.agent|chat\.(url|model|timeout)|cast\.\w+\.(url|model)|env\.url)$/.test(path);

/** Undefined unless the latest weights are the very ones that were measured. */
export function heldOutSuccess({ before, metrics, after }: History): number | undefined {
  return (after ?? (metrics.length ? metrics.at(-1)!.heldOut : before))?.success;
}

/** Validation rows decide where there are any. Otherwise held-out success does, and of equal checkpoints the earliest wins. */
export function beats(history: History, bestSuccess = -1): boolean {
  const { validation, metrics, after } = history;
  const success = heldOutSuccess(history);
  if (!validation) return (success ?? -1) > bestSuccess;
  return success !== undefined && (after !== undefined || (bestOf(validation.learning)?.step ?? 0) === metrics.length);
}

/** The caller has made sure that the file is there. */
export function readCheckpointIn(source: RunSource, name = CHECKPOINT_FILE): Checkpoint {
  return decodeCheckpoint(source.read(name)!, source.pathOf(name), (extents) => readParts(source, extents));
}

/** The best checkpoint is an earlier moment of the run, so the last one has its settings and its history. */
export function readBest(source: RunSource, { config, history }: Checkpoint): Checkpoint | undefined {
  const bytes = source.read(BEST_FILE);
  if (!bytes) return;
  const path = source.pathOf(BEST_FILE);
  try {
    const best = decodeCheckpoint(bytes, path, ({ metrics, revisions }) => {
      if (metrics.rows > history.metrics.length) throw new InputError(`${path} is newer than the last checkpoint.`);
      return {
        env: config.env,
        metrics: history.metrics.slice(0, metrics.rows),
        revisions: history.revisions?.slice(0, revisions.rows) ?? [],
      };
    });
    return { ...best, config: { ...config, iterations: best.config.iterations } };
  } catch (error) {
    if (error instanceof InputError) error.message += ' The run can go on without this file, once it is moved away.';
    throw error;
  }
}

/** For files that take time to fetch. The parts are fetched only if the checkpoint needs them. */
export async function loadRun(
  fetch: (name: string) => Promise<Uint8Array | undefined>,
  pathOf: RunSource['pathOf'],
): Promise<SavedRun> {
  const files = new Map<string, Uint8Array | undefined>();
  const source = { read: (name: string) => files.get(name), pathOf };
  for (const name of [CHECKPOINT_FILE, BEST_FILE]) files.set(name, await fetch(name));
  let last: Checkpoint;
  try {
    last = decodeCheckpoint(files.get(CHECKPOINT_FILE)!, pathOf(CHECKPOINT_FILE));
  } catch (error) {
    if (!(error instanceof PartsMissing)) throw error;
    for (const name of PART_FILES) files.set(name, await fetch(name));
    last = readCheckpointIn(source);
  }
  return { ...last, best: readBest(source, last) };
}

/** A tiny model, from the files of a run's `model` folder. Each file comes with its path, for messages. */
export function tinyPolicy(config: Config, tokenizer: [unknown, string], weights: [Uint8Array, string]): Policy {
  const vocabulary = vocabularyIn(...tokenizer);
  return {
    config,
    vocabulary,
    weights: layoutOf({ config, vocabulary }).flatten(readSafetensors(...weights), weights[1]),
  };
}
