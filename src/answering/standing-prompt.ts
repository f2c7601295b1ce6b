/** What training put around every prompt, for programs that know only a chat template. */
import type { StandingPrompt } from '../models/pretrained/chat-tokenizer.ts';
import { listActions, systemPrompt } from '../prompting/free-replies.ts';
import type { Manifest } from './manifest.ts';

export function standingPromptOf({ instructions, choices, actions, preface, ...manifest }: Manifest): StandingPrompt {
  const chooses = choices.length > 0;
  return {
    system: chooses ? systemPrompt(instructions, actions) : instructions,
    before: preface,
    after: chooses && manifest.listActions ? `\n${listActions(choices)}` : '',
  };
}
