/** Pays each step for the milestones that are still to come, and compares it with the group's other steps. */
import { episodeTerm, stepTerm, type Pooling, type Trajectory } from 'gymlet/plugin';

export const settings = { gamma: 0.8, statsOver: 'steps' as const };

const POOLING: Pooling = { statsOver: settings.statsOver, normalizeByStd: true, epsilon: 1e-6, invalidPenalty: 0 };

export function estimator(group: Trajectory[], { gamma }: typeof settings): Record<string, number[][]> {
  const ahead = group.map(({ steps }) =>
    steps.map((_, t) =>
      steps.slice(t).reduce((total, step, later) => total + (step.milestone ? gamma ** later : 0), 0),
    ),
  );
  const onePool = ahead.map((row) => row.map(() => 'all'));
  return { episode: episodeTerm(group, POOLING), ahead: stepTerm(group, ahead, onePool, POOLING) };
}
