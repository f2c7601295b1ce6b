/**
 * Counts and caches a chat model's calls. Every call is seeded, so a repeated one is not paid for again: a judge scores equal
 * replies once, and a step that was cut short pays only for the calls that it had not reached.
 */
import type { ChatModel, Role } from '../../core/chat.ts';
import { deriveSeed } from '../../core/random.ts';
import { chatIdentity, chatSettingsFor } from '../../models/chat/settings.ts';
import type { Config } from '../config/config.ts';

const MAX_REPLIES = 10_000;

export type StoredCall = [key: string, reply: string];

export class CallLedger {
  /** Those answered from the cache too, so that an interruption does not change a run's metrics. */
  calls = 0;
  cached = 0;
  /** The least recently used comes first. */
  readonly #replies: Map<string, string>;
  /** The members of a group often ask the same thing at the same time. */
  readonly #pending = new Map<string, Promise<string>>();

  constructor(stored: Iterable<StoredCall> = []) {
    this.#replies = new Map(stored);
  }

  wrapEach(chats: Partial<Record<Role, ChatModel>> = {}, config: Config): Partial<Record<Role, ChatModel>> {
    const roles = Object.keys(chats) as Role[];
    return Object.fromEntries(
      roles.map((role) => [role, this.wrap(chats[role]!, chatIdentity(chatSettingsFor(config, role)))]),
    );
  }

  wrap(chat: ChatModel, identity: string): ChatModel {
    return {
      reply: async (request) => {
        const { messages, choices, fields, maxTokens, temperature, seed } = request;
        const text = JSON.stringify([identity, messages, choices, fields, maxTokens, temperature, temperature && seed]);
        const key = [1, 2].map((salt) => deriveSeed(salt, text).toString(36)).join('-');
        const known = this.#replies.get(key) ?? this.#pending.get(key);
        const reply = await (known ?? this.#share(key, chat.reply(request)));
        this.calls++;
        if (known !== undefined) this.cached++;
        this.#replies.delete(key);
        this.#replies.set(key, reply);
        if (this.#replies.size > MAX_REPLIES) this.#replies.delete(this.#replies.keys().next().value!);
        return reply;
      },
      close: () => chat.close(),
    };
  }

  save(): StoredCall[] {
    return [...this.#replies];
  }

  async #share(key: string, call: Promise<string>): Promise<string> {
    this.#pending.set(key, call);
    try {
      const reply = await call;
      this.#replies.set(key, reply);
      return reply;
    } finally {
      this.#pending.delete(key);
    }
  }
}
