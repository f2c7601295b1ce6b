/** Inference with a run's last checkpoint. It has a worker apart from the trainer's, so a run can be tried while one trains. */
import type { Observation, Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { readFileText } from '../core/parse.ts';
import { Random } from '../core/random.ts';
import { taskFilesOf } from '../envs/registry.ts';
import type { Adapter } from '../models/pretrained/lora.ts';
import { createAgent, type Agent } from '../training/agent.ts';
import { policyKind } from '../training/config/roles.ts';
import { withModels } from '../training/resources.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import { browserPlatform, type Access } from './browser-platform.ts';
import { withBrowserDevice, withBrowserResources } from './browser-resources.ts';
import { LoadedModel } from './loaded-model.ts';
import { lastCheckpointOf, type RunHandle } from './run-store/run-reader.ts';

export class AgentService {
  readonly #player = new LoadedModel<Agent>();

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

  async playFiles(run: RunHandle, tasks: Task[], access: Access): Promise<Episode[]> {
    const checkpoint = await lastCheckpointOf(run);
    return withBrowserResources(checkpoint.device, (bare) =>
      withModels(bare, checkpoint.config, 'play', browserPlatform(access), (resources) =>
        createAgent(resources, checkpoint).playFiles(tasks),
      ),
    );
  }

  /** What the agent does next. A tiny model's decision is too little work for a GPU. */
  async act(
    run: RunHandle,
    observations: Observation[],
    actions: string[],
    seed: number,
    access: Access,
  ): Promise<string> {
    const key = JSON.stringify([run.id, run.revision, run.unsaved?.last.history.seconds]);
    const agent = await this.#player.get(key, async (use) => {
      const checkpoint = await lastCheckpointOf(run);
      const { config } = checkpoint;
      await withBrowserDevice(policyKind(config) === 'tiny' ? 'cpu' : checkpoint.device, (device) =>
        withModels({ device, envs: new LocalEnvBatch() }, config, 'play', browserPlatform(access), (resources) =>
          use(createAgent(resources, checkpoint)),
        ),
      );
    });
    return agent.act(observations, actions, new Random(seed, actions.length));
  }

  /** Undefined unless the run is of a pretrained model. */
  async adapter(run: RunHandle): Promise<Adapter | undefined> {
    const { adapter: shape, weights } = await lastCheckpointOf(run);
    return shape && { shape, weights };
  }

  /** Frees the model's memory. */
  rest(): void {
    this.#player.release();
  }
}
