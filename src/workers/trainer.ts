import { zipSync } from 'fflate';
import type { Observation, Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { checkSize, decodeText } from '../core/parse.ts';
import type { Activity } from '../core/progress.ts';
import { Random } from '../core/random.ts';
import { taskFilesOf } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/open-device.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import { createAgent, type Agent } from '../training/agent.ts';
import type { StoredCall } from '../training/call-ledger.ts';
import type { Checkpoint } from '../training/checkpoint.ts';
import type { Config } from '../training/config.ts';
import { LocalEnvBatch } from '../training/env-batch.ts';
import { withModels } from '../training/hosts.ts';
import { policyKind } from '../training/roles.ts';
import { runFiles } from '../training/run-files.ts';
import { Run, type RunEvent } from '../training/run.ts';
import { withBrowserDevice, withBrowserHosts } from './browser-hosts.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { Resident } from './resident.ts';
import { groupToShow, type CreditedEpisode } from '../training/shown-group.ts';

type Learning = Extract<RunEvent, { phase: 'learning' }>;

type Calls = { made: number; cached: number };

const callsOf = (run?: Run): Calls | undefined => run?.ledger && { made: run.ledger.calls, cached: run.ledger.cached };

export type TrainerEvent =
  | Exclude<RunEvent, { phase: 'learning' }>
  | (Omit<Learning, 'result'> &
      Pick<Learning['result'], 'reviews' | 'revision'> & {
        group: CreditedEpisode[];
        progress: number;
        secondsLeft?: number;
      })
  | { phase: 'busy'; activity: Activity; calls?: Calls }
  | { phase: 'started'; device: string }
  | { phase: 'saved'; iteration: number; calls?: Calls }
  | { phase: 'paused' };

type Report = (event: TrainerEvent) => void | Promise<void>;

/** `step` runs to the end of the next iteration, and then pauses. */
export type Pace = 'run' | 'step' | 'pause' | 'stop';

/** What the page can ask of the training worker. */
export class Trainer {
  #pace: Pace = 'stop';
  #wake?: () => void;
  /** On the CPU side, so it outlives a lost device. */
  #saved?: Checkpoint;
  /** Cuts short a download or a chat model's call, either of which can take minutes. */
  #stopping = new AbortController();
  /** What a chat policy's unfinished run has paid for. The same config starts from it, and soon catches up. */
  #unfinished?: { config: string; calls: StoredCall[] };
  readonly #player = new Resident<Agent>();

  describeDevice(choice: DeviceChoice): Promise<{ kind: 'gpu' | 'cpu'; description: string }> {
    return withBrowserDevice(choice, async ({ kind, description }) => ({ kind, description }));
  }

  /** Settles when the run has ended, and the page has taken its last event. */
  async train(config: Config, choice: DeviceChoice, access: Access, pace: Pace, report: Report): Promise<void> {
    this.#pace = pace;
    this.#player.release();
    const { signal } = (this.#stopping = new AbortController());
    let run: Run | undefined;
    const platform = browserPlatform(access, {
      signal,
      report: (activity) => report({ phase: 'busy', activity, calls: callsOf(run) }),
    });
    try {
      await withBrowserHosts(choice, (bare) =>
        withModels(bare, config, 'start', platform, async (hosts) => {
          await report({ phase: 'started', device: hosts.device.description });
          const calls = this.#unfinished?.config === JSON.stringify(config) ? this.#unfinished.calls : [];
          await this.#drive((run = new Run(hosts, config, undefined, calls)), report);
        }),
      );
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
    } finally {
      if (run?.ledger) {
        this.#unfinished =
          run.phase === 'finished' ? undefined : { config: JSON.stringify(config), calls: run.ledger.save() };
      }
    }
  }

  setPace(pace: Pace): void {
    this.#pace = pace;
    if (pace === 'stop') this.#stopping.abort();
    this.#wake?.();
  }

  /** A task for each file that can be played, and for each other the reason why not. */
  async readTaskFiles(
    env: string,
    files: { path: string; file: File }[],
  ): Promise<({ task: Task } | { fault: string })[]> {
    const format = taskFilesOf(env);
    const results = [];
    for (const { path, file } of files) {
      try {
        checkSize(path, file.size, format.maxBytes);
        results.push({ task: format.read(decodeText(new Uint8Array(await file.arrayBuffer())), path) });
      } catch (error) {
        const unreadable = `${path} cannot be read (${messageOf(error)}). Add it again.`;
        results.push({ fault: error instanceof InputError ? error.message : unreadable });
      }
    }
    return results;
  }

  /** The agent of the last checkpoint plays, on hosts of its own, so that training can go on beside it. */
  playFiles(tasks: Task[], access: Access): Promise<Episode[]> {
    const checkpoint = this.#lastCheckpoint();
    return withBrowserHosts(checkpoint.device, (bare) =>
      withModels(bare, checkpoint.config, 'play', browserPlatform(access), (hosts) =>
        createAgent(hosts, checkpoint).playFiles(tasks),
      ),
    );
  }

  /** What the agent of the last checkpoint does next. A tiny model's decision is too little work for a GPU. */
  async act(observations: Observation[], actions: string[], seed: number, access: Access): Promise<string> {
    const checkpoint = this.#lastCheckpoint();
    const { config } = checkpoint;
    const agent = await this.#player.get(checkpoint, (use) =>
      withBrowserDevice(policyKind(config) === 'tiny' ? 'cpu' : checkpoint.device, (device) =>
        withModels({ device, envs: new LocalEnvBatch() }, config, 'play', browserPlatform(access), (hosts) =>
          use(createAgent(hosts, checkpoint)),
        ),
      ),
    );
    return agent.act(observations, actions, new Random(seed, actions.length));
  }

  /** Undefined unless the last checkpoint is of a pretrained model. */
  adapter(): Adapter | undefined {
    const { adapter: shape, weights } = this.#lastCheckpoint();
    return shape && { shape, weights };
  }

  /** The folder that `gymlet train` would have written. */
  zipRun(): Uint8Array<ArrayBuffer> {
    return zipSync(runFiles(this.#lastCheckpoint()), { level: 0 }) as Uint8Array<ArrayBuffer>;
  }

  async #drive(run: Run, report: Report): Promise<void> {
    const save = async (): Promise<void> => {
      this.#saved = await run.checkpoint();
      await report({ phase: 'saved', iteration: run.history.metrics.length, calls: callsOf(run) });
    };
    while (run.phase !== 'finished' && this.#pace !== 'stop') {
      if (this.#pace === 'pause' && run.phase !== 'after') {
        const woken = new Promise<void>((resolve) => (this.#wake = resolve));
        if (run.history.before) await save();
        await report({ phase: 'paused' });
        await woken;
        continue;
      }
      const event = await run.advance().catch(async (error: unknown) => {
        if (run.ledger && run.history.before) await save();
        throw error;
      });
      if (event.phase === 'learning') {
        if (this.#pace === 'step') this.#pace = 'pause';
        const { result, ...rest } = event;
        const group = await groupToShow(run, result);
        const { reviews, revision } = result;
        await report({ ...rest, reviews, revision, group, progress: run.progress, secondsLeft: run.secondsLeft });
      } else {
        await report(event);
      }
      if (run.wantsCheckpoint(event)) await save();
    }
    // A run stopped in its warm start must not replace the agent of the run before.
    if (run.history.before) await save();
  }

  #lastCheckpoint(): Checkpoint {
    if (!this.#saved) throw new InputError('There is no agent yet. Press Train first.');
    return this.#saved;
  }
}
