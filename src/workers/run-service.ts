/** The page's work on stored runs, apart from training them. */
import type { PerStep } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { LearningAgent } from '../training/agent.ts';
import { scriptedOutcome } from '../training/comparison/contenders.ts';
import type { Config } from '../training/config/config.ts';
import { policyKind } from '../training/config/roles.ts';
import { loadForReplies, precisionOf } from '../training/cost/cost-estimate.ts';
import type { Outcome } from '../training/evaluation.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { packModel } from '../training/files/model-export.ts';
import { oneUpdate, standIn, type Shift } from '../training/inspect/one-update.ts';
import type { CreditedEpisode } from '../training/inspect/sample-group.ts';
import { standInSample, tokenSample, type TokenSample } from '../training/inspect/token-sample.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice } from './browser-resources.ts';
import { BrowserStore } from './run-store/browser-store.ts';
import { newId, type StoredRun } from './run-store/database.ts';
import { findRun } from './run-store/entries.ts';
import { readGroup, readReviews, type LatestReviews } from './run-store/groups.ts';
import { lastCheckpointOf, readCheckpoint, readLastAndBest, type RunHandle } from './run-store/run-reader.ts';
import { exportAll, exportRun, importFile, importFolder } from './run-store/transfer.ts';

export interface OpenedRun extends Pick<Checkpoint, 'config' | 'history'> {
  entry: StoredRun;
  group?: CreditedEpisode[];
  reviews?: LatestReviews;
}

export class RunService {
  async read(id: string): Promise<Pick<Checkpoint, 'config' | 'history'>> {
    const { config, history } = await readCheckpoint(id);
    return { config, history };
  }

  /** All that the page shows of a stored run. The entry is read first, so it is never newer than the rest. */
  async open(id: string): Promise<OpenedRun> {
    const entry = await findRun(id);
    if (!entry || entry.deleted) throw new InputError('That run is no longer in browser storage. Choose another.');
    const { config, history } = await readCheckpoint(id);
    return {
      entry,
      config,
      history,
      group: await readGroup(id, history.metrics.length),
      reviews: await readReviews(id),
    };
  }

  async packModel(run: RunHandle): Promise<Blob> {
    return packModel(await lastCheckpointOf(run));
  }

  readonly pack = exportRun;
  readonly packAll = exportAll;
  readonly import = importFile;
  readonly importFolder = importFolder;

  async copyBest({ id, name, detail, preset, trusted }: StoredRun): Promise<void> {
    const card = { id: newId(), name: `${name}, best`, detail, preset, trusted };
    const [last, best = last] = await readLastAndBest(id);
    await new BrowserStore(card).save(best, { state: 'stopped' });
  }

  scripted(config: Config, openSandbox?: OpenSandbox): Promise<Outcome | undefined> {
    return scriptedOutcome(config, openSandbox);
  }

  /** It is wanted while a person types, so a model that must be loaded gets a stand-in. */
  async tokenSample(group: CreditedEpisode[], advantages: PerStep, runId?: string): Promise<TokenSample> {
    const checkpoint = runId === undefined ? undefined : await readCheckpoint(runId);
    return withBrowserDevice('cpu', async (device) => {
      if (!checkpoint?.history.before || policyKind(checkpoint.config) !== 'tiny') {
        return standInSample(device, group, advantages);
      }
      const agent = new LearningAgent({ device, envs: new LocalEnvBatch() }, checkpoint);
      agent.learner.load(checkpoint);
      agent.learner.resetOptimizer();
      const sample = await tokenSample(agent, checkpoint.config, group, advantages);
      return { ...sample, iteration: checkpoint.history.metrics.length };
    });
  }

  /** On a copy of the run's last checkpoint, whose `iteration` is returned. Without weights, on a stand-in. */
  async stepUpdate(
    group: CreditedEpisode[],
    advantages: PerStep,
    run?: { id: string; device: DeviceChoice; access: Access },
  ): Promise<Shift & { iteration?: number }> {
    const checkpoint = run && (await readCheckpoint(run.id));
    if (!run || !checkpoint || policyKind(checkpoint.config) === 'chat') {
      return withBrowserDevice('cpu', async (device) => {
        const actor = standIn(device, group);
        return oneUpdate(actor, actor.config, actor.group, advantages);
      });
    }
    const { config, adapter, history } = checkpoint;
    return withBrowserDevice(adapter ? run.device : 'cpu', async (device) => {
      const platform = browserPlatform(run.access);
      const { model, context } = config.pretrained;
      const precision = precisionOf(config, true);
      const base =
        adapter && (await loadForReplies(device, platform.locate(model, true), context, platform, precision));
      const agent = new LearningAgent({ device, base, envs: new LocalEnvBatch() }, checkpoint);
      return { ...(await oneUpdate(agent, config, group, advantages)), iteration: history.metrics.length };
    });
  }
}
