/** Generated sums that a tiny model can learn, scored by a panel of judges. Or the problems of a file. */
import { z } from 'zod';
import { range, sum } from '../../core/arrays.ts';
import { type CompactView, type Environment, type Rules, type Scoring, type Split, type Task } from '../../core/env.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import { bulk, integer, word } from '../../core/settings.ts';
import { OneStepEnv, plainView } from '../one-step.ts';
import { numbersIn } from '../prompt-forms.ts';
import { answerKey, describeSet, prefaceOf, questionAt, questionSetSchema, type Question } from '../questions/set.ts';
import { teamOfSize } from '../speaking-team.ts';
import { PROBLEM_BRIEFING, problemEnv, problemTexts } from './problems.ts';
import { PANELS, type Answer, type Panel } from './judges.ts';
import { mathsTeam, teamView } from './team.ts';

const settings = z
  .strictObject({
    name: z.literal('maths'),
    judges: word(Object.keys(PANELS) as (keyof typeof PANELS)[])
      .default('exact')
      .meta({
        title: 'Judges',
        description:
          'Two with opposing tastes, three that each want a length, five that are often wrong, or one exact.',
      }),
    terms: integer([3, 8], 4, 'Terms', 'Numbers in a sum.'),
    largest: integer([3, 20], 6, 'Largest term', 'Terms run from 0 to this.'),
    agents: integer([1, 6], 1, 'Agents', 'They speak in turn, and the last answer is scored.'),
    problems: bulk(questionSetSchema),
  })
  .refine(({ problems, judges }) => !problems || judges === 'exact', {
    path: ['judges'],
    error: 'a file’s problems have only the exact judge. Choose that, or use own-task for several rewards',
  });
type Settings = z.infer<typeof settings>;

interface Problem extends Task {
  terms: number[];
}

const HELD_OUT_ONE_IN = 4;

const identify = (terms: readonly number[]): string => terms.toSorted((a, b) => a - b).join();

/** A sum's terms decide its split whatever their order, so no held-out sum was seen reordered. */
function task({ terms: count, largest }: Settings, split: Split, seed: number): Problem {
  const random = new Random('maths', split, seed);
  for (;;) {
    const terms = range(count).map(() => random.between(0, largest));
    const isHeldOut = deriveSeed('split', identify(terms)) % HELD_OUT_ONE_IN === 0;
    if (isHeldOut === (split === 'heldOut')) return { kind: 'sum', terms };
  }
}

const sheets = new WeakMap<Settings, { answers: Answer[]; actions: string[] }>();

/** Every total in every style. A batch's environments share their settings, and so one list. */
function answerSheet(chosen: Settings): { answers: Answer[]; actions: string[] } {
  if (!sheets.has(chosen)) {
    const { styles }: Panel = PANELS[chosen.judges];
    const values = range(chosen.terms * chosen.largest + 1);
    const answers = Object.keys(styles).flatMap((style) => values.map((value) => ({ value, style })));
    sheets.set(chosen, { answers, actions: answers.map(({ value, style }) => styles[style] + value) });
  }
  return sheets.get(chosen)!;
}

function scoring(chosen: Settings): Scoring {
  const { styles, judges }: Panel = PANELS[chosen.judges];
  const modes = Object.keys(styles);
  return { floor: 0, weights: judges.map(() => 1 / judges.length), modes: modes.length > 1 ? modes : undefined };
}

function loneView(chosen: Settings): CompactView {
  return { ...plainView(answerSheet(chosen).actions), observation: numbersIn };
}

type Form<T extends Task> = Rules<Settings, T> & Pick<Environment<Settings>, 'view'>;

const sums: Form<Problem> = {
  task,
  briefing(chosen) {
    const forms = Object.values(PANELS[chosen.judges].styles).map((style) => `"${style}NUMBER"`);
    if (chosen.agents > 1) {
      return 'Add the numbers. Your team speaks in turn, and the last number of its last speaker counts.';
    }
    return `Add the numbers. Answer as ${forms.join(' or ')}.`;
  },
  create(chosen) {
    const { answers, actions } = answerSheet(chosen);
    const { judges }: Panel = PANELS[chosen.judges];
    return new OneStepEnv<Problem>({
      actions,
      weights: scoring(chosen).weights,
      prompt: ({ terms }) => `What is ${terms.join(' + ')}?`,
      judge({ terms }, choice) {
        const answer = answers[choice];
        const total = sum(terms);
        const problem = identify(terms);
        const success = answer.value === total;
        return {
          text: success ? 'That is right.' : `That is wrong: it is ${total}.`,
          rewards: judges.map((judge) => judge(answer, total, problem)),
          success,
          mode: success ? answer.style : undefined,
        };
      },
    });
  },
  scriptedPlayer:
    (random) =>
    ({ text, actions }) => {
      const total = String(sum(text.split('\n')[0].match(/\d+/g)!.map(Number)));
      return random.pick(actions.filter((action) => action.split(' ').at(-1) === total));
    },
  view: loneView,
};

const problems: Form<Question> = {
  task: (chosen, split, seed) => questionAt(chosen.problems!, split, seed),
  briefing: ({ agents }) =>
    `${agents > 1 ? 'Your team speaks in turn, and its last speaker’s answer counts. ' : ''}${PROBLEM_BRIEFING}`,
  create: problemEnv,
  scriptedPlayer: (_, chosen) => (seen) =>
    answerKey(chosen.problems!)(chosen.agents > 1 ? { ...seen, text: seen.text.split('\n')[0] } : seen),
  view: (chosen) => problemTexts(chosen.problems!).view,
};

const rulesOf = (chosen: Settings): Form<Task> => (chosen.problems ? problems : sums);

export const maths: Environment<Settings> = {
  name: 'maths',
  settings,
  task: (chosen, split, seed) => rulesOf(chosen).task(chosen, split, seed),
  briefing: (chosen) => rulesOf(chosen).briefing(chosen),
  create(chosen) {
    const alone = rulesOf(chosen).create(chosen);
    return chosen.agents > 1 ? mathsTeam(alone, chosen.agents) : alone;
  },
  agents: ({ agents }) => teamOfSize(agents),
  scriptedPlayer: (random, chosen) => rulesOf(chosen).scriptedPlayer!(random, chosen),
  view(chosen) {
    const lone = rulesOf(chosen).view(chosen);
    return chosen.agents > 1 ? teamView(lone) : lone;
  },
  scoring,
  asking(chosen) {
    if (chosen.agents > 1) return;
    return chosen.problems
      ? { form: 'words', choices: [], preface: prefaceOf(chosen.problems) }
      : { form: 'sums', choices: answerSheet(chosen).actions, preface: '' };
  },
  content: ['problems'],
  describe: ({ problems: set }) => set && describeSet(set),
  heldOutTasks: ({ problems: set }) => set?.heldOut,
  rowTexts: ({ problems: set }) => set && { rows: problemTexts(set).rows, choices: [], reasons: true },
};
