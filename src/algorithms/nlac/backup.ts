/** The language Bellman backup: what follows an action is what was seen next, and then what the target network imagines. */
import { groupBy } from '../../core/arrays.ts';
import type { Row, TrainingRow } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import type { Situation } from './replay.ts';
import { LONGEST_WIN, TARGET_NETWORK, type Roles } from './roles.ts';

type Backers = Pick<Roles, 'successorModel' | 'wording'>;

export const weighted = ({ tokens, targets }: Row, weight: number): TrainingRow => ({
  tokens,
  targets: targets.map(({ position, allowed }) => ({ position, allowed, weight })),
});

/** For each transition `count` endings, and the story that goes with the first. The end of an episode is not bootstrapped. */
export async function backUp(
  { successorModel, wording }: Backers,
  transitions: readonly Situation[],
  count: number,
  random: Random,
): Promise<{ endings: number[]; story: string }[]> {
  const goesOn = ({ episode, t }: Situation): boolean => t + 1 < episode.decisions.length;
  const onward = transitions.filter(goesOn).map(({ episode, t }) => ({ episode, t: t + 1 }));
  const decisions = await successorModel.act(onward, 1, random);
  const queries = onward.map((situation, i) => ({ situation, decision: decisions[i], stories: 1 }));
  const imagined = await successorModel.imagine(queries, count, random, TARGET_NETWORK);
  let next = 0;
  const laters = transitions.map((transition) => (goesOn(transition) ? imagined[next++].futures : undefined));
  const steps = transitions.map((situation, i) => ({ situation, later: laters[i]?.[0].story }));
  return (await wording.merge(steps, random)).map((story, i) => ({
    endings: laters[i]?.map(({ wonIn }) => wonIn && Math.min(wonIn + 1, LONGEST_WIN)) ?? [
      Number(transitions[i].episode.won),
    ],
    story,
  }));
}

/** Each transition's endings weigh the same, and so does its story, whatever its length. */
export async function successorRows(
  roles: Backers,
  transitions: readonly Situation[],
  { targets: count, storyWeight }: { targets: number; storyWeight: number },
  random: Random,
): Promise<TrainingRow[]> {
  const share = 1 / transitions.length;
  return (await backUp(roles, transitions, count, random)).flatMap(({ endings, story }, i) =>
    [...groupBy(endings, Number)].map(([wonIn, { length }], j) => {
      const row = roles.successorModel.successorRow(transitions[i], wonIn, j === 0 ? story : undefined);
      const weight = (share * storyWeight) / row.story.length;
      const predictions = row.story.map((target) => ({ ...target, weight }));
      return { ...weighted(row, (share * length) / endings.length), predictions };
    }),
  );
}
