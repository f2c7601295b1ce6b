/** Which models a config calls for. */
import { algorithmNamed } from '../../algorithms/registry.ts';
import type { Role } from '../../core/chat.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from './config.ts';

export function policyKind({ algorithm, pretrained }: Config): 'tiny' | 'pretrained' | 'chat' {
  if (algorithmNamed(algorithm.name).playsByChat) return 'chat';
  return pretrained.model ? 'pretrained' : 'tiny';
}

/** Whether the environment has a scripted player, or demonstrations, for these tasks. */
export const hasScript = ({ env }: Pick<Config, 'env'>): boolean =>
  environmentNamed(env.name).hasTeacher?.(env) !== false;

export function imitationStepsOf(config: Config): number {
  const { teacher, steps } = config.warmStart;
  return teacher === 'chat' || hasScript(config) ? steps : 0;
}

/** A chat policy has nothing to warm up. */
export function warmStepsOf(config: Config): number {
  return policyKind(config) === 'chat' ? 0 : Math.max(imitationStepsOf(config), roleStepsOf(config));
}

/** A pretrained model needs only a prompt. */
export const roleStepsOf = (config: Config): number => (policyKind(config) === 'tiny' ? config.warmStart.roles : 0);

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
