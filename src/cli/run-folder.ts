import { existsSync, fsyncSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../core/errors.ts';
import { checkSize } from '../core/parse.ts';
import { MAX_SAVED_BYTES, type Files } from '../core/zip.ts';
import { jsonBytes } from '../models/hugging-face.ts';
import { MAX_PLUGIN_BYTES, normalisedCode } from '../plugins/settings.ts';
import { parseConfig, type Config } from '../training/config/config.ts';
import { policyKind } from '../training/config/roles.ts';
import { encodeCheckpoint, type Checkpoint } from '../training/files/checkpoint.ts';
import { episodeLines } from '../training/files/episode-lines.ts';
import {
  ADAPTER_FOLDER,
  BEST_FILE,
  CHECKPOINT_FILE,
  CONFIG_FILE,
  EPISODES_FILE,
  lastCheckpointFile,
  logFiles,
  MODEL_FOLDER,
  PLUGIN_FILE,
  pluginFiles,
  reportFiles,
  RUN_NAMES,
  SUMMARY_FILE,
  weightFiles,
} from '../training/files/run-files.ts';
import { LOG_FILES, LOGS, newRows, NOTHING_STORED, type RunSource } from '../training/files/run-logs.ts';
import { beats, heldOutSuccess, readBest, readCheckpointIn, tinyPolicy } from '../training/files/saved-run.ts';
import type { CreditedEpisode } from '../training/inspect/sample-group.ts';
import type { Policy } from '../training/policy.ts';
import {
  accessing,
  makeFolder,
  MAX_CONFIG_BYTES,
  readBytes,
  readJson,
  readText,
  renamePatiently,
  withOpenFile,
  writeDurably,
} from './files.ts';
import { FolderLock } from './folder-lock.ts';

/** The files of a save wait here until all are written, so that a save that fails changes nothing. */
const STAGING_FOLDER = '.saving';

/** What a reader says about a file, which may differ between releases that read the same rows from it. */
const READER_KEYS = ['notes', 'reading', 'columns'];

const withoutReaderKeys = (env: Config['env']): unknown =>
  JSON.parse(JSON.stringify(env, (key, value) => (READER_KEYS.includes(key) ? undefined : value)));

export function changedSection(config: Config, stored: Config): string | undefined {
  const isSame = (key: keyof Config): boolean =>
    isDeepStrictEqual(config[key], stored[key]) ||
    (key === 'env' && isDeepStrictEqual(withoutReaderKeys(config.env), withoutReaderKeys(stored.env)));
  return (Object.keys(config) as (keyof Config)[]).find((key) => !isSame(key));
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export class RunFolder implements RunSource {
  readonly #lock: FolderLock;
  /** What the logs hold. */
  #extents = NOTHING_STORED;
  /** Of the config that was written. Undefined until this process has written it, and the logs. */
  #configBytes?: number;
  #bestSuccess?: number;
  /** A best checkpoint from before, until it is written. */
  #adoptedBest?: Checkpoint;

  constructor(readonly path: string) {
    this.#lock = new FolderLock(path);
  }

  /** Until the program ends. */
  lock(): Promise<void> {
    return this.#lock.take();
  }

  /** Whether a new run can be saved here without replacing anything. */
  checkUnused(config?: Config): void {
    const taken = RUN_NAMES.find((name) => this.#has(name));
    if (taken) {
      throw new InputError(
        `${this.path} already holds ${taken}. Choose another --out, or go on with a run there with --resume.`,
      );
    }
    if (config) this.#checkPlugin(config);
  }

  /** For a run with no checkpoint yet. */
  begin(config: Config): void {
    if (!this.hasConfig) this.#checkPlugin(config);
    const { added } = newRows({ config, history: { warmSteps: 0, metrics: [], seconds: 0 } });
    this.#replace({ ...logFiles(added), ...this.#configFiles(config) });
    this.#extents = NOTHING_STORED;
    this.#configBytes = sizeOf(this.pathOf(CONFIG_FILE));
  }

  /** The next save writes it, and only a better one replaces it. */
  adoptBest(best?: Checkpoint): void {
    this.#adoptedBest = best;
    this.#bestSuccess = best && heldOutSuccess(best.history);
  }

  isBest({ history }: Pick<Checkpoint, 'history'>): boolean {
    return beats(history, this.#bestSuccess);
  }

  /** Adds the rows that the logs lack, so that they can be followed between checkpoints. */
  log(run: Pick<Checkpoint, 'config' | 'history'>): void {
    this.#lock.renew();
    // After a lost device the run goes back, and the next save starts the logs again.
    if (run.history.metrics.length < this.#extents.metrics.rows) this.#configBytes = undefined;
    if (!this.#isAsLeft) return;
    const { added, extents } = newRows(run, this.#extents);
    for (const log of LOGS.filter((name) => added[name].length > 0)) {
      const path = this.pathOf(LOG_FILES[log]);
      accessing('write', path, () => writeFileSync(path, added[log], { flag: 'a' }));
    }
    this.#extents = extents;
  }

  /**
   * The first save writes every file, and drops any metrics from after the checkpoint. Later ones write only what has
   * changed. `isClosing` says that no other will follow for now.
   */
  save(checkpoint: Checkpoint, isClosing = true, episodes?: readonly CreditedEpisode[]): void {
    this.log(checkpoint);
    const afresh = this.#isAsLeft ? undefined : newRows(checkpoint);
    if (!afresh) this.#flushLogs();
    const extents = afresh?.extents ?? this.#extents;
    const isBest = this.isBest(checkpoint);
    const best = isBest ? checkpoint : this.#adoptedBest;
    // The best needs the last, which needs the logs. A config with no checkpoint would start the run again.
    this.#replace({
      ...(afresh && logFiles(afresh.added)),
      [CHECKPOINT_FILE]: lastCheckpointFile(checkpoint, extents, isClosing),
      ...(best && { [BEST_FILE]: encodeCheckpoint(best, isBest ? extents : newRows(best).extents) }),
      ...this.#unwritten(weightFiles(checkpoint)),
      ...(afresh && this.#configFiles(checkpoint.config)),
      ...(episodes && { [EPISODES_FILE]: Buffer.from(episodeLines(episodes)) }),
      ...(isClosing && reportFiles(checkpoint)),
    });

    this.#extents = extents;
    this.#configBytes = sizeOf(this.pathOf(CONFIG_FILE));
    this.#adoptedBest = undefined;
    if (isBest) this.#bestSuccess = heldOutSuccess(checkpoint.history);
  }

  readConfig(): Config {
    this.checkHasConfig();
    const path = this.pathOf(CONFIG_FILE);
    return parseConfig(readJson(path, MAX_CONFIG_BYTES), path);
  }

  checkHasConfig(): void {
    if (this.hasConfig) return;
    throw new InputError(`${this.path} has no ${CONFIG_FILE}. Name a folder that \`gymlet train --out\` wrote.`);
  }

  get pluginPath(): string {
    return this.pathOf(PLUGIN_FILE);
  }

  get hasConfig(): boolean {
    return this.#has(CONFIG_FILE);
  }

  get isFinished(): boolean {
    return this.#has(SUMMARY_FILE);
  }

  get hasCheckpoint(): boolean {
    return this.#has(CHECKPOINT_FILE);
  }

  /** Undefined for a run that was killed before its first, and so starts again. */
  readCheckpoint(config: Config): Checkpoint | undefined {
    if (!this.hasCheckpoint) {
      if (![MODEL_FOLDER, ADAPTER_FOLDER, BEST_FILE].some((name) => this.#has(name))) return;
      throw new InputError(
        `${this.pathOf(CHECKPOINT_FILE)} is missing, and starting again would overwrite the model. Restore it, or train into a new folder.`,
      );
    }
    const checkpoint = readCheckpointIn(this);
    const changed = changedSection(config, { ...checkpoint.config, iterations: config.iterations });
    if (changed) {
      throw new InputError(
        `"${changed}" in ${this.pathOf(CONFIG_FILE)} differs from the checkpoint's. Undo the edit, or start a new run with --config.`,
      );
    }
    return checkpoint;
  }

  requireBest(last: Checkpoint): Checkpoint {
    const best = readBest(this, last);
    if (best) return best;
    throw new InputError(`${this.path} has no ${BEST_FILE}. Leave out --best to take the last checkpoint.`);
  }

  readPolicy(slot: 'last' | 'best' = 'last'): Policy {
    const config = this.readConfig();
    if (slot === 'last' && policyKind(config) === 'tiny') return this.#readTinyModel(config);
    if (!this.hasCheckpoint) throw this.#noModel();
    const last = readCheckpointIn(this);
    return { ...(slot === 'best' ? this.requireBest(last) : last), config };
  }

  read(name: string): Uint8Array | undefined {
    return this.#has(name) ? readBytes(this.pathOf(name), MAX_SAVED_BYTES) : undefined;
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  /** The model needs no checkpoint. It has no checksum of its own, so it is compared with one that can be read. */
  #readTinyModel(config: Config): Policy {
    const tokenizerPath = this.pathOf(join(MODEL_FOLDER, 'tokenizer.json'));
    const weightsPath = this.pathOf(join(MODEL_FOLDER, 'model.safetensors'));
    if (!existsSync(weightsPath)) throw this.#noModel();
    const policy = tinyPolicy(
      config,
      [readJson(tokenizerPath, MAX_CONFIG_BYTES), tokenizerPath],
      [readBytes(weightsPath, MAX_SAVED_BYTES), weightsPath],
    );
    let checkpoint: Checkpoint | undefined;
    try {
      checkpoint = this.hasCheckpoint ? readCheckpointIn(this) : undefined;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      console.error(`${error.message} Playing ${weightsPath} all the same.`);
    }
    if (!checkpoint || isDeepStrictEqual(checkpoint.weights, policy.weights)) return policy;
    console.error(`${weightsPath} differs from the run's checkpoint. Playing the checkpoint.`);
    return { ...checkpoint, config };
  }

  /** False too if somebody has changed a file that the next checkpoint would rely on. */
  get #isAsLeft(): boolean {
    return (
      sizeOf(this.pathOf(CONFIG_FILE)) === this.#configBytes &&
      LOGS.every((log) => sizeOf(this.pathOf(LOG_FILES[log])) === this.#extents[log].bytes)
    );
  }

  /** Those that are not there yet. */
  #configFiles(config: Config): Files {
    const bytes = jsonBytes(config);
    checkSize(`With its files, the run's ${CONFIG_FILE}`, bytes.length, MAX_CONFIG_BYTES);
    return {
      // A person may be editing the plugin there.
      ...(!this.#has(PLUGIN_FILE) && pluginFiles(config)),
      ...this.#unwritten({ [CONFIG_FILE]: bytes }),
    };
  }

  /** Leaves out what the folder holds already, such as a model's tokenizer. Weights change at every step. */
  #unwritten(files: Files): Files {
    const isWritten = (name: string): boolean =>
      !name.endsWith('.safetensors') && Buffer.compare(files[name], this.read(name) ?? new Uint8Array()) === 0;
    return Object.fromEntries(Object.entries(files).filter(([name]) => !isWritten(name)));
  }

  #flushLogs(): void {
    for (const log of LOGS.filter((name) => this.#extents[name].rows > 0)) {
      const path = this.pathOf(LOG_FILES[log]);
      accessing('write', path, () => withOpenFile(path, 'r+', fsyncSync));
    }
  }

  /** In the order given. */
  #replace(files: Files): void {
    const staging = this.pathOf(STAGING_FOLDER);
    const moves = Object.entries(files).map(([name, bytes], i) => ({
      bytes,
      from: join(staging, String(i)),
      to: this.pathOf(name),
    }));
    const unused = this.hasConfig ? [] : RUN_NAMES.filter((name) => !this.#has(name));
    accessing('write', this.path, () => makeFolder(staging));
    try {
      for (const { bytes, from, to } of moves) accessing('write', to, () => writeDurably(from, bytes));
      // A summary marks a run as finished.
      if (this.isFinished) this.#remove(SUMMARY_FILE);
      for (const { from, to } of moves) {
        accessing('write', to, () => {
          makeFolder(dirname(to));
          renamePatiently(from, to);
        });
      }
    } catch (error) {
      // A first save leaves nothing behind, so that the same command can be tried again.
      for (const name of unused) this.#remove(name);
      throw error;
    } finally {
      this.#remove(STAGING_FOLDER);
    }
  }

  #remove(name: string): void {
    const path = this.pathOf(name);
    accessing('write', path, () => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  }

  #checkPlugin({ plugin }: Config): void {
    if (!plugin || !this.#has(PLUGIN_FILE)) return;
    if (normalisedCode(readText(this.pluginPath, MAX_PLUGIN_BYTES)) === normalisedCode(plugin.code)) return;
    throw new InputError(
      `${this.path} already holds another ${PLUGIN_FILE}, and the run keeps its own under that name. Choose another --out.`,
    );
  }

  #noModel(): InputError {
    return new InputError(`${this.path} has no model yet. Finish the run with \`gymlet train --resume\`.`);
  }

  #has(name: string): boolean {
    return existsSync(this.pathOf(name));
  }
}
