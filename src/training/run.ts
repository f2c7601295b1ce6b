/** The training loop, which the page and the command line share. */
import { scoreOf } from '../algorithms/credit/pools.ts';
import type { Team } from '../algorithms/instructions/revision.ts';
import { KL_REFERENCE, type IterationResult, type MethodContext } from '../algorithms/method.ts';
import { nlacRoles } from '../algorithms/nlac/cast.ts';
import type { Roles } from '../algorithms/nlac/roles.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { episodesOf } from '../algorithms/update/policy-gradient.ts';
import { cosineDecay } from '../algorithms/update/settings.ts';
import { mean } from '../core/arrays.ts';
import { agentsOf, scoringOf, type Scoring } from '../core/env.ts';
import type { Episode, Rollout } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { isOpenEnv } from '../envs/openenv.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { LearnerState } from '../models/learner.ts';
import { ChatAgent, createAgent, LearningAgent, type Agent } from './agent.ts';
import type { Config } from './config/config.ts';
import { chatRoles, policyKind, warmStepsOf } from './config/roles.ts';
import type { Outcome } from './evaluation.ts';
import { MAX_TRAINED_PARAMETERS, type Checkpoint, type History } from './files/checkpoint.ts';
import { progressOf } from './history.ts';
import { metricsOf, type Metrics } from './metrics.ts';
import { untrainedPolicy, type Policy } from './policy.ts';
import { chatClientOf, type Resources } from './resources.ts';
import { playInRounds, trainingBatch } from './rollout/batches.ts';
import { CallLedger } from './rollout/call-ledger.ts';
import { judge, judgedScoring } from './rollout/judges.ts';
import type { Assignment } from './rollout/rollouts.ts';
import { testsOf } from './rollout/script-runner.ts';
import { demonstrationsFor, updateContext, warmUp } from './warm-start.ts';

export type RunEvent =
  | { phase: 'warmStart'; step: number; loss: number }
  | { phase: 'before' | 'after'; outcome: Outcome }
  | { phase: 'learning'; metrics: Metrics; result: IterationResult; tokensPerSecond: number };

const NONE = new Float32Array();
const NO_WEIGHTS: LearnerState = { weights: NONE, moment1: NONE, moment2: NONE, copies: {}, optimizerSteps: 0 };

/** Moves in small steps, and can be saved between any two. */
export class Run {
  readonly history: History;
  /** A chat policy's calls. */
  readonly ledger?: CallLedger;
  agent: Agent;
  /** The agent, unless it is a chat model. */
  readonly actor?: LearningAgent;
  private readonly resources: Resources;
  #memory: unknown;
  #roles?: Roles;
  readonly #outline: Pick<Policy, 'vocabulary' | 'adapter'>;
  readonly #spent = { episodes: 0, steps: 0 };
  /** Seconds for the whole run at the speed of the last iterations. */
  #pace?: number;
  /** As it was before the step that is under way, or that failed. */
  #beforeStep?: Checkpoint;

  /** `config` may differ from the checkpoint's in its number of iterations. `calls` need not be paid for again. */
  constructor(
    resources: Resources,
    readonly config: Config,
    checkpoint?: Checkpoint,
    calls = checkpoint?.calls,
  ) {
    if (policyKind(config) === 'chat') this.ledger = new CallLedger(calls);
    this.resources = { ...resources, chats: this.ledger?.wrapEach(resources.chats, config) ?? resources.chats };
    this.#memory = checkpoint?.memory;
    const policy = checkpoint ?? untrainedPolicy(config, resources);
    if (policy.weights.length > MAX_TRAINED_PARAMETERS) {
      const [count, most] = [policy.weights.length, MAX_TRAINED_PARAMETERS].map((n) => n.toLocaleString('en'));
      throw new InputError(`This run trains ${count} parameters, and at most ${most} can be saved. Lower the rank.`);
    }
    this.#outline = { vocabulary: policy.vocabulary, adapter: policy.adapter };
    this.agent = createAgent(this.resources, policy);
    if (this.agent instanceof LearningAgent) this.actor = this.agent;
    if (checkpoint) this.actor?.learner.load(checkpoint);
    this.history = structuredClone(checkpoint?.history) ?? { warmSteps: 0, metrics: [], seconds: 0 };
    for (const metrics of this.history.metrics) this.#charge(metrics);
    if (this.progress < 1) delete this.history.after;
  }

  get progress(): number {
    return progressOf(this.config, this.history.metrics, this.#spent);
  }

  /** What `advance` will do next. */
  get phase(): RunEvent['phase'] | 'finished' {
    const { warmSteps, before, after } = this.history;
    if (!before && warmSteps < warmStepsOf(this.config)) return 'warmStart';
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

  /**
   * Whether a step can be dropped halfway. That takes a copy of the state before each one, which is worth it where a step
   * is slow, or waits on a service or on somebody's code. Other steps fail only with the device or by diverging.
   */
  get canDropStep(): boolean {
    const { config } = this;
    const usesOthers = chatRoles(config).length > 0 || isOpenEnv(config.env) || config.plugin || testsOf(config);
    return Boolean(usesOthers) || policyKind(config) === 'pretrained';
  }

  /** What to save in place of a step that has failed or is being dropped. It keeps the replies that the step had got. */
  get withoutStep(): Checkpoint | undefined {
    return this.#beforeStep && { ...this.#beforeStep, ...(this.ledger && { calls: this.ledger.save() }) };
  }

  /** If it throws, weights are left in mid-step, and only `withoutStep` may be saved. */
  async advance(): Promise<RunEvent> {
    const { phase, progress } = this;
    if (phase === 'finished') throw new Error('The run has finished.');
    if (this.canDropStep) this.#beforeStep = await this.checkpoint();
    const start = performance.now();
    let event: RunEvent;
    if (phase === 'warmStart') {
      event = { phase, ...(await warmUp(this.resources, this.config, this.actor!, this.history)) };
    } else if (phase === 'learning') event = await this.#iterate();
    else event = await this.#measure(phase);
    this.#beforeStep = undefined;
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
    const state = (await this.actor?.learner.save()) ?? NO_WEIGHTS;
    const texts = this.agent instanceof ChatAgent && { policies: this.agent.policies, calls: this.ledger!.save() };
    return {
      config: this.config,
      ...this.#outline,
      device: this.resources.device.kind,
      history,
      memory: this.#memory,
      ...texts,
      ...state,
    };
  }

  get #scoring(): Scoring {
    const { env, judges, plugin } = this.config;
    const scoring = judges.criteria.length
      ? judgedScoring(judges.criteria)
      : scoringOf(environmentNamed(env.name), env);
    return plugin?.reward ? { ...scoring, weights: [1] } : scoring;
  }

  #charge({ episodes = 0, envSteps }: Metrics): void {
    this.#spent.episodes += episodes;
    this.#spent.steps += envSteps;
  }

  /** The policy plays, and any judges or a plugin replace its rewards. */
  async #play(
    assignments: readonly Assignment[],
    log: Episode[],
    agent = this.agent,
    temperature = this.config.rollout.temperature,
  ): Promise<Rollout[]> {
    const { resources, config } = this;
    const rollouts = await agent.play(assignments, temperature);
    log.push(...episodesOf(rollouts));
    const { criteria } = config.judges;
    let judged = episodesOf(rollouts);
    if (criteria.length > 0) judged = await judge(chatClientOf(resources, config, 'judge'), criteria, judged);
    if (config.plugin?.reward) judged = await resources.plugin!.reward(judged);
    return rollouts.map((rollout, i) => ({ ...rollout, episode: judged[i] }));
  }

  async #measure(phase: 'before' | 'after'): Promise<RunEvent> {
    if (phase === 'before') {
      this.actor?.learner.copyWeights(KL_REFERENCE);
      this.actor?.learner.resetOptimizer();
    }
    const { before, metrics, revisions } = this.history;
    // A chat policy is slow to measure, and may not have changed.
    const known = this.actor || revisions?.some(({ kept }) => kept) ? metrics.at(-1)?.heldOut : before;
    const outcome = known ?? (await this.agent.evaluate());
    this.history[phase] = outcome;
    return { phase, outcome };
  }

  #team(log: Episode[]): Team {
    const { resources, config } = this;
    const environment = environmentNamed(config.env.name);
    return {
      agents: agentsOf(environment, config.env),
      briefing: environment.briefing(config.env),
      policies: (this.agent as ChatAgent).policies,
      chatFor: (role) => chatClientOf(resources, config, role).chat,
      report: resources.report,
      validate: async (policies, tasks) => {
        const assignments = trainingBatch(config, 'validation', 0, { tasks, groupSize: 1 });
        const rollouts = await this.#play(
          assignments,
          log,
          new ChatAgent(resources, config, policies),
          config.evaluation.temperature,
        );
        return mean(episodesOf(rollouts).map(scoreOf));
      },
    };
  }

  /** Whatever the method plays is added to `log`. */
  #methodContext(iteration: number, log: Record<'played' | 'demonstrated' | 'validated', Episode[]>): MethodContext {
    const { resources, config, progress, actor } = this;
    const { seed, rollout, loss, dynamics, optimizer } = config;
    const { tasks, groupSize, temperature } = rollout;
    const rateShare = optimizer.schedule === 'cosine' ? cosineDecay(progress) : 1;
    return {
      // Only a method that plays by chat has no actor, and it uses none of this.
      ...updateContext(actor ?? ({} as LearningAgent), config),
      iteration,
      device: resources.device,
      random: new Random(seed, 'update', iteration),
      loss,
      optimizer: { ...optimizer, learningRate: optimizer.learningRate * rateShare },
      dynamics: {
        state: dynamics.stateWeight * cosineDecay(progress, dynamics.stateDecay),
        inverse: dynamics.inverseWeight * cosineDecay(progress, dynamics.inverseDecay),
      },
      scoring: this.#scoring,
      temperature,
      batch: { tasks, groupSize },
      rollout: (batch = rollout) =>
        playInRounds(config, iteration, batch, (assignments) => this.#play(assignments, log.played)),
      demonstrate: () =>
        demonstrationsFor(
          resources,
          config,
          actor!,
          trainingBatch(config, 'demonstration', iteration, { tasks: tasks * groupSize, groupSize: 1 }),
          log.demonstrated,
        ),
      nlacRoles: () => (this.#roles ??= nlacRoles(resources, config, actor!)),
      plugin: resources.plugin,
      team: () => this.#team(log.validated),
    };
  }

  async #iterate(): Promise<RunEvent> {
    const { algorithm, evaluation } = this.config;
    const iteration = this.history.metrics.length + 1;
    const start = performance.now();
    const callsBefore = this.ledger?.calls ?? 0;
    const log = { played: [], demonstrated: [], validated: [] };
    const result = await algorithmNamed(algorithm.name).iterate(
      this.#methodContext(iteration, log),
      algorithm,
      this.#memory,
    );
    const tokensPerSecond = (1000 * result.update.tokens) / (performance.now() - start);

    // A method that learns from demonstrations plays only to be measured.
    const metrics = metricsOf(
      iteration,
      result,
      log.played,
      log.demonstrated.length ? log.demonstrated : [...log.played, ...log.validated],
    );
    if (this.ledger) metrics.calls = this.ledger.calls - callsBefore;
    const { revision, memory } = result;
    const agent = revision?.kept ? new ChatAgent(this.resources, this.config, revision.after) : this.agent;
    if (evaluation.every > 0 && iteration % evaluation.every === 0) metrics.heldOut = await agent.evaluate();

    [this.agent, this.#memory] = [agent, memory];
    if (revision) this.history.revisions = [...(this.history.revisions ?? []), revision];
    this.history.metrics.push(metrics);
    this.#charge(metrics);
    return { phase: 'learning', metrics, result, tokensPerSecond };
  }
}
