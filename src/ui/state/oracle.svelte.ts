import { proxy } from 'comlink';
import type { ChatModel, ChatRequest } from '../../core/chat.ts';
import type { Activity } from '../../core/progress.ts';
import { chatSettingsFor } from '../../models/chat/settings.ts';
import type { Config } from '../../training/config/config.ts';
import { access } from './access.svelte.ts';
import { services } from './services.ts';
import { settings } from './settings.svelte.ts';

/** The chat model of a config, for a game played by hand. The game is replayed at every move, so it remembers. */
export class HandOracle implements ChatModel {
  activity = $state.raw<Activity>();
  readonly #answers: Record<string, string> = {};

  constructor(private readonly config?: Config) {}

  async reply(request: ChatRequest): Promise<string> {
    const key = JSON.stringify(request);
    if (key in this.#answers) return this.#answers[key];
    this.activity = { text: 'Asking the chat model…' };
    try {
      const report = proxy((activity: Activity) => (this.activity = activity));
      return (this.#answers[key] = await services().models.ask(
        chatSettingsFor(this.config ?? settings.usable, 'oracle'),
        settings.device,
        access.plain,
        request,
        report,
      ));
    } finally {
      this.activity = undefined;
    }
  }

  close(): void {}
}
