/** The library's `train`, apart from what Node and a browser each supply. */
import { InputError, quote } from '../core/errors.ts';
import { checkSize, isRecord, validate } from '../core/parse.ts';
import { mappingSchema } from '../envs/questions/mapping.ts';
import { LIMITS } from '../envs/tables/limits.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { normalisedCode } from '../plugins/settings.ts';
import { parseConfig, type Config } from '../training/config/config.ts';
import { valueAt, withSettings } from '../training/config/edits.ts';
import { algorithmsFor, examinePlugin, withoutIdlePlugin } from '../training/config/plugin-use.ts';
import { presetConfig } from '../training/config/presets.ts';
import { policyKind } from '../training/config/roles.ts';
import { roomFor } from '../training/cost/context-length.ts';
import { Driver, type Job, type RunStore } from '../training/drive.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import { packModel } from '../training/files/model-export.ts';
import { packRun, unpackRun } from '../training/files/run-archive.ts';
import { summaryOf } from '../training/files/run-files.ts';
import { beats, heldOutSuccess, isLocation } from '../training/files/saved-run.ts';
import { testsOf } from '../training/rollout/script-runner.ts';
import type * as Api from './gymlet.d.ts';

export type Callbacks = Pick<Api.TrainOptions, 'onIteration' | 'onUnfinished'>;

/** What can cross to a worker as it is. */
export type PlainOptions = Omit<Api.TrainOptions, 'signal' | keyof Callbacks>;

interface Plan {
  config: Config;
  device: DeviceChoice;
  checkpoint?: Checkpoint;
  best?: Checkpoint;
}

/** What Node and a browser each supply. */
interface Host extends Pick<Job, 'platform' | 'withResources' | 'insistsOnGpu'> {
  /** Lets timers, sockets and messages in between two steps. */
  nextTurn(): Promise<unknown>;
}

class MemoryStore implements RunStore {
  constructor(
    public last?: Checkpoint,
    private best?: Checkpoint,
  ) {}

  isBest({ history }: Pick<Checkpoint, 'history'>): boolean {
    return beats(history, this.best && heldOutSuccess(this.best.history));
  }

  save(checkpoint: Checkpoint): void {
    this.last = checkpoint;
    if (this.isBest(checkpoint)) this.best = checkpoint;
  }

  async pack(): Promise<Api.Unfinished> {
    const zip = await packRun(this.last!, this.best);
    return { metrics: this.last!.history.metrics, zip: new Uint8Array(await zip.arrayBuffer()) };
  }
}

/** They are read as a JSON file of them would be. */
async function tasksFrom(rows: unknown, columns: unknown): Promise<object> {
  if (!Array.isArray(rows) || rows.length === 0 || !rows.every(isRecord)) {
    throw new InputError('train takes rows as a list of objects. Write it like [{ prompt: "…", answer: "…" }].');
  }
  const { readQuestions } = await import('../envs/questions/read.ts');
  const text = JSON.stringify(rows);
  checkSize('The rows', text.length, LIMITS.bytes);
  return readQuestions({ files: [{ name: 'rows.json', text }] }, validate(mappingSchema, columns ?? {}, 'env.columns'));
}

async function newConfig(options: PlainOptions, openSandbox: OpenSandbox): Promise<Config> {
  const { rows, preset = rows && 'own-task', algorithm, set = {}, plugin: code } = options;
  if (typeof preset !== 'string') throw new InputError('train needs a preset. Name one, such as alfworld-quick.');
  const plugin = code === undefined ? undefined : await examinePlugin('plugin.ts', normalisedCode(code), openSandbox);
  const base = presetConfig(preset, algorithm ?? algorithmsFor(plugin?.parts ?? [])[0]);
  const draft = withSettings(base, [...(plugin?.changes ?? []), ...Object.entries(set)]);
  if (rows === undefined) return withoutIdlePlugin(parseConfig(draft, 'train'));

  const { columns, ...env } = valueAt(draft, 'env') as Record<string, unknown>;
  if (env.name !== 'own-task') {
    throw new InputError(`${preset} takes no rows. Use the preset own-task or own-task-smollm.`);
  }
  const config = parseConfig({ ...draft, env: { ...env, tasks: await tasksFrom(rows, columns) } }, 'train');
  const room = roomFor(config).filter(([path]) => !Object.hasOwn(set, path));
  return withoutIdlePlugin(withSettings(config, room) as Config);
}

async function resumedRun({ resume, preset, algorithm, rows, set = {} }: PlainOptions): Promise<Omit<Plan, 'device'>> {
  if (!(resume instanceof Uint8Array)) {
    throw new InputError('train takes resume as the bytes of a run’s zip. Pass a Uint8Array.');
  }
  if (preset !== undefined || algorithm !== undefined || rows !== undefined) {
    throw new InputError('A run that is resumed has its own settings. Leave out preset and algorithm, and any rows.');
  }
  const fixed = Object.keys(set).find((path) => path !== 'iterations' && !isLocation(path));
  if (fixed) {
    throw new InputError(
      `${quote(fixed)} is fixed once a run has begun. With resume, set only changes the iterations, or where a model or a server is.`,
    );
  }

  const { best, ...checkpoint } = await unpackRun(new Blob([resume as Uint8Array<ArrayBuffer>]), 'The run to resume');
  const config = parseConfig(withSettings(checkpoint.config, Object.entries(set)), 'train');
  if (policyKind(config) !== policyKind(checkpoint.config)) {
    throw new InputError('pretrained.model can only say where a LoRA run’s base model is now. Leave it out.');
  }
  const done = iterationsOf(checkpoint);
  if (config.iterations < done) {
    throw new InputError(`The run to resume has already run ${done} iterations. Ask for that many or more.`);
  }
  return { config, checkpoint, best };
}

export async function planOf(options: PlainOptions, openSandbox: OpenSandbox): Promise<Plan> {
  const { set = {}, plugin: code, device = 'auto', resume } = options;
  const known = ['preset', 'rows', 'algorithm', 'set', 'plugin', 'device', 'resume'];
  const stray = Object.keys(options).find((name) => !known.includes(name));
  if (stray) throw new InputError(`train has no option ${stray}. Give a setting as set: { '${stray}': … }.`);
  if (!isRecord(set)) throw new InputError('train takes set as an object. Write it like { iterations: 50 }.');
  if (!['auto', 'gpu', 'cpu'].includes(device)) {
    throw new InputError('train takes the device auto, gpu or cpu. Choose one.');
  }
  if (code !== undefined && typeof code !== 'string') {
    throw new InputError('train takes a plugin as the text of its file. Read it as UTF-8.');
  }

  const plan = resume === undefined ? { config: await newConfig(options, openSandbox) } : await resumedRun(options);
  // Settings and runs may come from someone else, and the caller has named only this code.
  const { config } = plan;
  if (testsOf(config)) {
    throw new InputError(
      'train runs no code but its plugin option. Use the page or the command line for a task’s tests.',
    );
  }
  if (config.plugin && normalisedCode(config.plugin.code) !== normalisedCode(code ?? '')) {
    throw new InputError('train runs no code but its plugin option. Pass the text of the run’s plugin there.');
  }
  return { ...plan, device };
}

/** Settles with `work`, or resolves as soon as the signal aborts. */
function untilAborted(work: unknown, signal?: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) resolve(undefined);
    signal?.addEventListener('abort', resolve);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', resolve));
  });
}

/** The platform's signal stops the run, and its reason is then thrown. */
export async function trainOn(
  { best, ...plan }: Plan,
  { nextTurn, ...host }: Host,
  { onIteration, onUnfinished }: Callbacks,
): Promise<Api.Trained> {
  const { signal } = host.platform;
  const store = new MemoryStore(plan.checkpoint, best);
  const driver = new Driver({
    ...plan,
    ...host,
    store,
    listener: {
      async onStep(_, event) {
        if (event.phase === 'learning') await untilAborted(onIteration?.(event.metrics), signal);
        await nextTurn();
      },
    },
  });
  try {
    const last = await driver.complete();
    const { before, after } = last?.history ?? {};
    if (!last || !before || !after) throw signal!.reason;
    const { stages } = summaryOf(last)!;
    const model = new Uint8Array(await (await packModel(last)).arrayBuffer());
    return { before, after, ...(stages && { stages }), model, ...(await store.pack()) };
  } catch (error) {
    if (store.last && onUnfinished) await onUnfinished(await store.pack());
    throw error;
  }
}
