/** The training loop, which the page and the command line share. */
import { imitate } from '../algorithms/imitation.ts';
import { episodesOf } from '../algorithms/policy-gradient.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { cosineDecay } from '../algorithms/schedule.ts';
import { updateSettings } from '../algorithms/settings.ts';
import { KL_REFERENCE, type IterationResult, type MethodContext } from '../algorithms/types.ts';
import { scoringOf } from '../core/env.ts';
import type { Episode, Rollout } from '../core/episode.ts';
import { RunError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { LearnerState } from '../models/learner.ts';
import { counselOf, createAgent, LearningAgent, type Agent } from './agent.ts';
import { playInRounds, trainingBatch } from './batches.ts';
import { playChat } from './chat-player.ts';
import type { Checkpoint, History } from './checkpoint.ts';
import type { Config } from './config.ts';
import type { Hosts } from './hosts.ts';
import { judge, judgedScoring } from './judges.ts';
import { metricsOf, type Metrics } from './metrics.ts';
import type { Outcome } from './outcome.ts';
import { untrainedPolicy, type Policy } from './policy.ts';
import { warmStepsOf } from './roles.ts';
import { demonstrate, type Assignment } from './rollouts.ts';

export type RunEvent =
  | { phase: 'warmStart'; step: number; loss: number }
  | { phase: 'before' | 'after'; outcome: Outcome }
  | { phase: 'learning'; metrics: Metrics; result: IterationResult; tokensPerSecond: number };

const NONE = new Float32Array();
const NO_WEIGHTS: LearnerState = { weights: NONE, moment1: NONE, moment2: NONE, copies: {}, optimizerSteps: 0 };

/** Moves in small steps, and can be saved between any two. */
export class Run {
  readonly history: History;
  readonly agent: Agent;
  /** The agent, unless it is a chat model. */
  readonly trainee?: LearningAgent;
  readonly #outline: Pick<Policy, 'vocabulary' | 'adapter'>;
  readonly #spent = { episodes: 0, steps: 0 };
  /** Seconds for the whole run at the speed of the last iterations. */
  #pace?: number;

  /** `config` may differ from the checkpoint's in its number of iterations. */
  constructor(
    private readonly hosts: Hosts,
    readonly config: Config,
    checkpoint?: Checkpoint,
  ) {
    const policy = checkpoint ?? untrainedPolicy(config, hosts);
    this.#outline = { vocabulary: policy.vocabulary, adapter: policy.adapter };
    this.agent = createAgent(hosts, policy);
    if (this.agent instanceof LearningAgent) this.trainee = this.agent;
    if (checkpoint) this.trainee?.learner.load(checkpoint);
    this.history = structuredClone(checkpoint?.history) ?? { warmSteps: 0, metrics: [], seconds: 0 };
    for (const metrics of this.history.metrics) this.#charge(metrics);
    if (this.progress < 1) delete this.history.after;
  }

  /** From 0 to 1, by the iterations or by the budget, whichever is nearer its end. */
  get progress(): number {
    const { iterations, budget } = this.config;
    const spent = (['episodes', 'steps'] as const).map((unit) => (budget[unit] ? this.#spent[unit] / budget[unit] : 0));
    return Math.min(1, Math.max(iterations ? this.history.metrics.length / iterations : 1, ...spent));
  }

  /** What `advance` will do next. */
  get phase(): RunEvent['phase'] | 'finished' {
    const { warmSteps, before, after } = this.history;
    if (warmSteps < warmStepsOf(this.config)) return 'warmStart';
    if (!before) return 'before';
    if (this.progress < 1) return 'learning';
    return after ? 'finished' : 'after';
  }

  /** Unknown until an iteration has been timed. */
  get secondsLeft(): number | undefined {
    return this.#pace && this.#pace * (1 - this.progress);
  }

  /** Whether the step that gave this event is one to save after. */
  wantsCheckpoint(event: RunEvent): boolean {
    if (event.phase === 'learning') return event.metrics.iteration % this.config.checkpointEvery === 0;
    return event.phase !== 'warmStart' || event.step % 1000 === 0;
  }

  /** If it throws, the run is left in mid-step and must not be saved. */
  async advance(): Promise<RunEvent> {
    const { phase, progress } = this;
    if (phase === 'finished') throw new Error('The run has finished.');
    const start = performance.now();
    let event: RunEvent;
    if (phase === 'warmStart') event = await this.#warmUp();
    else if (phase === 'learning') event = await this.#iterate();
    else event = await this.#measure(phase);
    const seconds = (performance.now() - start) / 1000;
    this.history.seconds += seconds;
    if (phase === 'learning' && this.progress < 1) {
      const pace = seconds / (this.progress - progress);
      this.#pace = 0.9 * (this.#pace ?? pace) + 0.1 * pace;
    }
    return event;
  }

  async checkpoint(): Promise<Checkpoint> {
    const history = { ...this.history, metrics: [...this.history.metrics] };
    const state = (await this.trainee?.learner.save()) ?? NO_WEIGHTS;
    return { config: this.config, ...this.#outline, device: this.hosts.device.kind, history, ...state };
  }

  #charge({ episodes = 0, envSteps }: Metrics): void {
    this.#spent.episodes += episodes;
    this.#spent.steps += envSteps;
  }

  /** Only a method that plays by chat has no trainee, and it uses none of this. */
  #lent(): Pick<MethodContext, 'learner' | 'inverseRows' | 'maxReplyTokens'> {
    const { learner, prompter } = this.trainee ?? ({} as LearningAgent);
    return {
      learner,
      inverseRows: (sequence, episode) => prompter.inverseRows(sequence, episode, learner.context),
      maxReplyTokens: this.config.rollout.maxReplyTokens,
    };
  }

  /** All of the scripted player's episodes, or the chat model's successful ones. Every one played is added to `log`. */
  async #demonstrate(assignments: readonly Assignment[], log: Episode[] = []): Promise<Rollout[]> {
    const { hosts, config } = this;
    const byChat = config.warmStart.teacher === 'chat';
    const sampling = { actions: config.rollout.actions, temperature: config.evaluation.temperature };
    const rollouts = await demonstrate(
      { envs: hosts.envs, settings: config.env },
      this.trainee!,
      assignments,
      byChat ? (stage, ...rest) => playChat(stage, counselOf(hosts, config), sampling, ...rest) : undefined,
    );
    log.push(...episodesOf(rollouts));
    return rollouts.filter(({ episode }) => !byChat || episode.success);
  }

  /** The policy plays, and any judges replace its rewards. */
  async #play(assignments: readonly Assignment[], log: Episode[]): Promise<Rollout[]> {
    const { hosts, config } = this;
    const rollouts = await this.agent.play(assignments, config.rollout.temperature);
    log.push(...episodesOf(rollouts));
    if (config.judges.criteria.length === 0) return rollouts;
    const judged = await judge(counselOf(hosts, config), config.judges.criteria, episodesOf(rollouts));
    return rollouts.map((rollout, i) => ({ ...rollout, episode: judged[i] }));
  }

  async #warmUp(): Promise<RunEvent> {
    const { seed, warmStart } = this.config;
    const step = this.history.warmSteps + 1;
    const assignments = trainingBatch(this.config, 'warmStart', step, { tasks: warmStart.episodes, groupSize: 1 });
    // Apart from config.optimizer, so that runs which differ only in their RL settings share one warm start.
    const optimizer = updateSettings.parse({ learningRate: warmStart.learningRate, minibatches: 1 });
    const random = new Random(seed, 'warmStart', step);
    const lessons = await this.#demonstrate(assignments);
    const { loss } = await imitate({ ...this.#lent(), random, optimizer }, lessons, {
      state: warmStart.observations,
      inverse: warmStart.inverse,
    });
    if (warmStart.teacher === 'chat') this.history.teacherWins = (this.history.teacherWins ?? 0) + lessons.length;
    if (step === warmStart.steps && this.history.teacherWins === 0) {
      throw new RunError(
        `The chat model won none of its ${step * warmStart.episodes} episodes, so it taught nothing. ` +
          'Choose a stronger one or easier tasks, or set warmStart.teacher to script.',
      );
    }
    this.history.warmSteps = step;
    return { phase: 'warmStart', step, loss };
  }

  async #measure(phase: 'before' | 'after'): Promise<RunEvent> {
    if (phase === 'before') {
      this.trainee?.learner.copyWeights(KL_REFERENCE);
      this.trainee?.learner.resetOptimizer();
    }
    // A chat policy has not changed, and is slow to measure.
    const known = this.trainee ? this.history.metrics.at(-1)?.heldOut : this.history.before;
    const outcome = known ?? (await this.agent.evaluate());
    this.history[phase] = outcome;
    return { phase, outcome };
  }

  /** Whatever the method plays is added to `log`. */
  #methodContext(iteration: number, log: Record<'played' | 'demonstrated', Episode[]>): MethodContext {
    const { config, progress } = this;
    const { seed, env, rollout, loss, dynamics, optimizer, judges } = config;
    const { tasks, groupSize, temperature } = rollout;
    const rateShare = optimizer.schedule === 'cosine' ? cosineDecay(progress) : 1;
    return {
      ...this.#lent(),
      device: this.hosts.device,
      random: new Random(seed, 'update', iteration),
      loss,
      optimizer: { ...optimizer, learningRate: optimizer.learningRate * rateShare },
      dynamics: {
        state: dynamics.stateWeight * cosineDecay(progress, dynamics.stateDecay),
        inverse: dynamics.inverseWeight * cosineDecay(progress, dynamics.inverseDecay),
      },
      scoring: judges.criteria.length ? judgedScoring(judges.criteria) : scoringOf(environmentNamed(env.name), env),
      temperature,
      batch: { tasks, groupSize },
      rollout: (batch = rollout) =>
        playInRounds(config, iteration, batch, (assignments) => this.#play(assignments, log.played)),
      demonstrate: () =>
        this.#demonstrate(
          trainingBatch(config, 'demonstration', iteration, { tasks: tasks * groupSize, groupSize: 1 }),
          log.demonstrated,
        ),
    };
  }

  async #iterate(): Promise<RunEvent> {
    const { algorithm, evaluation } = this.config;
    const iteration = this.history.metrics.length + 1;
    const start = performance.now();
    const log = { played: [], demonstrated: [] };
    const result = await algorithmNamed(algorithm.name).iterate(this.#methodContext(iteration, log), algorithm);
    const tokensPerSecond = (1000 * result.update.tokens) / (performance.now() - start);

    // A method that learns from demonstrations plays only to be measured.
    const metrics = metricsOf(iteration, result, log.played, log.demonstrated.length ? log.demonstrated : log.played);
    if (evaluation.every > 0 && iteration % evaluation.every === 0) metrics.heldOut = await this.agent.evaluate();
    this.history.metrics.push(metrics);
    this.#charge(metrics);
    return { phase: 'learning', metrics, result, tokensPerSecond };
  }
}
