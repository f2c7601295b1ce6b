/** Inference with a run's last checkpoint. It has a worker apart from the trainer's, so a run can be tried while one trains. */
import type { Observation, Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { readFileText } from '../core/parse.ts';
import type { Watch } from '../core/progress.ts';
import { Random } from '../core/random.ts';
import { environmentNamed, taskFilesOf } from '../envs/registry.ts';
import type { Device } from '../kernels/device.ts';
import { MAX_TINY_CONTEXT } from '../models/architecture.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { createAgent, type Agent, type Answer } from '../training/agent.ts';
import type { Config } from '../training/config/config.ts';
import { policyKind } from '../training/config/roles.ts';
import { loadForReplies, precisionOf } from '../training/cost/cost-estimate.ts';
import { iterationsOf, type Checkpoint } from '../training/files/checkpoint.ts';
import { openRole, withModels, type Platform, type Resources } from '../training/resources.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { playTasks, type Tasks } from './agent-tasks.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice, withBrowserResources } from './browser-resources.ts';
import { LoadedModel } from './loaded-model.ts';
import { lastCheckpointOf, type RunHandle } from './run-store/run-reader.ts';

/** An episode so far, as one agent has seen it. There is one observation more than there are actions. */
export interface Situation {
  observations: Observation[];
  actions: string[];
  seed: number;
}

export interface Answers {
  /** Of the checkpoint that answered. */
  iteration: number;
  own: Answer;
  /** Of a pretrained model without its adapter. */
  base?: Answer;
}

interface Player {
  iteration: number;
  agent: Agent;
  base?: Agent;
}

/** Answering needs no judge, sandbox or server of the environment's. */
async function policyModels(device: Device, config: Config, platform: Platform): Promise<Partial<Resources>> {
  const kind = policyKind(config);
  if (kind === 'tiny') return {};
  if (kind === 'chat') return { chats: { policy: await openRole(device, config, 'policy', platform) } };
  const files = platform.locate(config.pretrained.model, true);
  return { base: await loadForReplies(device, files, config.pretrained.context, platform, precisionOf(config, true)) };
}

/** A new prompt may be longer than any row. An episode of several steps must be cut where training cut it. */
function withRoomToAsk(checkpoint: Checkpoint): Checkpoint {
  const { config } = checkpoint;
  if (policyKind(config) !== 'tiny' || !environmentNamed(config.env.name).asking?.(config.env)) return checkpoint;
  return { ...checkpoint, config: { ...config, model: { ...config.model, context: MAX_TINY_CONTEXT } } };
}

export class AgentService {
  readonly #player = new LoadedModel<Player>();
  #asking = new AbortController();
  #playing = new AbortController();
  /** A model takes one question at a time. */
  #queue: Promise<unknown> = Promise.resolve();
  #report?: Watch['report'];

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

  async play(
    run: RunHandle,
    tasks: Tasks,
    access: Access,
    report: Watch['report'],
    openSandbox?: OpenSandbox,
  ): Promise<{ iteration: number; episodes: Episode[] }> {
    this.#playing = new AbortController();
    const platform = { ...browserPlatform(access, { report, signal: this.#playing.signal }), openSandbox };
    const checkpoint = await lastCheckpointOf(run);
    const episodes = await withBrowserResources(checkpoint.device, (bare) =>
      withModels(bare, checkpoint.config, 'play', platform, (resources) =>
        playTasks(createAgent(resources, checkpoint), tasks),
      ),
    );
    return { iteration: iterationsOf(checkpoint), episodes };
  }

  /** What the agent does next, drawn as in an evaluation. */
  act(run: RunHandle, situation: Situation, access: Access, report: Watch['report']): Promise<string> {
    const { observations, actions, seed } = situation;
    return this.#withPlayer(run, access, report, ({ agent }) =>
      agent.act(observations, actions, new Random(seed, actions.length)),
    );
  }

  answer(run: RunHandle, situation: Situation, access: Access, report: Watch['report']): Promise<Answers> {
    const { observations, actions, seed } = situation;
    const ask = (agent: Agent): Promise<Answer> =>
      agent.answer(observations, actions, new Random(seed, actions.length));
    return this.#withPlayer(run, access, report, async ({ iteration, agent, base }) => ({
      iteration,
      own: await ask(agent),
      base: base && (await ask(base)),
    }));
  }

  /** Ends a download, or a call to a chat model. */
  cancel(work: 'asking' | 'playing'): void {
    if (work === 'playing') return this.#playing.abort();
    this.#asking.abort();
    this.rest();
  }

  /** Undefined unless the run is of a pretrained model. */
  async adapter(run: RunHandle): Promise<Adapter | undefined> {
    const { adapter: shape, weights } = await lastCheckpointOf(run);
    return shape && { shape, weights };
  }

  /** Frees the model's memory, once it has answered. */
  rest(): void {
    this.#queue = this.#queue.then(() => this.#player.release());
  }

  #withPlayer<T>(
    run: RunHandle,
    access: Access,
    report: Watch['report'],
    work: (player: Player) => Promise<T>,
  ): Promise<T> {
    const done = this.#queue.then(async () => {
      this.#report = report;
      return work(await this.#load(run, access));
    });
    this.#queue = done.catch(() => undefined);
    return done;
  }

  /** A tiny model's decision is too little work for a GPU. */
  #load(run: RunHandle, access: Access): Promise<Player> {
    const key = JSON.stringify([run.id, run.revision, run.unsaved?.last.history.seconds, access.keys]);
    return this.#player.get(key, async (use) => {
      this.#asking = new AbortController();
      const platform = browserPlatform(access, {
        report: (activity) => this.#report?.(activity),
        signal: this.#asking.signal,
      });
      const checkpoint = withRoomToAsk(await lastCheckpointOf(run));
      const { config, weights } = checkpoint;
      await withBrowserDevice(policyKind(config) === 'tiny' ? 'cpu' : checkpoint.device, async (device) => {
        const resources = { device, envs: new LocalEnvBatch(), ...(await policyModels(device, config, platform)) };
        try {
          await use({
            iteration: iterationsOf(checkpoint),
            agent: createAgent(resources, checkpoint),
            // An adapter of zeros leaves the base model as it is, and gives it the very same prompt.
            base:
              resources.base && createAgent(resources, { ...checkpoint, weights: new Float32Array(weights.length) }),
          });
        } finally {
          resources.chats?.policy?.close();
          resources.base?.close();
        }
      });
    });
  }
}
