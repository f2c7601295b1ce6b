import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../core/errors.ts';
import { jsonBytes } from '../models/hugging-face.ts';
import { decodeCheckpoint, type Checkpoint } from '../training/checkpoint.ts';
import { parseConfig, type Config } from '../training/config.ts';
import type { Metrics } from '../training/metrics.ts';
import { tinyPolicy } from '../training/model-folder.ts';
import type { Policy } from '../training/policy.ts';
import { policyKind } from '../training/roles.ts';
import {
  ADAPTER_FOLDER,
  CHECKPOINT_FILE,
  CONFIG_FILE,
  METRICS_FILE,
  metricsLine,
  MODEL_FOLDER,
  PLUGIN_FILE,
  pluginFiles,
  runFiles,
  SUMMARY_FILE,
} from '../training/run-files.ts';
import { accessing, MAX_CONFIG_BYTES, MEGABYTE, readBytes, readJson, writeAtomically } from './files.ts';

const MAX_WEIGHT_BYTES = 1024 * MEGABYTE;

export function changedSection(config: Config, stored: Config): string | undefined {
  return (Object.keys(config) as (keyof Config)[]).find((key) => !isDeepStrictEqual(config[key], stored[key]));
}

export class RunFolder {
  constructor(readonly path: string) {}

  checkUnused(): void {
    const taken = [CONFIG_FILE, CHECKPOINT_FILE, METRICS_FILE, SUMMARY_FILE, MODEL_FOLDER, ADAPTER_FOLDER].find(
      (name) => existsSync(this.#file(name)),
    );
    if (taken) {
      throw new InputError(
        `${this.path} already holds ${taken}. Choose another --out, or go on with a run there with --resume.`,
      );
    }
  }

  /** For a run with no checkpoint yet. */
  begin(config: Config): void {
    writeAtomically(this.#file(CONFIG_FILE), jsonBytes(config));
    writeAtomically(this.#file(METRICS_FILE), new Uint8Array());
    this.#write(pluginFiles(config));
  }

  /** Also drops any metrics from after the checkpoint, which a resumed run will write again. */
  save(checkpoint: Checkpoint): void {
    const files = runFiles(checkpoint);
    this.#write(files);
    if (!(SUMMARY_FILE in files)) rmSync(this.#file(SUMMARY_FILE), { force: true });
  }

  append(metrics: Metrics): void {
    const path = this.#file(METRICS_FILE);
    accessing('write', path, () => appendFileSync(path, metricsLine(metrics)));
  }

  readConfig(): Config {
    const path = this.#file(CONFIG_FILE);
    if (!this.hasConfig) {
      throw new InputError(`${this.path} has no ${CONFIG_FILE}. Name a folder that \`gymlet train --out\` wrote.`);
    }
    return parseConfig(readJson(path, MAX_CONFIG_BYTES), path);
  }

  get pluginPath(): string {
    return this.#file(PLUGIN_FILE);
  }

  get hasConfig(): boolean {
    return existsSync(this.#file(CONFIG_FILE));
  }

  get isFinished(): boolean {
    return existsSync(this.#file(SUMMARY_FILE));
  }

  get hasCheckpoint(): boolean {
    return existsSync(this.#file(CHECKPOINT_FILE));
  }

  /** Undefined for a run that was killed before its first, and so starts again. */
  readCheckpoint(config: Config): Checkpoint | undefined {
    const path = this.#file(CHECKPOINT_FILE);
    if (!this.hasCheckpoint) {
      if (![MODEL_FOLDER, ADAPTER_FOLDER].some((name) => existsSync(this.#file(name)))) return;
      throw new InputError(
        `${path} is missing, and starting again would overwrite the model. Restore it, or train into a new folder.`,
      );
    }
    const checkpoint = decodeCheckpoint(readBytes(path, MAX_WEIGHT_BYTES), path);
    const changed = changedSection(config, { ...checkpoint.config, iterations: config.iterations });
    if (changed) {
      throw new InputError(
        `"${changed}" in ${this.#file(CONFIG_FILE)} differs from the checkpoint's. Undo the edit, or start a new run with --config.`,
      );
    }
    return checkpoint;
  }

  readPolicy(slot: 'last' | 'best' = 'last'): Policy {
    if (slot === 'best') throw new InputError(`${this.path} has no best checkpoint. Leave out --best.`);
    const config = this.readConfig();
    if (policyKind(config) !== 'tiny') {
      const path = this.#file(CHECKPOINT_FILE);
      if (!this.hasCheckpoint) throw this.#noModel();
      return { ...decodeCheckpoint(readBytes(path, MAX_WEIGHT_BYTES), path), config };
    }
    const [tokenizerPath, weightsPath] = ['tokenizer.json', 'model.safetensors'].map((name) =>
      this.#file(join(MODEL_FOLDER, name)),
    );
    if (!existsSync(weightsPath)) throw this.#noModel();
    return tinyPolicy(
      config,
      [readJson(tokenizerPath), tokenizerPath],
      [readBytes(weightsPath, MAX_WEIGHT_BYTES), weightsPath],
    );
  }

  #write(files: Record<string, Uint8Array>): void {
    for (const [name, bytes] of Object.entries(files)) {
      // A person may be editing the plugin there.
      if (name !== PLUGIN_FILE || !existsSync(this.#file(name))) writeAtomically(this.#file(name), bytes);
    }
  }

  #noModel(): InputError {
    return new InputError(`${this.path} has no model yet. Finish the run with \`gymlet train --resume\`.`);
  }

  #file(name: string): string {
    return join(this.path, name);
  }
}
