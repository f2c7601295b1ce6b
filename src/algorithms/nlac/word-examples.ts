/**
 * Scripted examples that teach a tiny model the evaluator's and the refiner's form. Endings, grades and replacement
 * actions are all drawn at random, so they hold nothing about any game.
 */
import { mean, range } from '../../core/arrays.ts';
import type { Row } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { integer } from '../../core/settings.ts';
import { chosenReply } from '../../prompting/prompter.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { WarmStartTask } from '../method.ts';
import { checkListed } from './replay.ts';
import { LONGEST_WIN, TOP_GRADE } from './roles.ts';
import { ROLE_WORDS, WordForms, type Choice } from './word-roles.ts';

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
  sharesPrefixes: true,
  async rows({ prompter }, openings, random) {
    const listed = (await openings(TASKS_PER_STEP)).map(({ actions }) => actions);
    checkListed(listed);
    const menus = range(MENUS_PER_STEP).map((i) => listed[i % listed.length]);
    return roleExamples(new WordForms(prompter as WordPrompter), menus, random);
  },
};
