/** What each stage of a run with validation rows has gained on the held-out ones, beside the baselines. */
import type { History } from './history.ts';
import { bestOf, hasSettled } from './validation.ts';

export interface Gain {
  name: 'commonest' | 'wordCounts' | 'untrained' | 'imitation' | 'rl';
  title: string;
  success: number;
  /** Over the stage before. */
  gain?: number;
  remark?: string;
}

export type Results = Omit<History, 'metrics' | 'revisions'> & { iterations: number };

export const resultsOf = ({ metrics, revisions: _, ...rest }: History): Results => ({
  ...rest,
  iterations: metrics.length,
});

function imitationRemark({ warmSteps, validation }: Results): string {
  const { step, score } = bestOf(validation!.warmStart)!;
  const kept = `Validation chose the weights of step ${step} of ${warmSteps}.`;
  return score === 1 || hasSettled(validation!.warmStart)
    ? kept
    : `${kept} More steps (warmStart.steps) may do better.`;
}

function rlRemark({ validation, iterations }: Results): string | undefined {
  const iteration = validation!.wentBackTo;
  if (iteration === 0) return 'It did worse on the validation rows, so it was undone.';
  if (iteration) return `Validation chose the weights of iteration ${iteration} of ${iterations}.`;
}

/** As far as the run has got. */
export function gainsOf(results: Results): Gain[] {
  const { warmSteps, untrained, validation, baselines, before, after, iterations, startedFrom } = results;
  if (!validation || !before) return [];
  const start = warmSteps > 0 ? untrained : before.success;
  const gains: Gain[] = [];
  if (baselines) {
    gains.push(
      { name: 'commonest', title: 'The commonest answer', success: baselines.commonest },
      { name: 'wordCounts', title: 'Word counts (TF-IDF)', success: baselines.wordCounts },
    );
  }
  if (start !== undefined) {
    gains.push({ name: 'untrained', title: startedFrom ? 'At the start' : 'Untrained', success: start });
  }
  if (warmSteps > 0) {
    const gain = start === undefined ? undefined : before.success - start;
    gains.push({
      name: 'imitation',
      title: 'After imitation',
      success: before.success,
      gain,
      remark: imitationRemark(results),
    });
  }
  if (after && iterations > 0) {
    gains.push({
      name: 'rl',
      title: 'After RL',
      success: after.success,
      gain: after.success - before.success,
      remark: rlRemark(results),
    });
  }
  return gains;
}

const points = (share: number): string => (100 * share).toFixed(1);

/** Its title, success, gain and remark. */
export function cellsOf({ title, success, gain, remark = '' }: Gain): [string, string, string, string] {
  return [
    title,
    `${points(success)}%`,
    gain === undefined ? '' : `${gain < 0 ? '−' : '+'}${points(Math.abs(gain))}`,
    remark,
  ];
}
