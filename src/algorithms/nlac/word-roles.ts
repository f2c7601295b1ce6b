/**
 * NLAC's roles for a tiny model: each is a cue word, a few words to read, and a choice. Scripted examples teach the model
 * that form. Their endings, grades and replacement actions are drawn at random, so they hold nothing about any game.
 */
import { mean, range } from '../../core/arrays.ts';
import type { Learner, Row } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { integer } from '../../core/settings.ts';
import { END, START, UNKNOWN } from '../../models/tokenizer.ts';
import { chosenReply } from '../../models/trie.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { WarmStartTask } from '../method.ts';
import { checkListed, type Situation } from './replay.ts';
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

/** What a win is worth for each step that it takes. */
const PATIENCE = 0.85;

function rowOf({ prompt, reply }: Choice, index: number): Row {
  const { tokens, targets } = chosenReply(reply.choices, index, prompt.length);
  return { tokens: [...prompt, ...tokens], targets };
}

function evaluatorRow(forms: WordForms, futures: number, random: Random): Row {
  const chance = 1.2 * random.uniform() - 0.1;
  const longest = 1 + Math.floor(LONGEST_WIN * random.uniform() ** 1.5);
  const shortest = random.between(1, longest);
  const endings = range(futures).map(() => (random.chance(chance) ? random.between(shortest, longest) : 0));
  const wins = mean(endings.map((wonIn) => Number(wonIn > 0)));
  // The root gives the low grades, where a weak policy lives, the finer steps.
  const grade = Math.round(TOP_GRADE * Math.sqrt(mean(endings.map((wonIn) => wonIn && PATIENCE ** (wonIn - 1)))));
  return rowOf(forms.judge(endings), (wins === 1 ? 3 : Math.ceil(2 * wins)) * (TOP_GRADE + 1) + grade);
}

/** Three for each menu. The number of futures is drawn too, unless it is given. */
export function roleExamples(
  forms: WordForms,
  menus: readonly (readonly string[])[],
  random: Random,
  futures?: number,
): Row[] {
  return menus.flatMap((menu) => {
    const [grade, first, second] = range(3).map(() => random.between(0, TOP_GRADE));
    const refining = forms.refine(grade, menu);
    const keeps = random.chance((grade / TOP_GRADE) ** 4);
    return [
      evaluatorRow(forms, futures ?? random.between(1, 16), random),
      rowOf(refining, keeps ? 0 : random.between(1, refining.actions.length)),
      rowOf(forms.choose(first, second), Number(second > first)),
    ];
  });
}

export const roleWarmStart = {
  roles: integer(
    [0, 1e6],
    0,
    'Role steps',
    'Of teaching a tiny model the form of NLAC’s roles. Imitation joins the last ones.',
  ),
};

export interface RoleSettings {
  warmStart: Record<keyof typeof roleWarmStart, number>;
}

const MENUS_PER_STEP = 64;
const TASKS_PER_STEP = 4;

/** The menus are those that tasks open with, so that not even they come from the scripted player. */
export const roleTraining: WarmStartTask<RoleSettings> = {
  name: 'roles',
  steps: ({ warmStart }) => warmStart.roles,
  words: ROLE_WORDS,
  async rows({ prompter }, openings, random) {
    const listed = (await openings(TASKS_PER_STEP)).map(({ actions }) => actions);
    checkListed(listed);
    const menus = range(MENUS_PER_STEP).map((i) => listed[i % listed.length]);
    return roleExamples(new WordForms(prompter as WordPrompter), menus, random);
  },
};
