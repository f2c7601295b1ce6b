/** Which models a config calls for. */
import { algorithmNamed } from '../algorithms/registry.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config.ts';

export function policyKind({ algorithm, pretrained }: Config): 'tiny' | 'pretrained' | 'chat' {
  if (algorithmNamed(algorithm.name).playsByChat) return 'chat';
  return pretrained.model ? 'pretrained' : 'tiny';
}

/** A chat policy has nothing to warm up. */
export const warmStepsOf = (config: Config): number => (policyKind(config) === 'chat' ? 0 : config.warmStart.steps);

export type Purpose = 'train' | 'play';

/** What the chat model does. A trained agent plays without its judges and its teacher. */
export function chatRoles(config: Config, purpose: Purpose = 'train'): string[] {
  const { env, judges, warmStart } = config;
  const isPolicy = policyKind(config) === 'chat';
  const learns = purpose === 'train' && !isPolicy;
  const roles = {
    policy: isPolicy,
    oracle: environmentNamed(env.name).needsChat?.(env),
    judge: purpose === 'train' && judges.criteria.length > 0,
    teacher: learns && warmStart.teacher === 'chat',
  };
  return Object.entries(roles).flatMap(([role, plays]) => (plays ? role : []));
}
