/** Whether a config trains with a plugin's loss. */
import { algorithmNamed, estimatorOf } from '../../algorithms/registry.ts';
import type { Config } from './config.ts';

export function takesOwnLoss({ algorithm }: Pick<Config, 'algorithm'>): boolean {
  const method = algorithmNamed(algorithm.name);
  return method.kind === 'weights' && !method.fixedLoss;
}

export const usesOwnLoss = (config: Config): boolean => Boolean(config.plugin?.loss) && takesOwnLoss(config);

/** What a person should know where a plugin's loss meets only the weights that sampled its actions. */
export function unitRatioNote(config: Config): string | undefined {
  const { optimizer, rollout, algorithm } = config;
  const playsGroups = !estimatorOf(algorithmNamed(algorithm.name))?.ignoresGroups;
  const hasOneMinibatch = optimizer.minibatches === 1 || (rollout.tasks === 1 && playsGroups);
  if (!usesOwnLoss(config) || optimizer.epochs > 1 || !hasOneMinibatch) return;
  return (
    'With one minibatch and one pass, every ratio is 1, so losses that differ only in how they treat the ratio give the same gradient. ' +
    'Raise optimizer.epochs or optimizer.minibatches.'
  );
}
