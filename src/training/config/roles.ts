/** Which models, losses and warm-start tasks a config calls for. */
import type { AuxiliaryLoss, WeightedLoss } from '../../algorithms/method.ts';
import { algorithmNamed, AUXILIARY_LOSSES, WARM_START_TASKS } from '../../algorithms/registry.ts';
import type { Role } from '../../core/chat.ts';
import { environmentNamed, isExternal } from '../../envs/registry.ts';
import { testsOf } from '../rollout/script-runner.ts';
import type { Config } from './config.ts';

export function policyKind({ algorithm, pretrained }: Config): 'tiny' | 'pretrained' | 'chat' {
  if (algorithmNamed(algorithm.name).kind === 'prompts') return 'chat';
  return pretrained.model ? 'pretrained' : 'tiny';
}

/** Whether the environment has a scripted player, or demonstrations, for these tasks. */
export function hasScript({ env }: Pick<Config, 'env'>): boolean {
  const environment = environmentNamed(env.name);
  return environment.hasTeacher?.(env) ?? environment.scriptedPlayer !== undefined;
}

export function imitationStepsOf(config: Config): number {
  const { teacher, steps } = config.warmStart;
  return teacher !== 'script' || hasScript(config) ? steps : 0;
}

/** Only a tiny model has any. A pretrained one needs no more than a prompt. */
export function warmStartTasksOf(config: Config): typeof WARM_START_TASKS {
  return policyKind(config) === 'tiny' ? WARM_START_TASKS.filter((task) => task.steps(config) > 0) : [];
}

/** A chat policy has nothing to warm up. */
export function warmStepsOf(config: Config): number {
  if (policyKind(config) === 'chat') return 0;
  return Math.max(imitationStepsOf(config), ...warmStartTasksOf(config).map((task) => task.steps(config)));
}

/** Those that RL starts with. */
export function auxiliaryLossesOf(config: Config): typeof AUXILIARY_LOSSES {
  return policyKind(config) === 'chat' ? [] : AUXILIARY_LOSSES.filter((loss) => loss.weight(config, 0) > 0);
}

/** Without those that have no weight. */
export function weightedLosses(weightOf: (loss: AuxiliaryLoss<Config>) => number): WeightedLoss[] {
  return AUXILIARY_LOSSES.map((loss) => ({ loss, weight: weightOf(loss) })).filter(({ weight }) => weight > 0);
}

export type Purpose = 'train' | 'play';

/** What the chat model does. A trained agent plays without its judges and its teacher. */
export function chatRoles(config: Config, purpose: Purpose = 'train'): Role[] {
  const { algorithm, env, judges, warmStart } = config;
  const isPolicy = policyKind(config) === 'chat';
  const learns = purpose === 'train' && !isPolicy;
  const roles = {
    policy: isPolicy,
    oracle: environmentNamed(env.name).needsChat?.(env),
    judge: purpose === 'train' && judges.criteria.length > 0,
    teacher: learns && warmStart.teacher === 'chat',
  };
  const own = purpose === 'train' ? algorithmNamed(algorithm.name).chatRoles?.(algorithm) : [];
  return [...Object.entries(roles).flatMap(([role, plays]) => (plays ? (role as Role) : [])), ...(own ?? [])];
}

/** A tiny model that calls no other model or server, and runs nobody's code. */
export function isSelfContained(config: Config, purpose: Purpose): boolean {
  const hasCode = Boolean(config.plugin ?? testsOf(config));
  return (
    policyKind(config) === 'tiny' && !hasCode && !isExternal(config.env) && chatRoles(config, purpose).length === 0
  );
}
