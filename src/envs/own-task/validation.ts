/** The training rows that are set aside, so that no test row has to say when to stop. */
import { groupBy } from '../../core/arrays.ts';
import { cachedFor, memoised } from '../../core/memo.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import { identityOf, textOf, type Question, type QuestionSet } from '../questions/set.ts';
import { labelsOf } from './labels.ts';
import { tasksOf, type OwnTaskSettings } from './settings.ts';

const MAX_VALIDATION_ROWS = 500;
/** Fewer would stop a run by chance, so a small file is validated on the rows that it learns. */
const FEWEST_VALIDATION_ROWS = 5;
/** Of a label, which are always learned. */
const KEPT_ROWS = 2;

interface Division {
  learned: readonly Question[];
  validation: readonly Question[];
}

/** Rows with one prompt stay together, and each label gives its share. */
function divide(set: QuestionSet, share: number, hasLabels: boolean): Division {
  const { train } = set;
  if (share === 0) return { learned: train, validation: [] };
  const prompts = new Random('validation').shuffled([...groupBy(train, (row) => identityOf(textOf(row))).values()]);
  const strata = groupBy(prompts, ([{ answer }]) => (hasLabels ? identityOf(answer) : ''));
  const candidates = [...strata.values()].flatMap((own) =>
    own.slice(KEPT_ROWS).map((rows, i) => ({ rows, rank: (i + 0.5) / own.length })),
  );
  const chosen = candidates
    .sort((a, b) => a.rank - b.rank)
    .slice(0, Math.min(MAX_VALIDATION_ROWS, Math.round(share * prompts.length)));
  if (chosen.length < FEWEST_VALIDATION_ROWS) {
    return { learned: train, validation: prompts.slice(0, MAX_VALIDATION_ROWS).map(([row]) => row) };
  }
  const aside = new Set(chosen.flatMap(({ rows }) => rows));
  return { learned: train.filter((row) => !aside.has(row)), validation: chosen.map(({ rows }) => rows[0]) };
}

const divisions = cachedFor((set: QuestionSet) =>
  cachedFor((labels: readonly string[]) => memoised((share) => divide(set, Number(share), labels.length > 0))),
);

/** The same for every seed. */
export const divisionOf = (chosen: OwnTaskSettings): Division =>
  divisions(tasksOf(chosen))(labelsOf(chosen))(String(chosen.validation));

export function describeValidation(chosen: OwnTaskSettings): string | undefined {
  const { learned, validation } = divisionOf(chosen);
  if (validation.length === 0) return;
  return learned.length < tasksOf(chosen).train.length
    ? `Of the training rows, ${validation.length} are set aside for validation.`
    : 'There are too few rows to set any aside, so validation uses the training rows.';
}

const latestOrders = new WeakMap<readonly Question[], { pass: number; order: Question[] }>();

/** Seeds that follow each other go through all the rows before any comes again. */
export function learnedRowAt(chosen: OwnTaskSettings, seed: number): Question {
  const { learned } = divisionOf(chosen);
  const pass = Math.floor(seed / learned.length);
  if (latestOrders.get(learned)?.pass !== pass) {
    latestOrders.set(learned, { pass, order: new Random(deriveSeed('pass', pass)).shuffled(learned) });
  }
  return latestOrders.get(learned)!.order[seed % learned.length];
}
