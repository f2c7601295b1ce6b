/** Agents speak in turn, each having heard those before it. Only the last answer is scored, so roles are free to emerge. */
import { LONE_AGENT, type Env, type Observation, type StepResult, type Task } from '../core/env.ts';

export const NAMES = 'Ada Ben Cleo Dev Eva Finn Gita Hugo Ines Jon Kim Leo Mia Nils Olga Pia Quinn Ravi Sam Tess'.split(
  ' ',
);

export const teamOfSize = (agents: number): string[] => (agents > 1 ? NAMES.slice(0, agents) : [LONE_AGENT]);

export interface Conversation {
  agents: number;
  /** The problem, as the team reads it. */
  posed(text: string): string;
  /** A speech, as the others hear it. */
  heard(speech: string): string;
  /** With this, the last agent speaks as the others do. Without it, that agent answers as a lone one would. */
  answerIn?(speech: string, actions: readonly string[]): string;
}

/** For an environment of one step that poses its problem at once. */
export class SpeakingTeam<T extends Task> implements Env<T> {
  #problem!: Observation;
  #heard: string[] = [];

  constructor(
    private readonly alone: Env<T>,
    private readonly conversation: Conversation,
  ) {}

  reset(task: T): Observation {
    this.#problem = this.alone.reset(task) as Observation;
    this.#heard = [];
    return this.#turn();
  }

  step(action: string): StepResult | Promise<StepResult> {
    const { agents, heard, answerIn } = this.conversation;
    const speaker = this.#heard.length;
    if (speaker === agents - 1) return this.alone.step(answerIn?.(action, this.#problem.actions) ?? action);
    const speech = heard(action);
    this.#heard.push(`${NAMES[speaker]} said: ${speech}`);
    return {
      observation: this.#turn(),
      reward: 0,
      done: false,
      truncated: false,
      success: false,
      valid: speech !== '',
    };
  }

  #turn(): Observation {
    const { agents, posed, answerIn } = this.conversation;
    const agent = this.#heard.length;
    const isLast = agent === agents - 1;
    const duty = isLast ? 'You give the final answer.' : `${NAMES[agent + 1]} speaks after you.`;
    const text = [posed(this.#problem.text), ...this.#heard, duty].join('\n');
    return { text, stateKey: text, actions: this.#problem.actions, agent, open: !isLast || answerIn !== undefined };
  }
}
