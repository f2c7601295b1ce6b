/** Whether rewritten policies are adopted, and how far those in use have grown apart. */
import { z } from 'zod';
import { mean } from '../../core/arrays.ts';
import { percent } from '../../core/format.ts';
import { integer } from '../../core/settings.ts';
import { termsOf } from '../../core/words.ts';
import type { IterationResult, Metric, PromptContext } from '../method.ts';
import type { Policies, Revision } from './revision.ts';

export const validationField = integer(
  [0, 4096],
  0,
  'Validation episodes',
  'A rewrite is kept only if it does better on them. 0 adopts every rewrite, as LangMARL’s paper does.',
);

/** The validation score of the policies in use, once it is known. */
export const validationScoreSchema = z.object({ score: z.number().optional() });
export type ValidationScore = z.infer<typeof validationScoreSchema>;

export const ADOPTION_METRICS: Record<string, Metric> = {
  roleDivergence: {
    title: 'Role divergence',
    description: 'The share of their words that two agents’ instructions do not have in common, over all pairs.',
    format: percent,
  },
};

/** The mean Jaccard distance. An agent's own name does not count, and a lone agent has none. */
export function roleDivergence(policies: Policies): number | undefined {
  const sets = Object.entries(policies).map(([agent, policy]) => termsOf(policy.replaceAll(agent, ' ')));
  const distances = sets.flatMap((own, i) =>
    sets.slice(0, i).map((other) => {
      const all = new Set([...own, ...other]).size;
      return all && (2 * all - own.size - other.size) / all;
    }),
  );
  return distances.length > 0 ? mean(distances) : undefined;
}

/** All agents' rewrites stand or fall together. A tie keeps the old ones: few episodes often score 0 for both. */
export async function adoptIfBetter(
  { policies: before, validate }: Pick<PromptContext, 'policies' | 'validate'>,
  proposal: Pick<Revision, 'credits' | 'advice' | 'after'>,
  episodes: number,
  known: ValidationScore = {},
): Promise<Omit<IterationResult<ValidationScore>, 'rollouts'>> {
  const { after } = proposal;
  const differs = Object.keys(before).some((agent) => after[agent] !== before[agent]);
  const validation =
    differs && episodes > 0
      ? { before: known.score ?? (await validate(before, episodes)), after: await validate(after, episodes) }
      : undefined;
  const kept = validation ? validation.after > validation.before : differs;
  return {
    revision: { ...proposal, before, ...(validation && { validation }), kept },
    memory: validation ? { score: Math.max(validation.before, validation.after) } : differs ? {} : known,
    metrics: { roleDivergence: roleDivergence(kept ? after : before) },
  };
}
