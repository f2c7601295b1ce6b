import type { Policies } from '../algorithms/instructions/revision.ts';
import { sum } from '../core/arrays.ts';
import type { EnvSettings, Observation, Task } from '../core/env.ts';
import type { Decision, Episode, Rollout } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { tinyNetwork } from '../models/architecture.ts';
import { DeviceLearner } from '../models/learner.ts';
import { tokenizerOf } from '../models/piece-tokenizer.ts';
import { adapterShape, loraNetwork } from '../models/pretrained/lora.ts';
import { drawReply, weighChoices, type WeighedChoice } from '../prompting/answers.ts';
import { ChatPrompter } from '../prompting/chat-prompter.ts';
import type { Actor, Question } from '../prompting/prompter.ts';
import { WordPrompter } from '../prompting/word-prompter.ts';
import type { Config } from './config/config.ts';
import { policyKind } from './config/roles.ts';
import { detailedOutcome, type Outcome } from './evaluation.ts';
import { startingPolicies } from './files/text-policies.ts';
import { adapterLayoutOf, architectureOf, type Policy } from './policy.ts';
import { chatClientOf, type Resources } from './resources.ts';
import { heldOutBatch, heldOutCount, sampledFrom } from './rollout/batches.ts';
import { briefingsOf, decideByChat, playChat } from './rollout/chat-player.ts';
import { playPolicy, type Assignment } from './rollout/rollouts.ts';

export interface Answer extends Decision {
  /** What the model read. A chat model's template is its own. */
  prompt?: string;
  /** Exact, at the temperature that training samples at, and the likeliest first. */
  choices?: WeighedChoice[];
}

/** A policy, wired to its environment. */
export abstract class Agent {
  constructor(
    protected readonly resources: Resources,
    protected readonly config: Config,
  ) {}

  abstract play(assignments: readonly Assignment[], temperature: number, settings?: EnvSettings): Promise<Rollout[]>;

  /** The next action of an episode that is played elsewhere. There is one observation more than there are actions. */
  abstract act(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<string>;

  /** As `act`, with all that a person may want to know of the decision. */
  abstract answer(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<Answer>;

  /** One episode of each held-out task from `first` up to `end`, as an evaluation plays it. */
  playHeldOut(first: number, end: number): Promise<Episode[]> {
    const evaluation = { ...this.config.evaluation, episodes: end, samples: 1 };
    return this.#test(heldOutBatch({ ...this.config, evaluation }).slice(first));
  }

  /** Every episode that it plays is added to `log`. */
  async evaluate(log?: Episode[]): Promise<Outcome> {
    const { config } = this;
    const episodes = await this.#test(heldOutBatch(config));
    for (const episode of episodes) log?.push(episode);
    const outcome = detailedOutcome(episodes, config.env);
    if (environmentNamed(config.env.name).heldOutTasks?.(config.env)) outcome.tasks = heldOutCount(config);
    if (sampledFrom(config)) outcome.sampledFrom = sampledFrom(config);
    return outcome;
  }

  /** Tasks from files, at their customary step limit. Each plays the same whichever others come with it. */
  playFiles(tasks: readonly Task[]): Promise<Episode[]> {
    const { env, seed } = this.config;
    const assignments = tasks.map((task, i) => ({
      task,
      group: String(i),
      random: new Random(seed, 'evaluation', JSON.stringify(task)),
    }));
    const { files } = environmentNamed(env.name);
    return this.#test(assignments, files && ({ ...env, maxSteps: files.maxSteps } as EnvSettings));
  }

  async #test(assignments: readonly Assignment[], settings?: EnvSettings): Promise<Episode[]> {
    return (await this.play(assignments, this.config.evaluation.temperature, settings)).map(({ episode }) => episode);
  }
}

function tinyActor(
  { device }: Resources,
  policy: Policy,
): { learner: DeviceLearner; prompter: WordPrompter | ChatPrompter } {
  const { config, vocabulary, weights } = policy;
  const view = environmentNamed(config.env.name).view(config.env);
  return {
    learner: new DeviceLearner(device, tinyNetwork(architectureOf(policy)), weights),
    prompter: new WordPrompter(view, tokenizerOf(vocabulary), config.rollout),
  };
}

function pretrainedActor(
  { device, base }: Resources,
  { config, adapter, weights }: Policy,
): ReturnType<typeof tinyActor> {
  if (!base || !adapter) throw new Error('No base model was loaded.');
  const { env, rollout, pretrained } = config;
  if (JSON.stringify(adapterShape(adapter, base.config.shape).base) !== JSON.stringify(adapter.base)) {
    throw new InputError(
      `${base.name} is not the model that this run was trained on: its sizes differ. Restore that model.`,
    );
  }
  const briefing = environmentNamed(env.name).briefing(env);
  return {
    learner: new DeviceLearner(
      device,
      loraNetwork(base, adapterLayoutOf(config, adapter), pretrained.context),
      weights,
    ),
    prompter: new ChatPrompter(base.tokenizer.forAdapter(adapter), briefing, {
      ...rollout,
      listActions: pretrained.listActions,
    }),
  };
}

/** Its weights are on the device. */
export class LearningAgent extends Agent implements Actor {
  readonly learner: DeviceLearner;
  readonly prompter: WordPrompter | ChatPrompter;

  constructor(resources: Resources, policy: Policy) {
    super(resources, policy.config);
    resources.device.fuses = policy.config.fusedArithmetic;
    const { learner, prompter } = (policy.adapter ? pretrainedActor : tinyActor)(resources, policy);
    this.learner = learner;
    this.prompter = prompter;
  }

  play(assignments: readonly Assignment[], temperature: number, settings = this.config.env): Promise<Rollout[]> {
    return playPolicy({ envs: this.resources.envs, settings }, this, assignments, temperature);
  }

  override async evaluate(log?: Episode[]): Promise<Outcome> {
    const outcome = await super.evaluate(log);
    const { env } = this.config;
    const environment = environmentNamed(env.name);
    if (environment.stateless) outcome.policy = await this.#probabilities(environment.task(env, 'heldOut', 0));
    return outcome;
  }

  async act(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<string> {
    return (await this.#draw(this.#questionAfter(observations, actions), random)).action;
  }

  async answer(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<Answer> {
    const question = this.#questionAfter(observations, actions);
    const { env, rollout } = this.config;
    const prompt = this.prompter.tokenizer.decode([...question.prompt]);
    const choices = await weighChoices(this.learner, question, rollout.temperature);
    if (!choices) return { ...(await this.#draw(question, random)), prompt };
    // As `gymlet ask` and a greedy evaluation choose. For a label of several tokens, that may not be the likeliest.
    const isAsked = environmentNamed(env.name).asking?.(env) !== undefined;
    const { action } = isAsked ? await drawReply(this.learner, question, 0, random) : choices[0];
    return { action, prompt, choices };
  }

  #questionAfter(observations: readonly Observation[], actions: readonly string[]): Question {
    const transcript = this.prompter.begin(this.learner.context);
    actions.forEach((action, t) => transcript.answer(this.prompter.ask(transcript, observations[t]).replyFor(action)));
    return this.prompter.ask(transcript, observations[actions.length]);
  }

  #draw(question: Question, random: Random): Promise<Decision> {
    return drawReply(this.learner, question, this.config.evaluation.temperature, random);
  }

  /** Exact, and at the temperature that training samples at. */
  async #probabilities(task: Task): Promise<number[]> {
    const [observation] = await this.resources.envs.reset(this.config.env, [task]);
    const { prompt, replyFor } = this.prompter.ask(this.prompter.begin(this.learner.context), observation);
    const rows = observation.actions
      .map((action) => replyFor(action))
      .map(({ tokens, targets }) => ({ tokens: [...prompt, ...tokens], targets }));
    const logprobs = await this.learner.score(rows, this.config.rollout.temperature);
    return logprobs.map((row) => Math.exp(sum(row)));
  }
}

/** The chat model plays. Its episodes have no tokens to learn from. */
export class ChatAgent extends Agent {
  constructor(
    resources: Resources,
    config: Config,
    readonly policies: Policies = startingPolicies(config),
  ) {
    super(resources, config);
  }

  async play(assignments: readonly Assignment[], temperature: number, settings = this.config.env): Promise<Rollout[]> {
    const { resources, config } = this;
    const sampling = { actions: config.rollout.actions, temperature, policies: this.policies };
    const episodes = await playChat(
      { envs: resources.envs, settings },
      chatClientOf(resources, config, 'policy'),
      sampling,
      assignments,
    );
    return episodes.map((episode) => ({ episode, sequences: [] }));
  }

  async act(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<string> {
    return (await this.answer(observations, actions, random)).action;
  }

  answer(observations: readonly Observation[], actions: readonly string[], random: Random): Promise<Answer> {
    const { env, rollout, evaluation } = this.config;
    const manner = {
      briefing: briefingsOf(env, this.policies)[observations[0].agent ?? 0],
      actions: rollout.actions,
      temperature: evaluation.temperature,
    };
    const past = { texts: observations.map(({ text }) => text), actions };
    return decideByChat(
      chatClientOf(this.resources, this.config, 'policy'),
      manner,
      past,
      observations.at(-1)!,
      random,
    );
  }
}

export function createAgent(resources: Resources, policy: Policy): Agent {
  return policyKind(policy.config) === 'chat'
    ? new ChatAgent(resources, policy.config, policy.policies)
    : new LearningAgent(resources, policy);
}
