/** A team task that no agent can solve alone: each has a card that nobody else sees, and a convention to discover. */
import { z } from 'zod';
import { mean } from '../../core/arrays.ts';
import type { Env, Environment, Observation, Player, StepResult } from '../../core/env.ts';
import { integer, word } from '../../core/settings.ts';
import { plainView } from '../one-step.ts';
import { NAMES, teamOfSize } from '../speaking-team.ts';
import { ALL_WORDS, conventionOf, deal, kindOf, wordIn, type Deal } from './cards.ts';

const settings = z.strictObject({
  name: z.literal('passphrase'),
  agents: integer([2, NAMES.length], 2, 'Agents', 'Each says one word of the passphrase.'),
  feedback: word(['mistakes', 'passphrase']).default('mistakes').meta({
    title: 'Feedback',
    description:
      'At the end the lock says who was wrong and what it wanted, or gives only the passphrase, which is far harder.',
  }),
});
type Settings = z.infer<typeof settings>;

const wantedOf = (card: readonly string[], agent: number): string =>
  card.find((word) => kindOf(word) === conventionOf(agent))!;

function explanation(said: string | undefined, agent: number): string {
  const [name, wanted] = [NAMES[agent], conventionOf(agent)];
  return `${name} was ${said && kindOf(said) === wanted ? 'right' : 'wrong'}: ${name} must say the ${wanted}.`;
}

class PassphraseEnv implements Env<Deal> {
  #cards: string[][] = [];
  #said: (string | undefined)[] = [];

  constructor(private readonly feedback: Settings['feedback']) {}

  reset({ cards }: Deal): Observation {
    this.#cards = cards;
    this.#said = [];
    return this.#turn();
  }

  step(action: string): StepResult {
    const said = wordIn(action, this.#cards[this.#said.length]);
    this.#said.push(said);
    const step = { truncated: false, valid: said !== undefined };
    if (this.#said.length < this.#cards.length) {
      return { ...step, observation: this.#turn(), reward: 0, done: false, success: false };
    }
    const wanted = this.#cards.map(wantedOf);
    const reward = mean(wanted.map((word, agent) => Number(word === this.#said[agent])));
    const text =
      this.feedback === 'mistakes'
        ? this.#said.map(explanation).join(' ')
        : `The passphrase was: ${wanted.join(', ')}.`;
    return { ...step, observation: { text, stateKey: text, actions: [] }, reward, done: true, success: reward === 1 };
  }

  #turn(): Observation {
    const agent = this.#said.length;
    const card = this.#cards[agent];
    const text = `${NAMES[agent]}, your card is: ${card.join(', ')}.`;
    return { text, stateKey: text, actions: card, agent };
  }
}

const nameIn = (text: string): string => text.split(',')[0];

/** It has learned the conventions. */
const scriptedPlayer: Player = ({ text, actions }) => wantedOf(actions, NAMES.indexOf(nameIn(text)));

export const passphrase: Environment<Settings, Deal> = {
  name: 'passphrase',
  settings,
  task: ({ agents }, split, seed) => deal(agents, split, seed),
  create: ({ feedback }) => new PassphraseEnv(feedback),
  briefing: () => "Each player holds a card, and says one word of it. The words must make the team's passphrase.",
  agents: ({ agents }) => teamOfSize(agents),
  scriptedPlayer: () => scriptedPlayer,
  wellWritten: (_, agent) => `Say only the ${conventionOf(agent)} on your card.`,
  view() {
    const words = [...NAMES, ...ALL_WORDS];
    const observation = (text: string): string =>
      (text.match(/\w+/g) ?? []).filter((word) => words.includes(word)).join(' ');
    return { ...plainView(words), observation };
  },
};
