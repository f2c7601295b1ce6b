import type { CompactView, Observation } from '../core/env.ts';
import { cachedFor } from '../core/memo.ts';
import { END, type Tokenizer } from '../models/tokenizer.ts';
import { chosenReply } from '../models/trie.ts';
import { writtenReply, type Prompter, type Question, type ReplySettings } from './prompter.ts';
import { Transcript } from './transcript.ts';

/** Admissible commands as tokens. Choice i stands for command `owners[i]`. */
interface Menu {
  choices: number[][];
  owners: number[];
}

const MAX_MENUS = 1024;

/** Translates between an environment's text and a tiny model's tokens. */
export class WordPrompter implements Prompter {
  /** Short actions are few and recur at every step. */
  readonly #encoded = new Map<string, number[]>();
  /** A group's episodes meet the same lists of commands again and again. */
  readonly #menus = new Map<string, Menu>();
  /** As above, where an environment gives the very same list. */
  readonly menu = cachedFor((actions: readonly string[]) => this.#menuOf(actions));

  constructor(
    readonly view: CompactView,
    readonly tokenizer: Tokenizer,
    private readonly settings: ReplySettings,
  ) {}

  begin(context: number): Transcript {
    return new Transcript(context);
  }

  ask(transcript: Transcript, { text, actions }: Pick<Observation, 'text' | 'actions'>): Question {
    const seen = this.tokenizer.encodePrompt(this.view.observation(text));
    return this.settings.actions === 'free' || actions.length === 0
      ? this.#askFreely(transcript, seen, actions)
      : this.#askForChoice(transcript, seen, actions);
  }

  #askForChoice(transcript: Transcript, seen: number[], actions: string[]): Question {
    const { choices, owners } = this.menu(actions);
    const prompt = transcript.prompt(
      seen,
      choices.reduce((longest, { length }) => Math.max(longest, length), 0),
    );
    const start = prompt.length;
    return {
      prompt,
      reply: { choices },
      decisionOf: ({ choice }) => ({ action: actions[owners[choice!]] }),
      replyFor: (action) => chosenReply(choices, this.#choiceFor(actions, action), start),
    };
  }

  #askFreely(transcript: Transcript, seen: number[], actions: string[]): Question {
    const forms = this.view.actions(actions);
    const maxTokens = this.settings.maxReplyTokens;
    const prompt = transcript.prompt(seen, maxTokens);
    const start = prompt.length;
    return {
      prompt,
      reply: { stop: [END], maxTokens },
      decisionOf: ({ tokens }) => {
        const written = this.tokenizer.decode(tokens.filter((token) => token !== END));
        return { action: actions[forms.indexOf(written)] ?? this.view.spell?.(written) ?? written };
      },
      replyFor: (action) => {
        const form = forms[actions.indexOf(action)] ?? (this.view.spell ? this.view.actions([action])[0] : action);
        const tokens = [...this.tokenizer.encode(form), END].slice(0, maxTokens);
        return writtenReply(tokens, start);
      },
    };
  }

  #menuOf(actions: readonly string[]): Menu {
    const key = actions.join('\0');
    let menu = this.#menus.get(key);
    if (!menu) {
      if (this.#menus.size === MAX_MENUS) this.#menus.clear();
      const encoded = this.view.actions(actions).map((form) => this.#encode(form));
      this.#menus.set(key, (menu = distinctChoices(encoded, this.view.standalone !== undefined)));
    }
    return menu;
  }

  /** Its own, or that of the action which stands for it. */
  #choiceFor(actions: readonly string[], action: string): number {
    const { owners } = this.menu(actions);
    const at = actions.indexOf(action);
    if (owners.includes(at)) return owners.indexOf(at);
    const looks = this.view.actions(actions).map((form) => String(this.#encode(form)));
    return owners.findIndex((owner) => looks[owner] === looks[at]);
  }

  #encode(form: string): number[] {
    let tokens = this.#encoded.get(form);
    if (!tokens) this.#encoded.set(form, (tokens = this.tokenizer.encode(form)));
    return tokens;
  }
}

const startsWith = (tokens: number[], start: number[]): boolean => start.every((token, i) => tokens[i] === token);

/**
 * A trie needs choices of which none starts another. Only those that do get an end token, which saves a token a step.
 * Actions that differ only in unknown words look the same to the model, and the first stands for them.
 */
function distinctChoices(encoded: number[][], alwaysEnds: boolean): Menu {
  const choices: number[][] = [];
  const owners: number[] = [];
  encoded.forEach((tokens, i) => {
    let extended = alwaysEnds;
    for (let j = 0; j < encoded.length; j++) {
      const other = encoded[j];
      if (j === i || other[0] !== tokens[0] || !startsWith(other, tokens)) continue;
      if (other.length > tokens.length) extended = true;
      else if (j < i) return;
    }
    choices.push(extended ? [...tokens, END] : tokens);
    owners.push(i);
  });
  return { choices, owners };
}
