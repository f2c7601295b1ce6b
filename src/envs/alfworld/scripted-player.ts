/** Plays from the text and the admissible commands alone, so it has to search like any agent. */
import type { Player } from '../../core/env.ts';
import type { Random } from '../../core/random.ts';
import { isTreatment, TREATMENTS, type TaskKind } from './game.ts';
import { affinity, OPENABLE } from './household.ts';
import { placeWeight, usualCount } from './survey.ts';

const typeOf = (name: string): string => name.split(' ')[0];

const KIND_WORDS: [TaskKind, RegExp][] = [
  ['look', /^(look|examine) /],
  ['pick-two', / two /],
  ['clean', /\bclean /],
  ['heat', /\b(heat|hot) /],
  ['cool', /\bcool /],
];

class ScriptedPlayer {
  readonly #kind: TaskKind;
  readonly #item: string;
  readonly #target: string;
  readonly #receptacles: string[];
  /** The types last seen in each receptacle that has been looked into. */
  readonly #seen = new Map<string, string[]>();
  #holding = false;
  #treated = false;
  /** Where the first of two items went. */
  #delivery?: string;
  /** Where the last item was taken from. */
  #source?: string;
  #actions: readonly string[] = [];

  constructor(
    intro: string,
    private readonly random: Random,
    /** It searches in one fixed order, by the survey, which a tiny model can learn to follow. */
    private readonly isOrderly: boolean,
  ) {
    const [room, sentence = ''] = intro.split('Your task is to: ');
    this.#receptacles = room.match(/[a-z]+ \d+/g) ?? [];
    this.#kind = KIND_WORDS.find(([, pattern]) => pattern.test(sentence))?.[0] ?? 'pick';
    [, this.#item = '', this.#target = ''] =
      /(\w+) (?:and put \w+ in|under the|with the|in|on) (\w+)\.$/.exec(sentence) ?? [];
  }

  act(text: string, actions: readonly string[]): string {
    this.#actions = actions;
    this.#read(text);
    return this.#plan() ?? this.random.pick(actions);
  }

  #read(text: string): void {
    const sight = /(?:On the (\w+ \d+),|The (\w+ \d+) is open\. In it,) you see (.*)/.exec(text);
    if (sight) this.#seen.set(sight[1] ?? sight[2], (sight[3].match(/\w+ \d+/g) ?? []).map(typeOf));

    const [, verb, place] = /^You (pick|move|put|clean|heat|cool) .* the (\w+ \d+)\.$/.exec(text) ?? [];
    if (verb === 'pick') {
      this.#holding = true;
      this.#source = place;
      const left = this.#seen.get(place) ?? [];
      if (left.includes(this.#item)) left.splice(left.indexOf(this.#item), 1);
    } else if (verb === 'move' || verb === 'put') {
      this.#holding = false;
      this.#delivery = place;
      // The compact view does not say whether a second one lay there, so a policy has to look again.
      if (this.isOrderly) this.#seen.delete(this.#source!);
    } else if (verb) {
      this.#treated = true;
    }
  }

  #plan(): string | undefined {
    const kind = this.#kind;
    if (!this.#holding) {
      const take = this.#actions.find(
        (action) => action.startsWith(`take ${this.#item} `) && !action.endsWith(` ${this.#delivery}`),
      );
      return take ?? this.#search(this.#item);
    }
    if (kind === 'look') return this.#offered(`use ${this.#target} `) ?? this.#search(this.#target);
    if (isTreatment(kind) && !this.#treated) {
      return this.#offered(`${kind} `) ?? this.#offered(`go to ${TREATMENTS[kind].appliances[0]} `);
    }
    const targets = this.#delivery
      ? [this.#delivery]
      : this.#receptacles.filter((name) => typeOf(name) === this.#target);
    const atTarget = (verbs: RegExp): string | undefined =>
      this.#actions.find((action) => verbs.test(action) && targets.some((name) => action.endsWith(` ${name}`)));
    return atTarget(/^(move|put) /) ?? atTarget(/^open /) ?? atTarget(/^go /);
  }

  #offered(prefix: string): string | undefined {
    return this.#actions.find((action) => action.startsWith(prefix));
  }

  /** The next command towards a receptacle where the type was seen, or else a likely one not yet looked into. */
  #search(type: string): string | undefined {
    const commandFor = (name: string): string | undefined =>
      ['go to', 'open', 'examine'].map((verb) => `${verb} ${name}`).find((command) => this.#actions.includes(command));
    const candidates = this.#receptacles.filter((name) => name !== this.#delivery);
    const known = candidates.find((name) => this.#seen.get(name)?.includes(type));
    if (known) return commandFor(known);

    const unseen = candidates.filter((name) => !this.#seen.has(name));
    if (unseen.length === 0) return;
    const atHand = unseen.find((name) => this.#actions.includes(`open ${name}`));
    if (this.isOrderly && !atHand) return this.#nextInOrder(type, unseen);
    // The floor keeps every place possible, since real games keep things in odd ones.
    return commandFor(atHand ?? this.random.weighted(unseen, (name) => affinity(type, typeOf(name)) ** 2 + 1e-3));
  }

  /** By the chance of a find for each step spent. What stands open right here would have offered the thing already. */
  #nextInOrder(type: string, unseen: readonly string[]): string | undefined {
    const worth = (home: string): number =>
      placeWeight(type, home) / (usualCount(home) * (OPENABLE.includes(home) ? 2 : 1));
    const [elsewhere, here] = [true, false].map((isAway) =>
      unseen.filter((name) => this.#actions.includes(`go to ${name}`) === isAway),
    );
    for (const name of here) this.#seen.set(name, []);
    if (elsewhere.length === 0) return;
    const again = elsewhere.find((name) => name === this.#source && !this.#holding);
    return `go to ${again ?? elsewhere.reduce((best, name) => (worth(typeOf(name)) > worth(typeOf(best)) ? name : best))}`;
  }
}

export function scriptedPlayer(random: Random, isOrderly = false): Player {
  let player: ScriptedPlayer | undefined;
  return ({ text, actions }) => (player ??= new ScriptedPlayer(text, random, isOrderly)).act(text, actions);
}
