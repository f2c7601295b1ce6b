import type { z } from 'zod';
import type { ChatModel } from './chat.ts';
import type { Random } from './random.ts';

export type Split = 'train' | 'heldOut';

/** Plain data, so that it can cross to a worker and a whole group can play the same one. */
export interface Task {
  kind: string;
}

export interface Observation {
  text: string;
  /** Equal for situations that step-level credit may compare. Never shown to a policy. */
  stateKey: string;
  /** The admissible actions. With none, the whole of a written reply is the action. */
  actions: string[];
  /** In a team: whose turn it is. Nobody else reads this observation. */
  agent?: number;
  /** Any text is a valid action too. */
  open?: boolean;
  /** In an opening: the kind of task, where only the environment knows it. */
  kind?: string;
}

export interface StepResult {
  observation: Observation;
  reward: number;
  /** What each reward function pays, where there are several. `reward` is then their weighted mean. */
  rewards?: number[];
  /** The task ended by its own rules. */
  done: boolean;
  /** The step limit ended it. */
  truncated: boolean;
  success: boolean;
  valid: boolean;
  milestone?: string;
  /** Which of the valid ways to succeed this was. */
  mode?: string;
}

export interface Env<T extends Task = Task> {
  reset(task: T): Observation | Promise<Observation>;
  step(action: string): StepResult | Promise<StepResult>;
}

/** Plays one agent for one episode, from what that agent would read and nothing else. */
export type Player = (observation: Pick<Observation, 'text' | 'actions'>) => string;

/** Shortens text for tiny models. It never ranks, suggests or remembers. */
export interface CompactView {
  words: readonly string[];
  /** The words are pieces of the text as it is, with their spaces, and anything else is read and written in bytes. */
  inPieces?: boolean;
  /** The stored tokenizer does all that this view does, and every reply ends, so the model can answer without Gymlet. */
  standalone?: { lowercase: boolean };
  /** Trial episodes have shown steps that list no actions. */
  writes?: boolean;
  observation(text: string): string;
  /** With every name in the text, where `observation` leaves some out. Auxiliary losses read this. */
  wholeObservation?(text: string): string;
  /** A shortened observation as a sentence, for a person to read what a model predicts. */
  inWords?(observation: string): string;
  /** One short form per action, all different. */
  actions(actions: readonly string[]): string[];
  /** The text that a written reply stands for, where `actions` cuts any text into pieces. */
  spell?(pieces: string): string;
}

/** A kind of task file that people already have. */
export interface TaskFiles<T extends Task> {
  extension: string;
  maxBytes: number;
  /** The step limit customary for these tasks. */
  maxSteps: number;
  read(text: string, source: string): T;
}

/** Runs a script that defines `answer()`, apart from everything else. Undefined if it had to be stopped. */
export type RunScript = (script: string) => Promise<string | undefined>;

/** Code that a person must agree to run. */
export interface Code {
  name: string;
  code: string;
}

/** One step to imitate. */
export interface DemonstratedStep {
  observation: Pick<Observation, 'text' | 'actions'>;
  action: string;
}

/** A prompt and its answer, and where in a person's files they are. */
export interface RowText {
  source: string;
  row: number;
  split: Split;
  prompt: string;
  reply: string;
  /** It is from a demonstration. */
  isShown?: boolean;
}

/** The commonest answer, and the one that counts of words give. */
export type Baselines<T> = Record<'commonest' | 'wordCounts', T>;

/** How to put a new prompt to a model that was trained on one prompt and one reply. */
export interface Asking {
  /** Names how a tiny model reads it, in envs/prompt-forms.ts. */
  form: 'pieces' | 'lowercase' | 'words' | 'sorting' | 'sums';
  /** None where the model writes. */
  choices: string[];
  /** What came before every prompt. */
  preface: string;
}

export interface EnvSettings {
  name: string;
}

/** Of an environment whose rules run elsewhere. `described` is what a survey found when the run began. */
export interface ExternalEnvSettings extends EnvSettings {
  maxSteps: number;
  described: object;
}

/** What methods and metrics need to know of an environment's rewards. */
export interface Scoring {
  /** The score of an episode that achieved nothing. */
  floor: number;
  /** Of the reward functions. They add up to 1. */
  weights: number[];
  /** The valid ways to succeed, where there are several. */
  modes?: string[];
}

/** How a run stands before an iteration. */
export interface RunState {
  /** From 0 to 1. */
  progress: number;
  /** In the latest training episodes, by the kind of task. */
  success: Record<string, number>;
}

/** The part of an environment that a plugin can supply too. */
export interface Rules<Settings, T extends Task = Task> {
  /** Only a training task is told how its run stands. */
  task(settings: Settings, split: Split, seed: number, run?: RunState): T;
  /** `chat` is given where `needsChat` asks for it, and `runScript` where there is `code`. */
  create(settings: Settings, chat?: ChatModel, runScript?: RunScript): Env<T>;
  /** The rules, for a model that reads language. It is the same for every task. */
  briefing(settings: Settings): string;
  /** A teacher for the warm start, and a row of every comparison. Without one, a model starts untrained. */
  scriptedPlayer?(random: Random, settings: Settings): Player;
  /** If absent, there is one reward function, and a failure scores 0. */
  scoring?(settings: Settings): Scoring;
}

/** An environment is its rules, its settings and its compact view. All else is optional. */
export interface Environment<Settings extends EnvSettings = EnvSettings, T extends Task = Task> extends Omit<
  Rules<Settings, T>,
  'create'
> {
  name: Settings['name'];
  settings: z.ZodObject & z.ZodType<Settings>;
  view(settings: Settings): CompactView;
  /** Those that choose another view, so that a trained model could no longer read. */
  viewSettings?: string[];
  /** Absent where the rules run in a sandbox or on a server. training/rollout/external-envs.ts connects to those. */
  create?(settings: Settings, chat?: ChatModel, runScript?: RunScript): Env<T>;
  needsChat?(settings: Settings): boolean;
  code?(settings: Settings): Code | undefined;
  /** It cannot be played at all without its chat model or its sandbox. */
  scoredOutside?(settings: Settings): boolean;
  /** Whether a warm start has anything to imitate, where that depends on the settings. */
  hasTeacher?(settings: Settings): boolean;
  /** One of a person's own, which a warm start prefers to the scripted player. */
  demonstration?(settings: Settings, random: Random): DemonstratedStep[] | undefined;
  /** The names of a team. Its agents act one at a time, and share every reward. */
  agents?(settings: Settings): string[];
  /** An agent's instructions, by someone who knows the task. They show what learning in text could reach. */
  wellWritten?(settings: Settings, agent: number): string;
  /** Why only a chat model can play it with these settings, and how to change that. */
  onlyForChat?(settings: Settings): string | undefined;
  /** The steps that a player who saw everything would need. It only sorts results. */
  horizon?(task: T): number;
  /** Every episode is one choice from the same observation, so a policy is a list of probabilities. */
  stateless?: boolean;
  files?: TaskFiles<T>;
  /** The settings that a person's files are read into (envs/readers.ts), so that a stored run needs no other file. */
  content?: string[];
  /** Of both splits of those files, where they are not rows of prompts. */
  everyTask?(settings: Settings): T[];
  /** What those files hold, and what of it is not used. Undefined without any. */
  describe?(settings: Settings): string | undefined;
  /** Where the held-out tasks are a list. It is in a seeded order, so that its start is a fair sample. */
  heldOutTasks?(settings: Settings): readonly T[] | undefined;
  /** Training tasks that are set aside. They then choose the weights to keep, and held-out ones choose nothing. */
  validationTasks?(settings: Settings): readonly T[];
  /** The warm start teaches every token of a reply against all others, so that a model can do without its constraint. */
  teachesWholeReplies?(settings: Settings): boolean;
  /** Players that need no model, to judge a result by. */
  baselines?(settings: Settings): Promise<Baselines<(text: string) => string> | undefined>;
  asking?(settings: Settings): Asking | undefined;
  /** The rows of those files, the labels to choose among, and whether a language model needs room to reason. */
  rowTexts?(settings: Settings): { rows: readonly RowText[]; choices: string[]; reasons: boolean } | undefined;
  /** Throws for a row that no reply can win, and returns notes on others. */
  checkReferences?(settings: Settings): Promise<string[]>;
  /** Brings up to date the settings that an earlier release stored. */
  migrate?(stored: Record<string, unknown>): Record<string, unknown>;
}

export function scoringOf(environment: Environment, settings: EnvSettings): Scoring {
  return environment.scoring?.(settings) ?? { floor: 0, weights: [1] };
}

export const LONE_AGENT = 'Agent';

export function agentsOf(environment: Environment, settings: EnvSettings): string[] {
  return environment.agents?.(settings) ?? [LONE_AGENT];
}
