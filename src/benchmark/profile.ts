/** Where an iteration's time goes: by stage, and by kernel. */
import { sum } from '../core/arrays.ts';
import { percent } from '../core/format.ts';
import { KernelTimes, type Device } from '../kernels/device.ts';
import type { Arguments } from '../kernels/signatures.ts';
import type { Config } from '../training/config/config.ts';
import type { Resources } from '../training/resources.ts';
import { Run } from '../training/run.ts';

const STAGES = ['sampling', 'environment', 'credit', 'training', 'waiting'] as const;
type Stage = (typeof STAGES)[number];

export interface Table {
  header: string[];
  rows: string[][];
}

/** Charges every moment to one stage. */
class StageClock {
  readonly milliseconds = Object.fromEntries(STAGES.map((stage) => [stage, 0])) as Record<Stage, number>;
  #stage: Stage = 'sampling';
  #since = performance.now();
  #pendingReads = 0;

  enter(stage: Stage): void {
    const now = performance.now();
    this.milliseconds[this.#pendingReads > 0 ? 'waiting' : this.#stage] += now - this.#since;
    this.#stage = stage;
    this.#since = now;
  }

  countReads(change: number): void {
    this.enter(this.#stage);
    this.#pendingReads += change;
  }
}

/** Calls `before` and `after` around an asynchronous method of this one object. Returns what undoes that. */
function around<T extends object>(
  object: T,
  name: keyof T,
  before: () => void,
  after: () => void = () => undefined,
): () => void {
  const method = object[name] as (...args: unknown[]) => Promise<unknown>;
  Object.assign(object, { [name]: (...args: unknown[]) => (before(), method.apply(object, args).finally(after)) });
  return () => Object.assign(object, { [name]: method });
}

async function timeStages(
  { device, envs }: Resources,
  { actor }: Run,
  iterate: (begin: () => void) => Promise<void>,
): Promise<StageClock> {
  const clock = new StageClock();
  const enter = (stage: Stage) => (): void => clock.enter(stage);
  const undo = [
    around(actor!, 'play', enter('sampling'), enter('credit')),
    around(envs, 'reset', enter('environment'), enter('sampling')),
    around(envs, 'step', enter('environment'), enter('sampling')),
    around(actor!.learner, 'forwardBackward', enter('training')),
    // The CPU has its results at once. On a GPU, a read waits for all that was asked for before it.
    ...(device.kind === 'gpu'
      ? [
          around(
            device,
            'readBytes',
            () => clock.countReads(1),
            () => clock.countReads(-1),
          ),
        ]
      : []),
  ];
  // An iteration begins by making its tasks.
  await iterate(enter('environment')).finally(() => undo.forEach((restore) => restore()));
  clock.enter('training');
  return clock;
}

/** Floating-point operations in matrix products during `work`. On a GPU, the fused kernels' own are left out. */
async function productOperations<T>(device: Device, work: () => Promise<T>): Promise<[result: T, operations: number]> {
  const { run } = device;
  let operations = 0;
  device.run = (kernel, args) => {
    const { m, n, k } = args as unknown as Arguments<'matmul'>;
    if (kernel === 'matmul') operations += 2 * m * n * k;
    run.call(device, kernel, args);
  };
  const result = await work().finally(() => (device.run = run));
  return [result, operations];
}

/** Of `count` iterations after the warm start, and then as many again with each kernel timed. */
export async function profileIterations(resources: Resources, config: Config, count: number): Promise<Table[]> {
  const { device } = resources;
  const run = new Run(resources, {
    ...config,
    iterations: 2 * count + 1,
    evaluation: { ...config.evaluation, episodes: 1, every: 0 },
  });
  while (run.history.metrics.length === 0) await run.advance();
  async function iterate(begin?: () => void): Promise<void> {
    for (let i = 0; i < count; i++) await (begin?.(), run.advance());
  }

  const before = { ...device.traffic };
  const [{ milliseconds }, operations] = await productOperations(device, () => timeStages(resources, run, iterate));
  const traffic = (Object.keys(before) as (keyof typeof before)[]).map((name) => device.traffic[name] - before[name]);
  const times = new KernelTimes();
  await device.timeKernels(times, iterate);
  run.actor!.learner.close();

  const each = (total: number, digits = 0): string =>
    (total / count).toLocaleString('en', { maximumFractionDigits: digits });
  const whole = sum(Object.values(milliseconds));
  const inKernels = sum([...times.values()].map((time) => time.milliseconds));
  const kernels = [...times].sort(([, a], [, b]) => b.milliseconds - a.milliseconds);
  return [
    {
      header: ['Stage', 'ms an iteration', 'Share'],
      rows: STAGES.map((stage) => [stage, each(milliseconds[stage], 1), percent(milliseconds[stage] / whole)]),
    },
    {
      header: ['Dispatches', 'Read-backs', 'Bytes up', 'Bytes down', 'MFLOP in matmul'],
      rows: [[...traffic.map((total) => each(total)), each(operations / 1e6, 1)]],
    },
    {
      header: ['Kernel', 'Calls an iteration', 'ms', 'Share'],
      rows: kernels.length
        ? kernels.map(([name, time]) => [
            name,
            each(time.calls),
            each(time.milliseconds, 1),
            percent(time.milliseconds / (inKernels || 1)),
          ])
        : [['This adapter has no timestamp queries', '–', '–', '–']],
    },
  ];
}
