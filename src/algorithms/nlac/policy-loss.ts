/**
 * NLAC's two terms for the policy. Both use that the gradient of log π(a) is 0 on average when the policy drew a, so any
 * multiple of it may be added. Without that, the noise of imitating its own draws drowns a small batch.
 */
import { mean } from '../../core/arrays.ts';
import type { Decision } from '../../core/episode.ts';
import type { TrainingRow } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import { KL_REFERENCE } from '../method.ts';
import { weighted } from './backup.ts';
import type { Situation } from './replay.ts';
import { wasChanged, type Review } from './review.ts';
import type { SuccessorModel } from './roles.ts';

type Policy = Pick<SuccessorModel, 'act' | 'policyRow'>;

/**
 * −log π(refined), less −log π(drawn), so that an action which was kept needs no row. Where the refiner would only have
 * the policy draw again, that is averaged over its choice and over the second draw, which leaves a row for the first.
 */
export function distillationRows(
  policy: Policy,
  reviews: readonly Omit<Review, 'attempts'>[],
  weight = 1,
): TrainingRow[] {
  const baseline = mean(reviews.flatMap(({ redrawChance }) => redrawChance ?? []));
  return reviews.flatMap((review) => {
    const { situation, drawn, refined, redrawChance } = review;
    const written = Number(redrawChance === undefined && wasChanged(review));
    const shares: [Decision, number][] = [
      [refined, written],
      [drawn, baseline - (redrawChance ?? written)],
    ];
    return shares
      .filter(([, share]) => share !== 0)
      .map(([decision, share]) => weighted(policy.policyRow(situation, decision), (share * weight) / reviews.length));
  });
}

/**
 * KL(π₀ ‖ π), by distilling the warm start's own draws. Both policies draw with the same random numbers, so their actions
 * differ only as far as they do.
 */
export async function klRows(
  policy: Policy,
  situations: readonly Situation[],
  weight: number,
  random: Random,
): Promise<TrainingRow[]> {
  if (weight === 0) return [];
  const seed = random.uniform();
  const drawn = await policy.act(situations, 1, new Random(seed));
  const original = await policy.act(situations, 1, new Random(seed), KL_REFERENCE);
  const changes = situations.map((situation, i) => ({ situation, drawn: drawn[i], refined: original[i] }));
  return distillationRows(policy, changes, weight);
}
