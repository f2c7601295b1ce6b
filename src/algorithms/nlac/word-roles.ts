/** NLAC's roles for a tiny model: each is a few words to read, a cue, and a choice. role-training.ts teaches them. */
import { range } from '../../core/arrays.ts';
import type { Decision } from '../../core/episode.ts';
import type { Learner, Row } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { END, START, UNKNOWN } from '../../models/tokenizer.ts';
import { chosenReply } from '../../models/trie.ts';
import { NEARLY_GREEDY, sampleEach } from '../../prompting/sampling.ts';
import type { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Situation } from './replay.ts';
import {
  LONGEST_WIN,
  TOP_GRADE,
  type Attempt,
  type Evaluator,
  type Future,
  type Refiner,
  type Rewrite,
  type Wording,
} from './roles.ts';
import type { FutureFormat } from './successor-model.ts';

const ENDINGS = range(LONGEST_WIN + 1).map((wonIn) => (wonIn ? `won_in_${wonIn}` : 'lost'));
const GRADES = range(TOP_GRADE + 1).map((grade) => `grade_${grade}`);
const CHANCES = ['never_wins', 'seldom_wins', 'often_wins', 'always_wins'];
const THEN = 'then';
const AT_THEN = new RegExp(` ?\\b${THEN}\\b ?`);
const CUES = ['<future>', '<judge>', '<refine>', '<choose>', '<keep>', '<first>', '<second>'];

/** The copy of the weights that plays the evaluator and the refiner. As in the paper, RL trains neither. */
export const REVIEWER = 'reviewer';

export const ROLE_WORDS = [...CUES, THEN, ...ENDINGS, ...CHANCES, ...GRADES];

/** A story has this many words of the next observation, and then the game's last word. That is the backup's discount. */
const NEXT_WORDS = 6;

export interface Choice {
  prompt: number[];
  reply: { choices: readonly number[][] };
}

export function rowOf({ prompt, reply }: Choice, index: number): Row {
  const { tokens, targets } = chosenReply(reply.choices, index, prompt.length);
  return { tokens: [...prompt, ...tokens], targets };
}

/** The prompts, for playing a role and for learning its form. */
export class WordForms {
  readonly format: FutureFormat;
  /** The environment's own words. */
  readonly words: number[];
  readonly #critiques: number[][];

  constructor(readonly prompter: WordPrompter) {
    const { tokenizer } = prompter;
    const internal = new Set(ROLE_WORDS.filter((word) => word !== THEN).flatMap((word) => tokenizer.encode(word)));
    const isOwn = (token: number): boolean => token > END && !internal.has(token);
    this.words = [...tokenizer.words.keys()].filter(isOwn);
    this.format = {
      cue: () => tokenizer.encode('<future>'),
      endings: ENDINGS.map((word) => tokenizer.encode(word)),
      stop: [END],
      storyTokens: NEXT_WORDS + 3,
      encode: (story) => tokenizer.encode(story).filter(isOwn),
      decode: (tokens) => tokenizer.decode(tokens.filter(isOwn)),
      inSentences: (story) => this.#inSentences(story),
    };
    this.#critiques = CHANCES.flatMap((chance) => GRADES.map((grade) => tokenizer.encode(`${chance} ${grade}`)));
  }

  /** Choice i is the chance i ÷ 10, and the grade i mod 10. */
  judge(endings: readonly number[]): Choice {
    return this.#choice([...endings.map((wonIn) => ENDINGS[wonIn]), '<judge>'], this.#critiques);
  }

  /** The commonest of the futures' last words. Unless it `mustName` one, `<keep>` says that none has a majority. */
  agree(lastWords: readonly number[], mustName: boolean): Choice {
    const choices = [...new Set(lastWords), ...(mustName ? [] : this.#tokens('<keep>'))].map((token) => [token]);
    return this.#choice([...lastWords, THEN, '<judge>'], choices);
  }

  /** The offered action that the critique's word names. Choice 0 is none, and choice i is `offered[i - 1]`. */
  write(word: number, offered: readonly number[]): Choice {
    return this.#choice([word, '<refine>'], [this.#tokens('<keep>'), ...offered.map((token) => [token])]);
  }

  /** Choice 0 keeps the action, and choice 1 asks the policy for a second. */
  keep(grade: number): Choice {
    return this.#choice([GRADES[grade], '<refine>'], [this.#tokens('<keep>'), this.#tokens('<second>')]);
  }

  choose(first: number, second: number): Choice {
    const choices = ['<first>', '<second>'].map((word) => this.#tokens(word));
    return this.#choice([GRADES[first], '<choose>', GRADES[second]], choices);
  }

  /** An observation of the compact view, as a person would read it. */
  quoted(observation: string): string {
    return `“${this.prompter.view.inWords?.(observation) ?? `${observation}.`}”`;
  }

  #inSentences(story: string): string {
    const [next, ...later] = story.split(AT_THEN);
    const last = later.at(-1);
    return [next && `The game says ${this.quoted(next)}`, last && `At the end it says ${this.quoted(last)}`]
      .filter(Boolean)
      .join(' ');
  }

  #tokens(word: string): number[] {
    return this.prompter.tokenizer.encode(word);
  }

  #choice(words: readonly (string | number)[], choices: readonly number[][]): Choice {
    const tokens = words.flatMap((word) => (typeof word === 'string' ? this.#tokens(word) : word));
    return { prompt: [START, ...tokens], reply: { choices } };
  }
}

/** A template, since a tiny model would only have to learn to copy. */
export function wordWording({ prompter }: WordForms): Wording {
  function merge({ episode, t }: Situation, later?: string): string {
    const seen = prompter.view.observation(episode.seen[t + 1]).split(' ');
    if (later === undefined) return seen.slice(-NEXT_WORDS).join(' ');
    const last = later.split(' ').findLast((word) => word !== THEN) ?? '';
    return [...seen.slice(0, NEXT_WORDS), THEN, last].join(' ');
  }
  return { merge: async (steps) => steps.map(({ situation, later }) => merge(situation, later)) };
}

async function choicesOf(learner: Learner, asked: Choice[], random: Random): Promise<number[]> {
  return (await sampleEach(learner, asked, NEARLY_GREEDY, random, REVIEWER)).map(({ choice }) => choice!);
}

/**
 * It grades how the futures end. If it `readsStories`, it also names the last word that most of them share, or the
 * commonest one where the game is about to end and there is nothing to wait for.
 */
export function wordEvaluator(learner: Learner, forms: WordForms, readsStories: boolean): Evaluator {
  function agreement(futures: readonly Future[]): Choice {
    const ending = futures.filter(({ story }) => !story.split(' ').includes(THEN));
    const lastWords = futures.map(({ story }) => forms.format.encode(story).at(-1) ?? UNKNOWN);
    return forms.agree(lastWords, 2 * ending.length > futures.length);
  }
  return {
    readsStories,
    async evaluate(prospects, random) {
      const judged = prospects.map(({ futures }) => forms.judge(futures.map(({ wonIn }) => wonIn)));
      const read = readsStories ? prospects.map(({ futures }) => agreement(futures)) : [];
      const choices = await choicesOf(learner, [...judged, ...read], random);
      return judged.map((_, i) => {
        const grade = choices[i] % GRADES.length;
        const text = `It ${CHANCES[Math.floor(choices[i] / GRADES.length)].replace('_', ' ')}.`;
        const [word] = read[i]?.reply.choices[choices[judged.length + i]] ?? [UNKNOWN];
        const named = forms.format.decode([word]);
        return named ? { text: `${text} The likeliest end is ${forms.quoted(named)}`, grade, word } : { text, grade };
      });
    },
  };
}

function oneWordActions({ prompter }: WordForms, offered: readonly string[]): { word: number; action: string }[] {
  const { choices, owners } = prompter.menu(offered);
  return choices.flatMap(([word, next = END], i) => (next === END ? { word, action: offered[owners[i]] } : []));
}

/**
 * It writes the action that the critique's word names. Failing that, it keeps an action the more often the better its
 * grade, or else the policy draws again. So a critique that says nothing of the action leaves the policy as it is.
 */
export function wordRefiner(
  learner: Learner,
  forms: WordForms,
  drawAgain: (situations: Situation[], random: Random) => Promise<Decision[]>,
): Refiner {
  return {
    async rewrite(attempts, random) {
      const written = new Map<Attempt, Decision>();
      const named = attempts.filter(({ critique }) => critique.word !== undefined);
      const offered = named.map(({ situation: { episode, t } }) => oneWordActions(forms, episode.offered[t]));
      const writing = named.map(({ critique }, i) =>
        forms.write(
          critique.word!,
          offered[i].map(({ word }) => word),
        ),
      );
      (await choicesOf(learner, writing, random)).forEach((choice, i) => {
        if (choice > 0) written.set(named[i], { action: offered[i][choice - 1].action });
      });

      const dropping = GRADES.map((_, grade) => rowOf(forms.keep(grade), 1));
      const chances = (await learner.score(dropping, 1, REVIEWER)).map(([logprob]) => Math.exp(logprob));
      const dropped = attempts.filter(
        (attempt) => !written.has(attempt) && random.chance(chances[attempt.critique.grade]),
      );
      const drawn = await drawAgain(
        dropped.map(({ situation }) => situation),
        random,
      );
      return attempts.map((attempt): Rewrite =>
        written.has(attempt)
          ? { refined: written.get(attempt)! }
          : {
              refined: drawn[dropped.indexOf(attempt)] ?? attempt.decision,
              redrawChance: chances[attempt.critique.grade],
            },
      );
    },
    async prefersSecond(pairs, random) {
      const asked = pairs.map(([first, second]) => forms.choose(first.critique.grade, second.critique.grade));
      return (await choicesOf(learner, asked, random)).map((choice) => choice === 1);
    },
  };
}
