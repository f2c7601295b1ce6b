import type { Observation } from '../core/env.ts';
import type { ChatTokenizer } from '../models/pretrained/chat-tokenizer.ts';
import { chosenReply } from '../models/trie.ts';
import { listActions, readDecision, systemPrompt, writeDecision } from './free-replies.ts';
import { writtenReply, type Prompter, type Question, type ReplySettings } from './prompter.ts';
import { Transcript } from './transcript.ts';

/** The template supplies every marker. */
const FRAMING = { start: [], cue: [], contextSetting: 'pretrained.context' };
const MAX_MENUS = 1024;

/** An episode as a conversation in a pretrained model's chat template. Replies stay the very ids that were sampled. */
export class ChatPrompter implements Prompter {
  readonly #menus = new Map<string, ReturnType<ChatTokenizer['menu']>>();

  constructor(
    readonly tokenizer: ChatTokenizer,
    private readonly briefing: string,
    private readonly settings: ReplySettings & { listActions: boolean },
  ) {}

  begin(context: number): Transcript {
    return new Transcript(context, FRAMING);
  }

  ask(transcript: Transcript, { text, actions }: Pick<Observation, 'text' | 'actions'>): Question {
    const { settings, tokenizer } = this;
    const writes = actions.length === 0;
    const system = writes ? this.briefing : systemPrompt(this.briefing, settings.actions);
    const seen = this.turnTokens(
      transcript,
      system,
      settings.listActions && !writes ? `${text}\n${listActions(actions)}` : text,
    );
    if (settings.actions === 'constrained' && !writes) return this.#askForChoice(transcript, seen, actions);

    const { maxReplyTokens: maxTokens } = settings;
    const prompt = transcript.prompt(seen, maxTokens);
    const start = prompt.length;
    const stop = tokenizer.stops;
    return {
      prompt,
      reply: { stop, maxTokens },
      decisionOf: ({ tokens }) => {
        const written = tokenizer.decode(tokens.filter((token) => !stop.includes(token)));
        return writes ? { action: written } : readDecision(written, actions);
      },
      replyFor: (action, thought) => {
        if (writes) return writtenReply(this.replyTokens(action).slice(0, maxTokens), start);
        const reasoned = this.replyTokens(writeDecision({ action, thought }));
        const tokens = reasoned.length <= maxTokens ? reasoned : this.replyTokens(writeDecision({ action }));
        return writtenReply(tokens.slice(0, maxTokens), start);
      },
    };
  }

  #askForChoice(transcript: Transcript, seen: number[], actions: readonly string[]): Question {
    const key = actions.join('\0');
    if (this.#menus.size === MAX_MENUS) this.#menus.clear();
    if (!this.#menus.has(key)) this.#menus.set(key, this.tokenizer.menu(actions));
    const { choices, texts } = this.#menus.get(key)!;
    const prompt = transcript.prompt(seen, Math.max(...choices.map(({ length }) => length)));
    const start = prompt.length;
    return {
      prompt,
      reply: { choices },
      decisionOf: ({ choice }) => ({ action: texts[choice!] }),
      replyFor: (action) => chosenReply(choices, texts.indexOf(action), start),
    };
  }

  /** With the end marker. */
  replyTokens(text: string): number[] {
    return [...this.tokenizer.encode(text), this.tokenizer.endOfTurn];
  }

  /** The tokens from the transcript's end up to the next reply. A reply that was cut short gets its end marker here. */
  turnTokens({ lastToken }: Pick<Transcript, 'lastToken'>, system: string, content: string): number[] {
    const { tokenizer } = this;
    if (lastToken !== undefined) return tokenizer.afterReply(content).slice(Number(lastToken === tokenizer.endOfTurn));
    return tokenizer.encode(
      tokenizer.prompt([
        { role: 'system', content: system },
        { role: 'user', content },
      ]),
    );
  }
}
