/** Agents speak in turn, each having heard those before it. Only the last answer is scored, so roles are free to emerge. */
import type { CompactView, Env, Observation, StepResult, Task } from '../../core/env.ts';

export const SPEAKERS = ['Ada', 'Ben', 'Cleo', 'Dev', 'Eva', 'Finn'];

const MAX_SPEECH = 1000;

export class MathsTeam<T extends Task> implements Env<T> {
  #problem!: Observation;
  #heard: string[] = [];

  constructor(
    private readonly alone: Env<T>,
    private readonly agents: number,
  ) {}

  reset(task: T): Observation {
    // Both kinds of problem are posed at once.
    this.#problem = this.alone.reset(task) as Observation;
    this.#heard = [];
    return this.#turn();
  }

  step(action: string): StepResult | Promise<StepResult> {
    const speaker = this.#heard.length;
    if (speaker === this.agents - 1) return this.alone.step(this.#answerIn(action));
    const speech = action.replace(/\s+/g, ' ').trim().slice(0, MAX_SPEECH);
    this.#heard.push(`${SPEAKERS[speaker]} said: ${speech}`);
    return {
      observation: this.#turn(),
      reward: 0,
      done: false,
      truncated: false,
      success: false,
      valid: speech !== '',
    };
  }

  /** A listed answer as it is, or else the last number, in the first style. */
  #answerIn(speech: string): string {
    const { actions } = this.#problem;
    if (actions.length === 0) return speech;
    const said = speech.trim().toLowerCase();
    const total = String(Number(said.match(/(?<![\d.,])(?:(?<!\d)-)?\d+(?:[.,]\d+)*/g)?.at(-1)));
    return actions.includes(said) ? said : (actions.find((action) => action.split(' ').at(-1) === total) ?? said);
  }

  #turn(): Observation {
    const agent = this.#heard.length;
    const duty = agent === this.agents - 1 ? 'You give the final answer.' : `${SPEAKERS[agent + 1]} speaks after you.`;
    const text = [this.#problem.text.replaceAll('\n', ' '), ...this.#heard, duty].join('\n');
    return { text, stateKey: text, actions: this.#problem.actions, agent, open: true };
  }
}

/** Each thing heard is its last number, after `said`. */
export function teamView(lone: CompactView): CompactView {
  function observation(text: string): string {
    const [problem, ...rest] = text.split('\n');
    const heard = rest.slice(0, -1).map((line) => `said ${lone.observation(line).split(' ').at(-1)}`);
    return [lone.observation(problem), ...heard].join(' ');
  }
  return { ...lone, words: [...lone.words, 'said'], observation };
}
