/** The training loop, which the page and the command line share. */
import { imitate } from '../algorithms/imitation.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { updateSettings } from '../algorithms/settings.ts';
import { KL_REFERENCE, type IterationResult } from '../algorithms/types.ts';
import { range } from '../core/arrays.ts';
import { notFinite } from '../core/errors.ts';
import { deriveSeed, Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { Agent, untrainedPolicy, type Hosts } from './agent.ts';
import type { Checkpoint, History } from './checkpoint.ts';
import type { Config } from './config.ts';
import { metricsOf, outcomeOf, type Metrics, type Outcome } from './metrics.ts';
import { playPolicy, playScripted, type Assignment } from './rollouts.ts';

export type RunEvent =
  | { phase: 'warmStart'; step: number; loss: number }
  | { phase: 'before' | 'after'; outcome: Outcome }
  | { phase: 'learning'; metrics: Metrics; result: IterationResult; tokensPerSecond: number };

/** Moves in small steps, and can be saved between any two. */
export class Run {
  readonly history: History;
  readonly #agent: Agent;
  readonly #vocabulary: readonly string[];
  /** Seconds per iteration, smoothed. */
  #pace?: number;

  /** `config` may differ from the checkpoint's in its number of iterations. */
  constructor(
    private readonly hosts: Hosts,
    readonly config: Config,
    checkpoint?: Checkpoint,
  ) {
    const policy = checkpoint ?? untrainedPolicy(config);
    this.#vocabulary = policy.vocabulary;
    this.#agent = new Agent(hosts, policy);
    if (checkpoint) this.#agent.learner.load(checkpoint);
    this.history = structuredClone(checkpoint?.history) ?? { warmSteps: 0, metrics: [], seconds: 0 };
    if (this.history.metrics.length < config.iterations) delete this.history.after;
  }

  /** What `advance` will do next. */
  get phase(): RunEvent['phase'] | 'finished' {
    const { warmSteps, before, metrics, after } = this.history;
    if (warmSteps < this.config.warmStart.steps) return 'warmStart';
    if (!before) return 'before';
    if (metrics.length < this.config.iterations) return 'learning';
    return after ? 'finished' : 'after';
  }

  /** Unknown until an iteration has been timed. */
  get secondsLeft(): number | undefined {
    return this.#pace && this.#pace * (this.config.iterations - this.history.metrics.length);
  }

  /** Whether the step that gave this event is one to save after. */
  wantsCheckpoint(event: RunEvent): boolean {
    if (event.phase === 'learning') return event.metrics.iteration % this.config.checkpointEvery === 0;
    return event.phase !== 'warmStart' || event.step % 1000 === 0;
  }

  /** If it throws, the run is left in mid-step and must not be saved. */
  async advance(): Promise<RunEvent> {
    const { phase } = this;
    if (phase === 'finished') throw new Error('The run has finished.');
    const start = performance.now();
    let event: RunEvent;
    if (phase === 'warmStart') event = await this.#warmUp();
    else if (phase === 'learning') event = await this.#iterate();
    else event = await this.#measure(phase);
    const seconds = (performance.now() - start) / 1000;
    this.history.seconds += seconds;
    if (phase === 'learning') this.#pace = 0.9 * (this.#pace ?? seconds) + 0.1 * seconds;
    return event;
  }

  async checkpoint(): Promise<Checkpoint> {
    const history = { ...this.history, metrics: [...this.history.metrics] };
    const { learner } = this.#agent;
    const state = await learner.save();
    // An update can ruin the model without a bad loss of its own, and that must not replace a good checkpoint.
    const tokens = range(Math.min(learner.context, this.#vocabulary.length));
    const [probe] = await learner.score([{ tokens, targets: tokens.slice(1).map((position) => ({ position })) }], 1);
    const overflows = (weight: number): boolean => !Number.isFinite(Math.fround(weight * weight));
    if (!probe.every(Number.isFinite) || state.weights.some(overflows)) throw notFinite('The model');
    return { config: this.config, vocabulary: this.#vocabulary, device: this.hosts.device.kind, history, ...state };
  }

  /** Batch `index` of a stream of training tasks. It depends on nothing that happened before. */
  #assign(stream: string, index: number, tasks: number, groupSize: number): Assignment[] {
    const { seed, env } = this.config;
    const first = deriveSeed(seed, stream) + index * tasks;
    return range(tasks).flatMap((i) => {
      const task = environmentNamed(env.name).task(env, 'train', first + i);
      return range(groupSize).map((member) => ({
        task,
        group: String(i),
        random: new Random(seed, stream, index, i, member),
      }));
    });
  }

  async #warmUp(): Promise<RunEvent> {
    const { seed, warmStart, rollout } = this.config;
    const step = this.history.warmSteps + 1;
    const demonstrations = await playScripted(this.#agent, this.#assign('warmStart', step, warmStart.episodes, 1));
    // Apart from config.optimizer, so that runs which differ only in their RL settings share one warm start.
    const optimizer = updateSettings.parse({ learningRate: warmStart.learningRate, minibatches: 1 });
    const random = new Random(seed, 'warmStart', step);
    const { loss } = await imitate(
      { learner: this.#agent.learner, random, optimizer, maxReplyTokens: rollout.maxReplyTokens },
      demonstrations,
    );
    this.history.warmSteps = step;
    return { phase: 'warmStart', step, loss };
  }

  async #measure(phase: 'before' | 'after'): Promise<RunEvent> {
    if (phase === 'before') {
      this.#agent.learner.copyWeights(KL_REFERENCE);
      this.#agent.learner.resetOptimizer();
    }
    const outcome = this.history.metrics.at(-1)?.heldOut ?? outcomeOf(await this.#agent.playHeldOut());
    this.history[phase] = outcome;
    return { phase, outcome };
  }

  async #iterate(): Promise<RunEvent> {
    const { seed, algorithm, rollout, loss, optimizer, evaluation } = this.config;
    const { tasks, temperature, maxReplyTokens } = rollout;
    const agent = this.#agent;
    const iteration = this.history.metrics.length + 1;
    const start = performance.now();
    const result = await algorithmNamed(algorithm.name).iterate(
      {
        learner: agent.learner,
        device: this.hosts.device,
        random: new Random(seed, 'update', iteration),
        loss,
        optimizer,
        temperature,
        maxReplyTokens,
        rollout: (groupSize = rollout.groupSize) =>
          playPolicy(agent, this.#assign('rollout', iteration, tasks, groupSize), temperature),
        demonstrate: () => playScripted(agent, this.#assign('demonstration', iteration, tasks * rollout.groupSize, 1)),
      },
      algorithm,
    );
    const tokensPerSecond = (1000 * result.update.tokens) / (performance.now() - start);

    const metrics = metricsOf(iteration, result);
    if (evaluation.every > 0 && iteration % evaluation.every === 0) {
      metrics.heldOut = outcomeOf(await agent.playHeldOut());
    }
    this.history.metrics.push(metrics);
    return { phase: 'learning', metrics, result, tokensPerSecond };
  }
}
