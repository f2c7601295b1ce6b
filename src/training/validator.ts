/** Measures a run's model on its validation rows, and keeps the weights that did best there. */
import { CROSS_ENTROPY } from '../algorithms/update/update.ts';
import { mean } from '../core/arrays.ts';
import { scoreOf } from '../core/episode.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { LearningAgent } from './agent.ts';
import type { Config } from './config/config.ts';
import { warmStepsOf } from './config/roles.ts';
import type { History } from './history.ts';
import type { Resources } from './resources.ts';
import { answersOf } from './rollout/demonstrations.ts';
import type { Assignment } from './rollout/rollouts.ts';
import {
  bestOf,
  hasSettled,
  stepsBetweenChecks,
  validationTasksOf,
  type Check,
  type Validation,
} from './validation.ts';

const AVERAGE = 'average';
const BEST = 'best';
/** The average spans about this share of the steps so far. It does what a falling rate would, with no end in view. */
const AVERAGED_SHARE = 0.1;

export class Validator {
  constructor(
    private readonly resources: Resources,
    private readonly config: Config,
    private readonly agent: LearningAgent,
    private readonly history: History,
  ) {}

  /** After each step of the warm start. At its end, the model has the best weights. */
  async followWarmStart(): Promise<void> {
    const { config, history } = this;
    const { learner } = this.agent;
    const step = history.warmSteps;
    if (step === 1) learner.copyWeights(AVERAGE);
    else learner.blendWeights(AVERAGE, 1 / (1 + AVERAGED_SHARE * step));
    const isLast = step === warmStepsOf(config);
    if (!isLast && step % stepsBetweenChecks(config) !== 0) return;

    learner.swapWeights(AVERAGE);
    this.#add('warmStart', { step, score: await this.#score(), loss: await this.#loss() });
    learner.swapWeights(AVERAGE);
    if (isLast || hasSettled(this.#checks.warmStart)) {
      learner.swapWeights(BEST);
      for (const name of [AVERAGE, BEST]) learner.dropCopy(name);
    }
  }

  /** A reward from a judge or a plugin is not the environment's, so the environment's score cannot overrule it. */
  async checkIteration(iteration: number): Promise<void> {
    const { judges, plugin } = this.config;
    if (judges.criteria.length > 0 || plugin?.reward || this.#checks.learning.at(-1)?.step === iteration) return;
    const score = await this.#score();
    if (score !== undefined) this.#add('learning', { step: iteration, score });
  }

  /** When RL has ended. Returns the iteration whose weights the model then has. */
  async keepBest(): Promise<number> {
    const last = this.history.metrics.length;
    await this.checkIteration(last);
    const best = bestOf(this.#checks.learning)?.step ?? last;
    if (best === last || this.#checks.wentBackTo !== undefined) return best;
    this.agent.learner.swapWeights(BEST);
    this.history.validation = { ...this.#checks, wentBackTo: best };
    return best;
  }

  /** A run that is extended goes on from its last iteration, whichever weights it had ended with. */
  returnToLatest(): void {
    const { wentBackTo, ...rest } = this.#checks;
    if (wentBackTo === undefined) return;
    this.agent.learner.swapWeights(BEST);
    this.history.validation = rest;
  }

  get #checks(): Validation {
    return this.history.validation!;
  }

  /** The record is replaced, since a checkpoint may share it. */
  #add(stage: 'warmStart' | 'learning', check: Check): void {
    const checks = [...this.#checks[stage], check];
    this.history.validation = { ...this.#checks, [stage]: checks };
    if (bestOf(checks) === check) this.agent.learner.copyWeights(BEST);
  }

  #assignments(): Assignment[] {
    const { config } = this;
    return validationTasksOf(config).map((task, i) => ({
      task,
      group: String(i),
      random: new Random(config.seed, 'validation', i),
    }));
  }

  async #score(): Promise<number | undefined> {
    const { env, evaluation } = this.config;
    if (environmentNamed(env.name).scoredOutside?.(env)) return;
    const rollouts = await this.agent.play(this.#assignments(), evaluation.temperature);
    return mean(rollouts.map(({ episode }) => scoreOf(episode)));
  }

  async #loss(): Promise<number | undefined> {
    const rows = await answersOf(this.resources, this.config, this.agent, this.#assignments());
    if (rows.length === 0) return;
    return -mean((await this.agent.learner.score(rows, CROSS_ENTROPY.temperature)).flat());
  }
}
