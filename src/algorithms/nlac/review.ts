/** NLAC's policy improvement: act, imagine, critique, refine. */
import type { Decision } from '../../core/episode.ts';
import type { Random } from '../../core/random.ts';
import type { ShownReview } from '../method.ts';
import type { Situation } from './replay.ts';
import { endingText, TARGET_NETWORK, type Attempt, type Query, type Rewrite, type Roles } from './roles.ts';

export const REFINEMENTS = ['rewrite', 'check', 'choose'] as const;

export interface Review extends Rewrite {
  situation: Situation;
  /** The policy's own. */
  drawn: Decision;
  /** The policy's action, and any other that was critiqued. Empty if there was nothing to choose between. */
  attempts: Attempt[];
}

interface Manner {
  futures: number;
  refinement: (typeof REFINEMENTS)[number];
  boldness: number;
  shuffleCritiques: boolean;
  gradesOnly: boolean;
}

/** The first `shown` that are critiqued get whole descriptions, even if the evaluator reads only the endings. */
export async function refine(
  { successorModel, evaluator, refiner }: Omit<Roles, 'wording'>,
  { futures, refinement, boldness, shuffleCritiques, gradesOnly }: Manner,
  situations: readonly Situation[],
  shown: number,
  random: Random,
): Promise<Review[]> {
  async function attempt(proposals: readonly Omit<Query, 'stories'>[]): Promise<Attempt[]> {
    const queries = proposals.map((proposal, i) => ({
      ...proposal,
      stories: evaluator.readsStories || i < shown ? futures : 0,
    }));
    const prospects = await successorModel.imagine(queries, futures, random, TARGET_NETWORK);
    const written = await evaluator.evaluate(prospects, random);
    const own = gradesOnly ? written.map(({ grade }) => ({ text: '', grade })) : written;
    const critiques = shuffleCritiques ? random.shuffled(own) : own;
    return prospects.map((prospect, i) => ({ ...prospect, critique: critiques[i] }));
  }

  const actions = await successorModel.act(situations, 1, random);
  const proposals = situations.map((situation, i) => ({ situation, decision: actions[i] }));
  const critiqued = refinement === 'choose' ? undefined : await attempt(proposals);
  const rewrites = critiqued && (await refiner.rewrite(critiqued, random));
  const reviews = situations.map((situation, i): Review => ({
    situation,
    drawn: actions[i],
    attempts: critiqued ? [critiqued[i]] : [],
    refined: actions[i],
  }));
  if (refinement === 'rewrite') return reviews.map((review, i) => ({ ...review, ...rewrites![i] }));

  const others = rewrites?.map(({ refined }) => refined) ?? (await successorModel.act(situations, boldness, random));
  const contested = [...situations.keys()].filter((i) => others[i].action !== actions[i].action);
  const attemptAll = (decisions: readonly Decision[]): Promise<Attempt[]> =>
    attempt(contested.map((i) => ({ situation: situations[i], decision: decisions[i] })));
  const firsts = critiqued ? contested.map((i) => critiqued[i]) : await attemptAll(actions);
  const pairs = (await attemptAll(others)).map((second, j): [Attempt, Attempt] => [firsts[j], second]);
  (await refiner.prefersSecond(pairs, random)).forEach((isBetter, j) => {
    Object.assign(reviews[contested[j]], { attempts: pairs[j], refined: pairs[j][Number(isBetter)].decision });
  });
  return reviews;
}

export const wasChanged = ({ drawn, refined }: Pick<Review, 'drawn' | 'refined'>): boolean =>
  refined.action !== drawn.action;

function showReview({ situation: { episode, t }, attempts, refined }: Review): ShownReview {
  return {
    task: episode.seen[0],
    past: episode.decisions.slice(0, t).map(({ action }, i) => ({ action, observation: episode.seen[i + 1] })),
    attempts: attempts.map(({ decision, futures, critique }) => ({
      action: decision.action,
      futures: futures.map(({ wonIn, told }) => ({ won: wonIn > 0, ending: endingText(wonIn), story: told })),
      critique: { text: critique.text, grade: critique.grade },
    })),
    refined: refined.action,
  };
}

/** Among those with stories, the first half are of actions that the refiner wrote anew, if there are so many. */
export function tellingReviews(reviews: readonly Review[], count: number): ShownReview[] {
  const told = reviews.filter(({ attempts }) => attempts[0]?.futures.some(({ story }) => story));
  const rewritten = told.filter((review) => wasChanged(review) && review.redrawChance === undefined);
  const critiqued = reviews.filter(({ attempts }) => attempts.length > 0);
  return [...new Set([...rewritten.slice(0, count / 2), ...critiqued])].slice(0, count).map(showReview);
}
