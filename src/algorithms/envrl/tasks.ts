/**
 * EnvRL's two tasks. Each transition is a row of its own that starts with the policy's very tokens, so the losses shape
 * the states that the policy acts from, and the learner computes those states once.
 */
import { seenAfter, seenBefore, turnsOf, type Prediction, type ReplySpan, type Rollout } from '../../core/episode.ts';
import type { Row, Target } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import { END, START, TURN } from '../../models/tokenizer.ts';
import { ChatPrompter } from '../../prompting/chat-prompter.ts';
import { writtenReply, type Actor } from '../../prompting/prompter.ts';
import { fitted, NEARLY_GREEDY, sampleEach } from '../../prompting/sampling.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Played } from '../method.ts';

export interface Transition extends Played {
  reply: ReplySpan;
  /** The environment's text after the action. */
  next: string;
}

/** Every step has one, the last of an episode too. */
export const transitionsOf = (played: readonly Played[]): Transition[] =>
  played.flatMap(({ sequence, episode }) =>
    sequence.replies.map((reply) => ({ sequence, episode, reply, next: seenAfter(episode, reply.step) })),
  );

/** The control: the same observations, which no longer depend on the action. */
export function withShuffledObservations(transitions: readonly Transition[], random: Random): Transition[] {
  return random.shuffled(transitions).map(({ next }, i) => ({ ...transitions[i], next }));
}

/** Of the context. A longer answer is cut, so that something of its prompt stays. */
const LONGEST_ANSWER = 3 / 4;

/** `targets` count from the start of the answer, and are all its tokens unless they are given. */
function rowOf(context: number, prompt: readonly number[], answer: number[], targets?: readonly Target[]): Row {
  const kept = answer.slice(0, Math.floor(LONGEST_ANSWER * context));
  const head = fitted(prompt, context - kept.length);
  return {
    tokens: [...head, ...kept],
    targets: (targets ?? writtenReply(kept, 0).targets)
      .filter(({ position }) => position < kept.length)
      .map(({ position, allowed }) => ({ position: head.length + position, allowed })),
  };
}

function wholeObservation({ tokenizer, view }: WordPrompter, text: string): number[] {
  return tokenizer.encodePrompt((view.wholeObservation ?? view.observation)(text));
}

/** State prediction: `… <act> action`, and then the observation with the marker that ends it. */
export function stateRow({ learner, prompter }: Actor, { sequence, reply, next }: Transition): Row {
  const prompt = sequence.tokens.slice(0, reply.end);
  if (prompter instanceof ChatPrompter) {
    return rowOf(learner.context, prompt, prompter.turnTokens({ lastToken: prompt.at(-1) }, '', next));
  }
  // Straight after a written reply that was cut short, the observation would teach the policy to write observations.
  const wasCut = reply.targets.some(({ allowed }) => !allowed) && prompt.at(-1) !== END;
  const observation = wholeObservation(prompter as WordPrompter, next);
  return rowOf(learner.context, wasCut ? [...prompt, END] : prompt, [...observation, TURN]);
}

const HINDSIGHT = 'You are told what happened next. Name the action that caused it.';

/** Inverse dynamics: `… observation <s> action`. With `<act>` there, it would teach the policy to expect hindsight. */
export function inverseRow({ learner, prompter }: Actor, { sequence, episode, reply, next }: Transition): Row {
  const { step, start, end, targets } = reply;
  if (prompter instanceof ChatPrompter) {
    const { action, agent } = episode.steps[step];
    const [first] = turnsOf(episode, agent);
    const state = [...new Set([first, step])].map((t) => seenBefore(episode, t)).join('\n');
    const prompt = prompter.turnTokens({ lastToken: undefined }, HINDSIGHT, `${state}\nNext: ${next}`);
    return rowOf(learner.context, prompt, prompter.replyTokens(action));
  }
  return rowOf(
    learner.context,
    [...sequence.tokens.slice(0, start - 1), ...wholeObservation(prompter as WordPrompter, next), START],
    sequence.tokens.slice(start, end),
    targets.map(({ position, allowed }) => ({ position: position - start, allowed })),
  );
}

const PREDICTED_TOKENS = 16;

/** What a tiny model expects after each step of each episode. */
export async function predictObservations(
  { learner, prompter }: Actor,
  rollouts: readonly Rollout[],
): Promise<Prediction[][]> {
  if (!(prompter instanceof WordPrompter)) return [];
  const { tokenizer } = prompter;
  const maxTokens = Math.min(PREDICTED_TOKENS, Math.floor(learner.context / 2));
  const predictions: Prediction[][] = [];
  for (const { episode, sequences } of rollouts) {
    const transitions = transitionsOf(sequences.map((sequence) => ({ sequence, episode })));
    const asked = transitions.map(({ sequence, reply }) => ({
      prompt: fitted(sequence.tokens.slice(0, reply.end), learner.context - maxTokens),
      reply: { stop: [TURN], maxTokens },
    }));
    const own: Prediction[] = [];
    (await sampleEach(learner, asked, NEARLY_GREEDY, new Random('state prediction'))).forEach(({ tokens }, i) => {
      own[transitions[i].reply.step] = {
        predicted: tokenizer.decode(tokens.filter((token) => token !== TURN)),
        real: tokenizer.decode(wholeObservation(prompter, transitions[i].next)),
      };
    });
    predictions.push(own);
  }
  return predictions;
}
