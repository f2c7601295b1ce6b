/**
 * Scripted examples teach a tiny model the evaluator's and the refiner's parts, which a large one knows from its prompt.
 * Their endings, grades and words are drawn at random, so they hold nothing about any game.
 */
import { groupBy, mean, range } from '../../core/arrays.ts';
import { momentsOf, type Learner, type Row } from '../../core/learner.ts';
import type { Watch } from '../../core/progress.ts';
import type { Random } from '../../core/random.ts';
import { integer } from '../../core/settings.ts';
import { cosineDecay, updateSettings } from '../update/settings.ts';
import { CROSS_ENTROPY, evenlyWeighted } from '../update/update.ts';
import { gradeOf, LONGEST_WIN, TOP_GRADE } from './roles.ts';
import { REVIEWER, ROLE_WORDS, rowOf, type WordForms } from './word-roles.ts';

export const roleWarmStart = {
  roles: integer([0, 1e6], 0, 'Role steps', 'Of teaching a tiny model to be NLAC’s evaluator and refiner.'),
};

export const roleWordsOf = ({ warmStart }: { warmStart: { roles: number } }): string[] =>
  warmStart.roles > 0 ? ROLE_WORDS : [];

const MOST_FUTURES = 16;
const MOST_OFFERED = 128;

function gradingRow(forms: WordForms, random: Random): Row {
  const chance = 1.2 * random.uniform() - 0.1;
  const longest = 1 + Math.floor(LONGEST_WIN * random.uniform() ** 1.5);
  const shortest = random.between(1, longest);
  const endings = range(random.between(1, MOST_FUTURES)).map(() =>
    random.chance(chance) ? random.between(shortest, longest) : 0,
  );
  const wins = mean(endings.map((wonIn) => Number(wonIn > 0)));
  return rowOf(forms.judge(endings), (wins === 1 ? 3 : Math.ceil(2 * wins)) * (TOP_GRADE + 1) + gradeOf(endings));
}

const someWords = (forms: WordForms, random: Random, most: number): number[] => [
  ...new Set(range(random.between(2, most)).map(() => random.pick(forms.words))),
];

function agreementRow(forms: WordForms, random: Random): Row {
  const words = someWords(forms, random, MOST_FUTURES);
  const share = random.uniform() ** 2;
  const lastWords = range(random.between(1, MOST_FUTURES)).map(() =>
    random.chance(share) ? words[0] : random.pick(words),
  );
  const counts = [...groupBy(lastWords, Number).values()].map(({ length }) => length);
  const most = Math.max(...counts);
  const mustName = random.chance(0.25);
  const isNamed = mustName || 2 * most > lastWords.length;
  return rowOf(forms.agree(lastWords, mustName), isNamed ? counts.indexOf(most) : counts.length);
}

function writingRow(forms: WordForms, random: Random): Row {
  const offered = someWords(forms, random, MOST_OFFERED);
  const word = random.pick(random.chance(0.25) ? forms.words : offered);
  return rowOf(forms.write(word, offered), 1 + offered.indexOf(word));
}

function keepingRow(forms: WordForms, random: Random): Row {
  const grade = random.between(0, TOP_GRADE);
  return rowOf(forms.keep(grade), Number(!random.chance(grade / TOP_GRADE)));
}

function choosingRow(forms: WordForms, random: Random): Row {
  const [first, second] = range(2).map(() => random.between(0, TOP_GRADE));
  return rowOf(forms.choose(first, second), Number(second > first));
}

/** Each part, and how many examples of it a step has. The prompts that are short or few cost little. */
const EXAMPLES = [
  [gradingRow, 24],
  [agreementRow, 48],
  [writingRow, 96],
  [keepingRow, 64],
  [choosingRow, 32],
] as const;
const LEARNING_RATE = 5e-3;

/** In a copy of the weights, so that the policy starts RL as every other method's does. */
export async function teachRoles(
  learner: Learner,
  forms: WordForms,
  steps: number,
  random: Random,
  report?: Watch['report'],
): Promise<void> {
  learner.copyWeights(REVIEWER);
  for (let step = 1; step <= steps; step++) {
    const rows = EXAMPLES.flatMap(([example, count]) =>
      evenlyWeighted(
        range(count).map(() => example(forms, random)),
        1,
      ),
    );
    await learner.forwardBackward(rows, CROSS_ENTROPY, REVIEWER);
    const optimizer = updateSettings.parse({ learningRate: LEARNING_RATE * cosineDecay((step - 1) / steps) });
    await learner.optimStep(optimizer, { name: REVIEWER, step });
    report?.({ text: 'Teaching the evaluator and the refiner their parts', share: step / steps });
  }
  for (const name of momentsOf(REVIEWER)) learner.dropCopy(name);
}
