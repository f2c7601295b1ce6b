import type { Observation } from '../core/env.ts';
import type { Decision } from '../core/episode.ts';
import type { Learner, Reply, SampleRequest } from '../core/learner.ts';
import type { Transcript } from './transcript.ts';

/** One decision, in tokens. */
export interface Question extends Pick<SampleRequest, 'prompt' | 'reply'> {
  /** The command that a reply stands for. */
  decisionOf(reply: Reply): Decision;
  /** The reply that a policy would have had to give for this admissible command. */
  replyFor(action: string, thought?: string): Reply;
}

/** Translates between an environment's text and a model's tokens. */
export interface Prompter {
  begin(context: number): Transcript;
  ask(transcript: Transcript, observation: Pick<Observation, 'text' | 'actions'>): Question;
}

export interface ReplySettings {
  actions: 'constrained' | 'free';
  maxReplyTokens: number;
}

/** A model that reads and writes tokens. */
export interface Actor {
  learner: Learner;
  prompter: Prompter;
}

export function writtenReply(tokens: number[], start: number): Reply {
  return { tokens, targets: tokens.map((_, i) => ({ position: start + i })) };
}
