/** What a tiny model that learns state prediction expects to see, for showing beside what it saw. */
import type { Rollout } from '../../core/episode.ts';
import type { Learner } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import { TURN, type WordTokenizer } from '../../models/tokenizer.ts';

/** Both in the compact view, which is all that the model reads and writes. */
export interface Prediction {
  predicted: string;
  real: string;
}

const MAX_TOKENS = 12;
const NEARLY_GREEDY = 0.01;

/** A prediction for each step of each episode. The reply to a sequence's last step is not in it, so that has none. */
export async function predictObservations(
  learner: Learner,
  tokenizer: WordTokenizer,
  rollouts: readonly Rollout[],
): Promise<(Prediction | undefined)[][]> {
  const transitions = rollouts.map(({ sequences }) =>
    sequences.flatMap(({ tokens, replies }) =>
      replies.map(({ end, step }, t) => {
        const next = replies[t + 1];
        return next && { step, prompt: tokens.slice(0, end), real: tokens.slice(end, next.start - 1) };
      }),
    ),
  );
  const predictions = transitions.map((steps) => steps.map((): Prediction | undefined => undefined));
  const slots = Math.min(rollouts.length, learner.maxSlots);
  const sampler = learner.sampler(slots);
  try {
    // Step by step, so that each episode's cache serves its next prompt.
    for (let t = 0; transitions.some(({ length }) => t < length); t++) {
      const live = transitions.slice(0, slots).flatMap((steps, slot) => (steps[t] ? { slot, ...steps[t] } : []));
      const requests = live.map(({ slot, prompt }) => ({
        slot,
        prompt,
        reply: { stop: [TURN], maxTokens: Math.min(MAX_TOKENS, learner.context - prompt.length) },
        random: new Random('foresight'),
      }));
      (await sampler.sample(requests, NEARLY_GREEDY)).forEach(({ tokens }, i) => {
        const predicted = tokenizer.decode(tokens.filter((token) => token !== TURN));
        predictions[live[i].slot][live[i].step] = { predicted, real: tokenizer.decode(live[i].real) };
      });
    }
  } finally {
    sampler.close();
  }
  return predictions;
}
