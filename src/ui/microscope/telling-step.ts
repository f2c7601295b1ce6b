/** Finds the step on which the estimators disagree most instructively, and says what they do to any step. */
import { signOf } from '../../algorithms/credit/diagnostics.ts';
import type { Cell } from '../../algorithms/credit/estimator.ts';
import type { Explanation } from '../../algorithms/credit/explain.ts';
import { groupBy } from '../../core/arrays.ts';
import type { Episode, PerStep } from '../../core/episode.ts';
import { figure } from '../../core/format.ts';

/** The group under one estimator. */
export interface Panel {
  name: string;
  title: string;
  advantages: PerStep;
  explain(cell: Cell): Explanation;
}

const MAX_QUOTED = 60;

/**
 * Opposite pushes come first, and then a push against none. Among those a milestone comes first, since a reader knows
 * that it was a good move. Then the widest gap wins, on each estimator's own scale.
 */
export function tellingStep(group: readonly Episode[], panels: readonly Pick<Panel, 'advantages'>[]): Cell | undefined {
  if (panels.length === 0) return undefined;
  const scales = panels.map(({ advantages }) => Math.max(1e-6, ...advantages.flat().map(Math.abs)));
  let best: { cell: Cell; interest: number } | undefined;
  for (const [i, { steps }] of group.entries()) {
    for (const [t, { milestone }] of steps.entries()) {
      const signs = panels.map(({ advantages }) => signOf(advantages[i][t]));
      const sizes = panels.map(({ advantages }, k) => advantages[i][t] / scales[k]);
      const disagreement = Math.max(...signs) - Math.min(...signs);
      const gap = Math.max(0, ...sizes) - Math.min(0, ...sizes);
      const interest = 8 * disagreement + (milestone && signs.some(Boolean) ? 4 : 0) + gap;
      if (!best || interest > best.interest) best = { cell: { i, t }, interest };
    }
  }
  return best?.cell;
}

const listOf = (names: string[]): string => new Intl.ListFormat('en-GB').format(names);

/** That of the term that weighs most in the advantage's direction. */
function reasonOf({ explain }: Panel, cell: Cell, sign: number): string | undefined {
  const pull = ({ value, weight }: Explanation['workings'][number]): number => sign * value * weight;
  return sign ? explain(cell).workings.toSorted((a, b) => pull(b) - pull(a))[0]?.reason : undefined;
}

/** What the step is, and what each estimator does to it. Those that do the same for the same reason share a sentence. */
export function whatToSee(
  group: readonly Episode[],
  panels: readonly Panel[],
  cell: Cell,
): { step: string; verdicts: string[] } {
  const { i, t } = cell;
  const { steps } = group[i];
  const { action, milestone } = steps[t];
  const quoted = action.length > MAX_QUOTED ? `${action.slice(0, MAX_QUOTED)}…` : action;
  const place = `${steps.length > 1 ? `Step ${t + 1} of episode` : 'Episode'} ${i + 1}`;
  const step = `${place}${quoted ? `: “${quoted}”` : ''}${milestone ? ' reaches a milestone' : ''}`;

  const pushes = panels.map((panel) => {
    const advantage = panel.advantages[i][t];
    const sign = signOf(advantage);
    const name = sign ? `${panel.title} (${sign > 0 ? '+' : ''}${figure(advantage)})` : panel.title;
    return { name, sign, reason: reasonOf(panel, cell, sign) };
  });
  const verdicts = [...groupBy(pushes, ({ sign, reason }) => `${sign} ${reason}`).values()].map((same) => {
    const [{ sign, reason }] = same;
    const [push, give] = same.length > 1 ? ['push', 'give'] : ['pushes', 'gives'];
    const does = sign ? `${push} it ${sign > 0 ? 'up' : 'down'}` : `${give} it an advantage of 0`;
    return `${listOf(same.map(({ name }) => name))} ${does}${reason ? `, because ${reason}` : ''}.`;
  });
  return { step, verdicts };
}
