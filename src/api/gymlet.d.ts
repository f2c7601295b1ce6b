/** All that `import … from 'gymlet'` offers. See docs/library.md. */

export interface TrainOptions {
  /** `gymlet list` names them. A new run needs one, or else `rows`. */
  preset?: string;
  /** A task of your own, such as `{ prompt, answer }` for each row, with the columns of a task file. The preset is then `own-task` by default. */
  rows?: readonly object[];
  /**
   * The zip of a run to go on with, in place of a preset. `set` may then change only `iterations`, and where a model or
   * a server is. A run with a plugin needs that plugin's text again.
   */
  resume?: Uint8Array;
  /** By default the plugin's, or else the preset's. */
  algorithm?: string;
  /** Changes by path, such as `{ iterations: 50, 'loss.kl': 0.01 }`. */
  set?: Record<string, unknown>;
  /** The text of a plugin's TypeScript file. */
  plugin?: string;
  device?: 'auto' | 'gpu' | 'cpu';
  /** Stops the run. `train` then rejects with its reason. */
  signal?: AbortSignal;
  /** If it returns a promise, the run pauses until that settles. */
  onIteration?(metrics: Iteration): unknown;
  /** Gets the run as of its last checkpoint, if it has one, before `train` rejects after a stop or a failure. */
  onUnfinished?(run: Unfinished): unknown;
}

/** On held-out tasks. */
export interface Outcome {
  success: number;
  byKind: Record<string, number>;
}

export interface Iteration {
  /** From 1. */
  iteration: number;
  /** Of its own episodes. */
  success: number;
  heldOut?: Outcome;
}

export interface Unfinished {
  metrics: Iteration[];
  /** The run's folder, with its model, as `gymlet export` writes it. */
  zip: Uint8Array<ArrayBuffer>;
}

export interface Trained extends Unfinished {
  before: Outcome;
  after: Outcome;
  /** For a task of your own: held-out success of two baselines, and after each stage of training. */
  stages?: Partial<Record<'commonest' | 'wordCounts' | 'untrained' | 'imitation' | 'rl', number>>;
  /** A zip of the model alone, with no row and nothing of the optimiser. */
  model: Uint8Array<ArrayBuffer>;
}

export function train(options: TrainOptions): Promise<Trained>;

export interface LoadOptions {
  /** The default is `cpu`. */
  device?: 'cpu' | 'gpu';
  /** A hub's id, or under Node a folder, in place of the model that an adapter names. */
  baseModel?: string;
}

export interface Answer {
  reply: string;
  /** By label, where the model chooses. */
  probabilities?: Record<string, number>;
}

export interface Model {
  ask(text: string): Promise<Answer>;
  /** Frees its memory. */
  close(): Promise<void>;
}

/** Takes an exported run, or its model alone. */
export function load(zip: Uint8Array | ArrayBuffer | Blob, options?: LoadOptions): Promise<Model>;

/** Each agent's instructions, by its name. */
export type Policies = Record<string, string>;

export interface ChatModel {
  /** With `choices`, the reply must be one of them. With `fields`, it should be a JSON object of those texts. */
  reply(request: {
    messages: readonly { role: 'system' | 'user' | 'assistant'; content: string }[];
    choices?: readonly string[];
    fields?: readonly { name: string; choices?: readonly string[] }[];
    maxTokens: number;
    temperature: number;
    seed: number;
  }): Promise<string>;
}

export interface Episode {
  success: boolean;
  steps: { agent?: number; action: string; observation: string; reward: number }[];
}

export interface Credit {
  score: number;
  /** The episode's last observation. */
  ending?: string;
  /** Empty if the critic's reply could not be read, which is then `failure`. */
  notes: { agent: string; verdict: 'helped' | 'hurt' | 'neither'; note: string }[];
  failure?: string;
}

/** Pieces of advice, by agent. */
export type Gradients = Record<string, string[]>;

export interface Team {
  /** To start from. */
  policies: Policies;
  /** On new training tasks each time. */
  play(policies: Policies, episodes: number): Promise<Episode[]>;
  /** The episodes must come from `play`. */
  credit(episodes: readonly Episode[]): Promise<Credit[]>;
  gradients(policies: Policies, credits: readonly Credit[]): Promise<Gradients>;
  rewrite(policies: Policies, gradients: Gradients): Promise<Policies>;
  /** The mean reward, on the same validation tasks each time. */
  score(policies: Policies, episodes: number): Promise<number>;
}

export interface TeamOptions {
  /** As in a config. */
  env: { name: string; [setting: string]: unknown };
  chat: ChatModel;
  /** For roles that `chat` should not play. */
  cast?: Partial<Record<'policy' | 'critic' | 'gradient' | 'optimizer', ChatModel>>;
  seed?: number;
}

export function createTeam(options: TeamOptions): Team;

/** An OpenAI-compatible server. */
export function serverChat(options: { url: string; model?: string; key?: string }): ChatModel;
