import { range } from '../core/arrays.ts';
import type { EnvSettings, Task } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Device } from '../kernels/device.ts';
import type { Architecture } from '../models/architecture.ts';
import { initialWeights } from '../models/initial-weights.ts';
import { TinyLearner } from '../models/tiny-learner.ts';
import { WordTokenizer } from '../models/tokenizer.ts';
import type { Config } from './config.ts';
import type { EnvBatch } from './env-batch.ts';
import { Prompter } from './prompter.ts';
import { playPolicy, type Stage } from './rollouts.ts';

/** Where an agent thinks and where it acts. */
export interface Hosts {
  device: Device;
  envs: EnvBatch;
}

/** All that an agent needs in order to play. */
export interface Policy {
  config: Config;
  vocabulary: readonly string[];
  weights: Float32Array;
}

export function architectureOf({ config, vocabulary }: Omit<Policy, 'weights'>): Architecture {
  return { ...config.model, vocabulary: vocabulary.length };
}

export function untrainedPolicy(config: Config): Policy {
  const vocabulary = WordTokenizer.over(environmentNamed(config.env.name).view.words).words;
  return {
    config,
    vocabulary,
    weights: initialWeights(architectureOf({ config, vocabulary }), new Random(config.seed, 'weights')),
  };
}

/** A policy on a device, wired to its environment. */
export class Agent implements Stage {
  readonly envs: EnvBatch;
  readonly settings: EnvSettings;
  readonly learner: TinyLearner;
  readonly prompter: Prompter;
  readonly #config: Config;

  constructor({ device, envs }: Hosts, policy: Policy) {
    const { config, vocabulary, weights } = policy;
    this.#config = config;
    this.envs = envs;
    this.settings = config.env;
    this.learner = new TinyLearner(device, architectureOf(policy), weights);
    this.prompter = new Prompter(environmentNamed(config.env.name).view, new WordTokenizer(vocabulary), config.rollout);
  }

  /** The same tasks whatever the run's seed, so that runs can be compared. */
  playHeldOut(): Promise<Episode[]> {
    const { env, evaluation } = this.#config;
    const tasks = range(evaluation.episodes).map((i) => environmentNamed(env.name).task(env, 'heldOut', i));
    return this.#play(tasks, env, (i) => i);
  }

  /** Tasks from files, at their customary step limit. Each plays the same whichever others come with it. */
  playFiles(tasks: readonly Task[]): Promise<Episode[]> {
    const { maxSteps } = environmentNamed(this.settings.name).files;
    return this.#play(tasks, { ...this.settings, maxSteps }, (i) => JSON.stringify(tasks[i]));
  }

  async #play(
    tasks: readonly Task[],
    settings: EnvSettings,
    identify: (index: number) => string | number,
  ): Promise<Episode[]> {
    const { seed, evaluation } = this.#config;
    const assignments = tasks.map((task, i) => ({
      task,
      group: String(i),
      random: new Random(seed, 'evaluation', identify(i)),
    }));
    const rollouts = await playPolicy({ ...this, settings }, assignments, evaluation.temperature);
    return rollouts.map(({ episode }) => episode);
  }
}
