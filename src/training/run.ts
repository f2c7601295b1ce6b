/** The phases of a run, and its state between any two steps. */
import { KL_REFERENCE, type IterationResult } from '../algorithms/method.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { episodesOf } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import { environmentNamed, isExternal } from '../envs/registry.ts';
import type { LearnerState } from '../models/learner.ts';
import { ChatAgent, createAgent, LearningAgent, type Agent } from './agent.ts';
import { measureBaselines } from './baselines.ts';
import { stageConfigs, type Config } from './config/config.ts';
import { chatRoles, policyKind, warmStepsOf } from './config/roles.ts';
import { promptContext, weightContext, withStageSettings, type EpisodeLog } from './context.ts';
import { nextStage, runStateOf } from './curriculum.ts';
import type { Outcome } from './evaluation.ts';
import { MAX_TRAINED_PARAMETERS, type Checkpoint } from './files/checkpoint.ts';
import { progressOf, type History } from './history.ts';
import { metricsOf, type Metrics } from './metrics.ts';
import { untrainedPolicy, type Policy } from './policy.ts';
import type { Resources } from './resources.ts';
import { CallLedger } from './rollout/call-ledger.ts';
import { testsOf } from './rollout/script-runner.ts';
import { policyFrom, type StartingPoint } from './starting-point.ts';
import { hasSettled, validationTasksOf } from './validation.ts';
import { Validator } from './validator.ts';
import { warmUp } from './warm-start.ts';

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
  readonly #validator?: Validator;
  #memory: unknown;
  readonly #outline: Pick<Policy, 'vocabulary' | 'adapter'>;
  readonly #spent = { episodes: 0, steps: 0 };
  /** Seconds for the whole run at the speed of the last iterations. */
  #pace?: number;
  /** As it was before the step that is under way, or that failed. */
  #beforeStep?: Checkpoint;

  /** `config` may differ from the checkpoint's in its number of iterations. `from` counts only without a checkpoint. */
  constructor(
    resources: Resources,
    readonly config: Config,
    checkpoint?: Checkpoint,
    from?: StartingPoint,
  ) {
    if (policyKind(config) === 'chat') this.ledger = new CallLedger(checkpoint?.calls);
    this.resources = { ...resources, chats: this.ledger?.wrapEach(resources.chats, config) ?? resources.chats };
    this.#memory = checkpoint?.memory;
    const policy = checkpoint ?? (from ? policyFrom(from, config) : untrainedPolicy(config, resources));
    if (policy.weights.length > MAX_TRAINED_PARAMETERS) {
      const [count, most] = [policy.weights.length, MAX_TRAINED_PARAMETERS].map((n) => n.toLocaleString('en'));
      throw new InputError(`This run trains ${count} parameters, and at most ${most} can be saved. Lower the rank.`);
    }
    this.#outline = { vocabulary: policy.vocabulary, adapter: policy.adapter };
    this.agent = createAgent(this.resources, policy);
    if (this.agent instanceof LearningAgent) this.actor = this.agent;
    if (checkpoint) this.actor?.learner.load(checkpoint);
    this.history = structuredClone(checkpoint?.history) ?? {
      ...(from && { startedFrom: from.name }),
      ...(validationTasksOf(config).length > 0 && { validation: { warmStart: [], learning: [] } }),
      warmSteps: 0,
      metrics: [],
      seconds: 0,
    };
    if (this.history.validation) this.#validator = new Validator(this.resources, config, this.actor!, this.history);
    for (const metrics of this.history.metrics) this.#charge(metrics);
    if (this.progress < 1) delete this.history.after;
  }

  get progress(): number {
    return progressOf(this.config, this.history.metrics, this.#spent);
  }

  /** What `advance` will do next. */
  get phase(): RunEvent['phase'] | 'finished' {
    const { warmSteps, validation, before, after } = this.history;
    if (!before && warmSteps < warmStepsOf(this.config) && !hasSettled(validation?.warmStart)) return 'warmStart';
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
    const usesOthers = chatRoles(config).length > 0 || isExternal(config.env) || config.plugin || testsOf(config);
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
    if (phase === 'warmStart') event = await this.#warmUp();
    else if (phase === 'learning') event = await this.#iterate();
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

  #charge({ episodes = 0, envSteps }: Metrics): void {
    this.#spent.episodes += episodes;
    this.#spent.steps += envSteps;
  }

  async #warmUp(): Promise<RunEvent> {
    const { resources, config, actor, history } = this;
    const costsCalls = environmentNamed(config.env.name).scoredOutside?.(config.env);
    if (this.#validator && history.warmSteps === 0 && !costsCalls) {
      history.untrained = (await actor!.evaluate()).success;
    }
    const [first] = stageConfigs(config);
    const done = await withStageSettings(resources, config, first, () => warmUp(resources, first, actor!, history));
    await this.#validator?.followWarmStart();
    return { phase: 'warmStart', ...done };
  }

  /** What is known already of the weights that the run ends with. */
  async #lastOutcome(): Promise<Outcome | undefined> {
    const { before, metrics, revisions } = this.history;
    const kept = await this.#validator?.keepBest();
    if (kept !== undefined) return kept === 0 ? before : metrics[kept - 1].heldOut;
    // A chat policy is slow to measure, and may not have changed.
    return this.actor || revisions?.some((revision) => revision.kept) ? metrics.at(-1)?.heldOut : before;
  }

  async #measure(phase: 'before' | 'after'): Promise<RunEvent> {
    if (phase === 'before') {
      this.actor?.learner.copyWeights(KL_REFERENCE);
      this.actor?.learner.resetOptimizer();
      await this.#validator?.checkIteration(0);
      if (this.#validator) this.history.baselines = await measureBaselines(this.resources.envs, this.config);
    }
    const outcome = (phase === 'after' && (await this.#lastOutcome())) || (await this.agent.evaluate());
    this.history[phase] = outcome;
    return { phase, outcome };
  }

  async #iterate(): Promise<RunEvent> {
    const { resources, config, progress } = this;
    const { algorithm, evaluation } = config;
    const iteration = this.history.metrics.length + 1;
    this.#validator?.returnToLatest();
    const start = performance.now();
    const callsBefore = this.ledger?.calls ?? 0;
    const log: EpisodeLog = { played: [], demonstrated: [], validated: [] };
    const state = runStateOf(this.history.metrics, progress);
    const stage = nextStage(config, this.history.metrics);
    const staged = stageConfigs(config)[stage - 1];
    const current = { resources, config: staged, iteration, state, log };
    const method = algorithmNamed(algorithm.name);
    const result = await withStageSettings(resources, config, staged, () =>
      method.kind === 'weights'
        ? method.iterate(weightContext(current, this.actor!), algorithm, this.#memory)
        : method.iterate(promptContext(current, this.agent as ChatAgent), algorithm, this.#memory),
    );
    const seconds = (performance.now() - start) / 1000;

    // A method that learns from demonstrations plays only to be measured.
    const spent = log.demonstrated.length ? log.demonstrated : [...episodesOf(log.played), ...log.validated];
    const metrics = metricsOf(staged, iteration, { played: log.played, spent }, result.metrics);
    if (config.curriculum.length > 0) metrics.stage = stage;
    if (this.ledger) metrics.calls = this.ledger.calls - callsBefore;
    const { revision, memory } = result;
    const agent = revision?.kept ? new ChatAgent(resources, config, revision.after) : this.agent;
    if (evaluation.every > 0 && iteration % evaluation.every === 0) {
      metrics.heldOut = await agent.evaluate();
      await this.#validator?.checkIteration(iteration);
    }

    this.agent = agent;
    this.#memory = memory;
    if (revision) this.history.revisions = [...(this.history.revisions ?? []), revision];
    this.history.metrics.push(metrics);
    this.#charge(metrics);
    return { phase: 'learning', metrics, result, tokensPerSecond: metrics.tokens / seconds };
  }
}
