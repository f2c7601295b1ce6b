import { AUXILIARY_LOSSES } from '../../algorithms/registry.ts';
import { ownTask } from '../../envs/own-task/index.ts';
import type { Config } from '../config/config.ts';

/**
 * Whether the warm start can do without the task's rewards. It imitates a row's own answer whatever that scores. Only another
 * teacher's replies are chosen by their score, and only an auxiliary loss reads the verdict's text.
 */
export function warmStartSkipsScores(config: Config): boolean {
  return (
    config.env.name === ownTask.name &&
    config.warmStart.teacher === 'script' &&
    AUXILIARY_LOSSES.every((loss) => loss.warmStartWeight(config) === 0)
  );
}
