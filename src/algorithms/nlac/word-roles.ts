/** NLAC-style roles for a tiny model: each is a cue word, a few words to read, and a choice. */
import { range } from '../../core/arrays.ts';
import type { Learner } from '../../core/learner.ts';
import { END, START, UNKNOWN } from '../../models/tokenizer.ts';
import type { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Situation } from './replay.ts';
import { LONGEST_WIN, TOP_GRADE, type Evaluator, type Refiner, type Wording } from './roles.ts';
import { NEARLY_GREEDY, sampleEach } from './sampling.ts';
import type { FutureFormat } from './successor-model.ts';

const ENDINGS = range(LONGEST_WIN + 1).map((wonIn) => (wonIn ? `won_in_${wonIn}` : 'lost'));
const GRADES = range(TOP_GRADE + 1).map((grade) => `grade_${grade}`);
const CHANCES = ['never_wins', 'seldom_wins', 'often_wins', 'always_wins'];
const THEN = 'then';

export const ROLE_WORDS = [
  ...'<future> <judge> <refine> <choose> <keep> <first> <second>'.split(' '),
  ...[THEN, ...ENDINGS, ...CHANCES, ...GRADES],
];

/** Words for the next event and for the one after it. This is the backup's discount. */
const ROOM = [6, 2];

export interface Choice {
  prompt: number[];
  reply: { choices: readonly number[][] };
}

/** The prompts, for playing a role and for learning its form. */
export class WordForms {
  readonly format: FutureFormat;
  readonly #critiques: number[][];

  constructor(readonly prompter: WordPrompter) {
    const { tokenizer } = prompter;
    this.format = {
      cue: () => tokenizer.encode('<future>'),
      endings: ENDINGS.map((word) => tokenizer.encode(word)),
      stop: [END],
      storyTokens: ROOM[0] + ROOM[1] + 2,
      encode: (story) => tokenizer.encode(story).filter((token) => token > END),
      decode: (tokens) => tokenizer.decode(tokens.filter((token) => token !== UNKNOWN)),
    };
    this.#critiques = CHANCES.flatMap((chance) => GRADES.map((grade) => tokenizer.encode(`${chance} ${grade}`)));
  }

  /** Choice i is the chance i ÷ 10, and the grade i mod 10. */
  judge(endings: readonly number[]): Choice {
    return this.#choice([...endings.map((wonIn) => ENDINGS[wonIn]), '<judge>'], this.#critiques);
  }

  /** Choice 0 keeps the action, and choice i is `actions[i - 1]`. */
  refine(grade: number, offered: readonly string[]): Choice & { actions: string[] } {
    const { choices, owners } = this.prompter.menu(offered);
    const choice = this.#choice([GRADES[grade], '<refine>'], [this.prompter.tokenizer.encode('<keep>'), ...choices]);
    return { ...choice, actions: owners.map((i) => offered[i]) };
  }

  choose(first: number, second: number): Choice {
    const choices = ['<first>', '<second>'].map((word) => this.prompter.tokenizer.encode(word));
    return this.#choice([GRADES[first], '<choose>', GRADES[second]], choices);
  }

  #choice(words: readonly string[], choices: readonly number[][]): Choice {
    return { prompt: [START, ...this.prompter.tokenizer.encode(words.join(' '))], reply: { choices } };
  }
}

/** A template, since a tiny model would only have to learn to copy. */
export function wordWording({ prompter }: WordForms): Wording {
  const firstWords = (text: string, count: number): string => text.split(' ').slice(0, count).join(' ');
  function merge({ episode, t }: Situation, later?: string): string {
    const next = firstWords(prompter.view.observation(episode.seen[t + 1]), ROOM[0]);
    return later ? `${next} ${THEN} ${firstWords(later.split(` ${THEN} `)[0], ROOM[1])}` : next;
  }
  return { merge: async (steps) => steps.map(({ situation, later }) => merge(situation, later)) };
}

export function wordEvaluator(learner: Learner, forms: WordForms): Evaluator {
  return {
    readsStories: false,
    async evaluate(prospects, random) {
      const asked = prospects.map(({ futures }) => forms.judge(futures.map(({ wonIn }) => wonIn)));
      return (await sampleEach(learner, asked, NEARLY_GREEDY, random)).map(({ choice }) => ({
        text: `It ${CHANCES[Math.floor(choice! / GRADES.length)].replace('_', ' ')}.`,
        grade: choice! % GRADES.length,
      }));
    },
  };
}

/** It reads the critiques and not the state, so it can know nothing about the game. */
export function wordRefiner(learner: Learner, forms: WordForms): Refiner {
  return {
    async rewrite(attempts, random) {
      const asked = attempts.map(({ critique, situation: { episode, t } }) =>
        forms.refine(critique.grade, episode.offered[t]),
      );
      return (await sampleEach(learner, asked, 1, random)).map(({ choice }, i) =>
        choice ? { action: asked[i].actions[choice - 1] } : attempts[i].decision,
      );
    },
    async prefersSecond(pairs, random) {
      const asked = pairs.map(([first, second]) => forms.choose(first.critique.grade, second.critique.grade));
      return (await sampleEach(learner, asked, NEARLY_GREEDY, random)).map(({ choice }) => choice === 1);
    },
  };
}
