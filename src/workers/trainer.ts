import type { Observation, Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { readFileText } from '../core/parse.ts';
import { Random } from '../core/random.ts';
import { taskFilesOf } from '../envs/registry.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { createAgent, type Agent } from '../training/agent.ts';
import { policyKind } from '../training/config/roles.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { packRun } from '../training/files/run-archive.ts';
import { withModels } from '../training/resources.ts';
import type { StoredCall } from '../training/rollout/call-ledger.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice, withBrowserResources } from './browser-resources.ts';
import { LoadedModel } from './loaded-model.ts';
import { BrowserStore } from './run-store/browser-store.ts';
import type { RunCard } from './run-store/database.ts';
import { amendRun, findRun } from './run-store/entries.ts';
import { withRunLock } from './run-store/locks.ts';
import { readCheckpoint, readLastAndBest } from './run-store/run-reader.ts';
import { TrainingSession, type Pace, type Report, type Setup } from './training-session.ts';

/** A run with a card is kept in browser storage, and goes on from its last checkpoint if it has one. */
type Job = Pick<Setup, 'config' | 'device' | 'effort' | 'threads' | 'access'> & { card?: RunCard };

/** What the page can ask of a training worker. */
export class Trainer {
  #pace: Pace = 'stop';
  #session?: TrainingSession;
  /** It outlives a lost device and full storage. `store` knows which stored checkpoint it is not older than. */
  #saved?: { checkpoint: Checkpoint; id?: string; store?: BrowserStore };
  /** What a chat policy's unfinished run has paid for. The same config starts from it, and soon catches up. */
  #unfinished?: { config: string; calls: StoredCall[] };
  readonly #player = new LoadedModel<Agent>();

  async train({ card, ...job }: Job, pace: Pace, report: Report, openSandbox?: OpenSandbox): Promise<void> {
    this.#pace = pace;
    this.#player.release();
    if (!card) return this.#train({ ...job, report, openSandbox });
    return withRunLock(card.id, async () => {
      // If storage cannot be read, the first checkpoint says so.
      const stored = await findRun(card.id).catch(() => undefined);
      const held = this.#saved?.id === card.id ? this.#saved : undefined;
      const isCurrent = held && (!stored || stored.revision === held.store?.stored?.revision);
      const checkpoint = isCurrent ? held.checkpoint : stored && (await readCheckpoint(card.id));
      const store = new BrowserStore(card, stored, isCurrent ? held.store?.unstoredBest : undefined);
      try {
        await this.#train({ ...job, report, openSandbox, store }, card.id, checkpoint);
      } finally {
        // A run that failed with a message was not interrupted.
        if (store.stored?.state === 'running') await amendRun(card.id, { state: 'stopped' }).catch(() => undefined);
      }
    });
  }

  setPace(pace: Pace): void {
    this.#pace = pace;
    this.#session?.setPace(pace);
  }

  requestSave(): void {
    this.#session?.requestSave();
  }

  /** Makes a stored run's agent the one that plays. */
  async open(id: string): Promise<Pick<Checkpoint, 'config' | 'history'>> {
    const checkpoint = await readCheckpoint(id);
    this.#saved = { checkpoint, id };
    return { config: checkpoint.config, history: checkpoint.history };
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
        results.push({ task: format.read(await readFileText(file, format.maxBytes, path), path) });
      } catch (error) {
        const unreadable = `${path} cannot be read (${messageOf(error)}). Add it again.`;
        results.push({ fault: error instanceof InputError ? error.message : unreadable });
      }
    }
    return results;
  }

  /** The agent of the last checkpoint plays, on resources of its own, so that training can go on beside it. */
  playFiles(tasks: Task[], access: Access): Promise<Episode[]> {
    const checkpoint = this.#lastCheckpoint();
    return withBrowserResources(checkpoint.device, (bare) =>
      withModels(bare, checkpoint.config, 'play', browserPlatform(access), (resources) =>
        createAgent(resources, checkpoint).playFiles(tasks),
      ),
    );
  }

  /** What the agent of the last checkpoint does next. A tiny model's decision is too little work for a GPU. */
  async act(observations: Observation[], actions: string[], seed: number, access: Access): Promise<string> {
    const checkpoint = this.#lastCheckpoint();
    const { config } = checkpoint;
    const agent = await this.#player.get(checkpoint, (use) =>
      withBrowserDevice(policyKind(config) === 'tiny' ? 'cpu' : checkpoint.device, (device) =>
        withModels({ device, envs: new LocalEnvBatch() }, config, 'play', browserPlatform(access), (resources) =>
          use(createAgent(resources, checkpoint)),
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

  /** It must work when storage does not, so the best checkpoint comes along only if it is in memory or can be read. */
  async zipRun(): Promise<Blob> {
    const last = this.#lastCheckpoint();
    const { id, store } = this.#saved!;
    if (store?.unstoredBest) return packRun(last, store.unstoredBest);
    const [, best] = id === undefined ? [] : await readLastAndBest(id).catch(() => []);
    // Another tab may have gone on with the run.
    return packRun(last, best && best.history.metrics.length <= last.history.metrics.length ? best : undefined);
  }

  async #train(setup: Omit<Setup, 'onCheckpoint'>, id?: string, checkpoint?: Checkpoint): Promise<void> {
    const config = JSON.stringify(setup.config);
    const calls = this.#unfinished?.config === config ? this.#unfinished.calls : [];
    const onCheckpoint: Setup['onCheckpoint'] = (latest) =>
      (this.#saved = { checkpoint: latest, id, store: setup.store });
    const session = (this.#session = new TrainingSession({ ...setup, calls, onCheckpoint }, this.#pace, checkpoint));
    try {
      await session.complete();
    } finally {
      const { run } = session;
      if (run?.ledger) this.#unfinished = run.phase === 'finished' ? undefined : { config, calls: run.ledger.save() };
      this.#session = undefined;
    }
  }

  #lastCheckpoint(): Checkpoint {
    if (!this.#saved) throw new InputError('There is no agent yet. Press Train first.');
    return this.#saved.checkpoint;
  }
}
