/** What a method is lent for one iteration, built from a run's config and resources. */
import type { MethodContext, PromptContext, WeightContext } from '../algorithms/method.ts';
import type { OwnLoss } from '../algorithms/update/own-loss.ts';
import { cosineDecay } from '../algorithms/update/settings.ts';
import { mean } from '../core/arrays.ts';
import { agentsOf, type RunState } from '../core/env.ts';
import { episodesOf, scoreOf, type Episode, type Rollout } from '../core/episode.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { Agent, ChatAgent, LearningAgent } from './agent.ts';
import type { Config } from './config/config.ts';
import { usesOwnLoss } from './config/own-loss.ts';
import { lossOf, weightedLosses } from './config/roles.ts';
import { wellWrittenPolicies } from './files/text-policies.ts';
import { ownMetricName } from './metrics.ts';
import { chatClientOf, type Resources } from './resources.ts';
import { playInRounds, trainingBatch } from './rollout/batches.ts';
import { demonstrationsFor } from './rollout/demonstrations.ts';
import { judge, runScoring } from './rollout/judges.ts';
import type { Assignment } from './rollout/rollouts.ts';

/** All that a method had played in an iteration, whether it learned from it or not. */
export interface EpisodeLog {
  played: Rollout[];
  demonstrated: Episode[];
  validated: Episode[];
}

export interface Iteration {
  resources: Resources;
  /** As the stage of its curriculum has it. */
  config: Config;
  /** From 1. */
  iteration: number;
  state: RunState;
  log: EpisodeLog;
}

/** A plugin holds its own settings. It has the run's again afterwards, for the evaluations. */
export async function withStageSettings<T>(
  { plugin }: Resources,
  run: Config,
  stage: Config,
  work: () => Promise<T>,
): Promise<T> {
  if (!plugin || stage === run) return work();
  await plugin.configure(stage.plugin!.settings);
  const result = await work();
  await plugin.configure(run.plugin!.settings);
  return result;
}

function withMilestonesPaid(episode: Episode, bonus: number): Episode {
  const steps = episode.steps.map((step) => (step.milestone ? { ...step, reward: step.reward + bonus } : step));
  return { ...episode, steps };
}

/** The agent plays, and any judges or a plugin replace its rewards. */
async function playJudged(
  { resources, config }: Iteration,
  agent: Agent,
  assignments: readonly Assignment[],
  temperature: number,
): Promise<Rollout[]> {
  const rollouts = await agent.play(assignments, temperature, config.env);
  const { criteria } = config.judges;
  let judged = episodesOf(rollouts);
  if (criteria.length > 0) judged = await judge(chatClientOf(resources, config, 'judge'), criteria, judged);
  if (config.plugin?.reward) judged = await resources.plugin!.reward(judged);
  const { milestoneBonus } = config.rollout;
  if (milestoneBonus > 0) judged = judged.map((episode) => withMilestonesPaid(episode, milestoneBonus));
  return rollouts.map((rollout, i) => ({ ...rollout, episode: judged[i] }));
}

function sharedContext(current: Iteration, agent: Agent): MethodContext {
  const { resources, config, iteration, state, log } = current;
  const { tasks, groupSize, temperature } = config.rollout;
  const environment = environmentNamed(config.env.name);
  async function play(assignments: readonly Assignment[]): Promise<Rollout[]> {
    const rollouts = await playJudged(current, agent, assignments, temperature);
    log.played.push(...rollouts);
    return rollouts;
  }
  return {
    iteration,
    random: new Random(config.seed, 'update', iteration),
    scoring: runScoring(config),
    agents: agentsOf(environment, config.env),
    briefing: environment.briefing(config.env),
    batch: { tasks, groupSize },
    rollout: (batch = config.rollout) => playInRounds(config, iteration, batch, play, state),
    chatFor: (role) => chatClientOf(resources, config, role).chat,
    thinking: config.chat.thinking,
    report: resources.report,
  };
}

function withDistinctMetrics(own: OwnLoss): OwnLoss {
  async function evaluate(...given: Parameters<OwnLoss['evaluate']>): ReturnType<OwnLoss['evaluate']> {
    const value = await own.evaluate(...given);
    const metrics = Object.entries(value.metrics).map(([name, number]) => [ownMetricName(name), number]);
    return { ...value, metrics: Object.fromEntries(metrics) };
  }
  return { ...own, evaluate };
}

export function weightContext(current: Iteration, actor: LearningAgent): WeightContext {
  const { resources, config, iteration, state, log } = current;
  const { progress } = state;
  const { rollout, optimizer } = config;
  const rateShare = optimizer.schedule === 'cosine' ? cosineDecay(progress) : 1;
  const demonstrations = { tasks: rollout.tasks * rollout.groupSize, groupSize: 1 };
  return {
    ...sharedContext(current, actor),
    actor,
    device: resources.device,
    loss: lossOf(config),
    optimizer: { ...optimizer, learningRate: optimizer.learningRate * rateShare },
    auxiliaryLosses: weightedLosses(config, progress),
    temperature: rollout.temperature,
    maxReplyTokens: rollout.maxReplyTokens,
    warmStart: config.warmStart,
    demonstrate() {
      const assignments = trainingBatch(config, 'demonstration', iteration, demonstrations, state);
      return demonstrationsFor(resources, config, actor, assignments, log.demonstrated);
    },
    plugin: resources.plugin,
    ownLoss: usesOwnLoss(config) ? withDistinctMetrics(resources.plugin!.loss) : undefined,
  };
}

export function promptContext(current: Iteration, agent: ChatAgent): PromptContext {
  const { resources, config, log } = current;
  return {
    ...sharedContext(current, agent),
    policies: agent.policies,
    wellWritten: wellWrittenPolicies(config.env),
    async validate(policies, tasks) {
      const assignments = trainingBatch(config, 'validation', 0, { tasks, groupSize: 1 });
      const candidate = new ChatAgent(resources, config, policies);
      const episodes = episodesOf(await playJudged(current, candidate, assignments, config.evaluation.temperature));
      log.validated.push(...episodes);
      return mean(episodes.map(scoreOf));
    },
  };
}
