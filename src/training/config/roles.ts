/** Which models, losses and warm start a config calls for. */
import type { WeightedLoss } from '../../algorithms/method.ts';
import { algorithmNamed, AUXILIARY_LOSSES } from '../../algorithms/registry.ts';
import type { Role } from '../../core/chat.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed, isExternal } from '../../envs/registry.ts';
import type { Thinking } from '../../prompting/deliberation.ts';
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

/** A chat policy has nothing to warm up. */
export function warmStepsOf(config: Config): number {
  const { teacher, steps } = config.warmStart;
  return policyKind(config) !== 'chat' && (teacher !== 'script' || hasScript(config)) ? steps : 0;
}

/** Those that RL starts with. */
export function auxiliaryLossesOf(config: Config): typeof AUXILIARY_LOSSES {
  return policyKind(config) === 'chat' ? [] : AUXILIARY_LOSSES.filter((loss) => loss.weight(config, 0) > 0);
}

export function lossOf(config: Config): Config['loss'] {
  const { loss, rollout } = config;
  if (loss.kl > 0 || rollout.actions !== 'free' || policyKind(config) !== 'tiny') return loss;
  return { ...loss, kl: Math.max(0, ...auxiliaryLossesOf(config).map((one) => one.freeKl?.(config) ?? 0)) };
}

/** At this progress of RL, or in the warm start. Those that have no weight are left out. */
export function weightedLosses(config: Config, when: number | 'warmStart'): WeightedLoss[] {
  return AUXILIARY_LOSSES.map((loss): WeightedLoss => {
    const { name, rows } = loss;
    if (when === 'warmStart') return { name, weight: loss.warmStartWeight(config), rows };
    return { name, weight: loss.weight(config, when), rows: (...given) => rows(...given, config) };
  }).filter(({ weight }) => weight > 0);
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

export function thinkingOf({ algorithm, chat }: Config, role: Role): Thinking {
  const method = algorithmNamed(algorithm.name);
  const own = role === 'policy' && method.kind === 'prompts' ? method.thinking?.(algorithm) : undefined;
  return own ?? { thinking: chat.thinking };
}

/** Throws where the method and the environment do not go together. */
export function checkPlayers({ algorithm, env }: Config): void {
  const [method, environment] = [algorithmNamed(algorithm.name), environmentNamed(env.name)];
  const refusal = method.kind === 'weights' && environment.onlyForChat?.(env);
  if (refusal) throw new InputError(refusal);
  if (method.kind === 'prompts' && method.needsWellWritten && !environment.wellWritten) {
    throw new InputError(
      `${env.name} comes with no well-written instructions. Choose another algorithm, and give it your own as policies.`,
    );
  }
}
