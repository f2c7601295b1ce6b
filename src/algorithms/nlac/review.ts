/** NLAC's policy improvement: act, imagine, critique, refine. */
import type { Decision } from '../../core/episode.ts';
import type { Random } from '../../core/random.ts';
import type { ShownReview } from '../method.ts';
import type { Situation } from './replay.ts';
import { endingText, type Attempt, type Query, type Roles } from './roles.ts';

export const REFINEMENTS = ['rewrite', 'check', 'choose'] as const;

export interface Review {
  /** The policy's action, and any other that was critiqued. Empty if there was nothing to choose between. */
  attempts: Attempt[];
  refined: Decision;
}

interface Manner {
  futures: number;
  refinement: (typeof REFINEMENTS)[number];
  boldness: number;
  shuffleCritiques: boolean;
}

/** The first `shown` that are critiqued get whole descriptions, even if the evaluator reads only the endings. */
export async function refine(
  { successorModel, evaluator, refiner }: Omit<Roles, 'wording' | 'rehearsal'>,
  { futures, refinement, boldness, shuffleCritiques }: Manner,
  situations: readonly Situation[],
  shown: number,
  random: Random,
): Promise<Review[]> {
  async function attempt(proposals: readonly Omit<Query, 'stories'>[]): Promise<Attempt[]> {
    const queries = proposals.map((proposal, i) => ({
      ...proposal,
      stories: evaluator.readsStories || i < shown ? futures : 0,
    }));
    const prospects = await successorModel.imagine(queries, futures, random);
    const own = await evaluator.evaluate(prospects, random);
    const critiques = shuffleCritiques ? random.shuffled(own) : own;
    return prospects.map((prospect, i) => ({ ...prospect, critique: critiques[i] }));
  }

  const critiqued = refinement === 'choose' ? undefined : await attempt(situations.map((situation) => ({ situation })));
  const actions = critiqued?.map(({ decision }) => decision) ?? (await successorModel.act(situations, 1, random));
  const others = critiqued
    ? await refiner.rewrite(critiqued, random)
    : await successorModel.act(situations, boldness, random);
  const reviews = others.map((refined, i): Review => ({ attempts: critiqued ? [critiqued[i]] : [], refined }));
  if (refinement === 'rewrite') return reviews;

  const contested = [...situations.keys()].filter((i) => others[i].action !== actions[i].action);
  const attemptAll = (decisions: readonly Decision[]): Promise<Attempt[]> =>
    attempt(contested.map((i) => ({ situation: situations[i], decision: decisions[i] })));
  const firsts = critiqued ? contested.map((i) => critiqued[i]) : await attemptAll(actions);
  const pairs = (await attemptAll(others)).map((second, j): [Attempt, Attempt] => [firsts[j], second]);
  (await refiner.prefersSecond(pairs, random)).forEach((isBetter, j) => {
    reviews[contested[j]] = { attempts: pairs[j], refined: pairs[j][Number(isBetter)].decision };
  });
  return reviews;
}

export const wasChanged = ({ attempts: [first], refined }: Review): boolean =>
  first !== undefined && refined.action !== first.decision.action;

export function showReview({ attempts, refined }: Review): ShownReview {
  const { episode, t } = attempts[0].situation;
  return {
    task: episode.seen[0],
    past: episode.decisions.slice(0, t).map(({ action }, i) => ({ action, observation: episode.seen[i + 1] })),
    attempts: attempts.map(({ decision, futures, critique }) => ({
      action: decision.action,
      futures: futures.map(({ wonIn, story }) => ({ won: wonIn > 0, ending: endingText(wonIn), story })),
      critique,
    })),
    refined: refined.action,
  };
}
