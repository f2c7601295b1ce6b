/** EnvRL's two tasks, made from the tokens of an episode: `<s> task <act> action observation <act> action …`. */
import { range } from '../../core/arrays.ts';
import {
  seenAfter,
  seenBefore,
  turnsOf,
  type Episode,
  type Prediction,
  type Rollout,
  type Sequence,
} from '../../core/episode.ts';
import type { Row, Target } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import { START, TURN } from '../../models/tokenizer.ts';
import { ChatPrompter } from '../../prompting/chat-prompter.ts';
import { writtenReply, type Actor } from '../../prompting/prompter.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';

/** State prediction: each observation after its action, with the `<act>` that ends it. */
export function observationTargets({ replies }: Sequence): Target[] {
  return replies.slice(1).flatMap(({ start }, t) => {
    const { end } = replies[t];
    return range(start - end).map((offset) => ({ position: end + offset }));
  });
}

/**
 * Inverse dynamics: the same episode with each observation before the action that caused it, as
 * `<s> task observation <s> action observation <s> action …`. With `<act>` there, it would teach the policy to expect
 * hindsight. An observation loses the words that it shares with its action, or the task would be copying.
 */
export function inverseRow({ tokens, replies }: Sequence): Row {
  const row = { tokens: tokens.slice(0, replies[0].start - 1), targets: [] as Target[] };
  replies.slice(0, -1).forEach(({ start, end, targets }, t) => {
    const action = tokens.slice(start, end);
    const observation = tokens.slice(end, replies[t + 1].start - 1);
    row.tokens.push(...observation.filter((token) => !action.includes(token)), START);
    const shift = row.tokens.length - start;
    row.targets.push(...targets.map(({ position, allowed }) => ({ position: position + shift, allowed })));
    row.tokens.push(...action);
  });
  return row;
}

const HINDSIGHT = 'You are told what happened next. Name the action that caused it.';

/** For a pretrained model, inverse dynamics is another conversation, with each observation before its action. */
function inverseConversation(prompter: ChatPrompter, context: number, { replies }: Sequence, episode: Episode): Row[] {
  const transcript = prompter.begin(context);
  replies.forEach(({ step }, i) => {
    const { action, agent } = episode.steps[step];
    const opening = i === 0 ? `${seenBefore(episode, turnsOf(episode, agent)[0])}\n` : '';
    const seen = prompter.turnTokens(transcript, HINDSIGHT, `${opening}Next: ${seenAfter(episode, step)}`);
    const tokens = prompter.replyTokens(action);
    transcript.answer(writtenReply(tokens, transcript.prompt(seen, tokens.length).length));
  });
  return transcript.sequences.map(({ tokens, replies }) => ({
    tokens,
    targets: replies.flatMap(({ targets }) => targets),
  }));
}

export function inverseRows({ learner, prompter }: Actor, sequence: Sequence, episode: Episode): Row[] {
  return prompter instanceof ChatPrompter
    ? inverseConversation(prompter, learner.context, sequence, episode)
    : [inverseRow(sequence)];
}

const MAX_TOKENS = 12;
const NEARLY_GREEDY = 0.01;

/** What a tiny model expects after each step of each episode. The reply to a sequence's last step is not in it, so that has none. */
export async function predictObservations(
  { learner, prompter }: Actor,
  rollouts: readonly Rollout[],
): Promise<(Prediction | undefined)[][]> {
  if (!(prompter instanceof WordPrompter)) return [];
  const { tokenizer } = prompter;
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
        random: new Random('state prediction'),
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
