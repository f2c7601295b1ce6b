import { proxy } from 'comlink';
import type { ChatModel, ChatRequest } from '../../core/chat.ts';
import type { Activity } from '../../core/progress.ts';
import { InputError } from '../../core/errors.ts';
import { chatSettings, chatSettingsFor, type ChatSettings } from '../../models/chat/settings.ts';
import { newId } from '../../workers/run-store/database.ts';
import { access } from '../state/access.svelte.ts';
import { services } from '../state/services.ts';
import { settings } from '../state/settings.svelte.ts';

/** As typed. While any setting is wrong, the usable ones are the preset's, whose judge is another. */
export const judgeSettings = (): ChatSettings => chatSettingsFor(settings.draft, 'oracle');

/** The judge of one trial. Closing it cancels its call, or its model's download. */
export class TrialJudge implements ChatModel {
  activity = $state.raw<Activity>();
  readonly #name = newId();

  async reply(request: ChatRequest): Promise<string> {
    const { data: judge } = chatSettings.safeParse(judgeSettings());
    if (!judge) throw new InputError('The judge’s settings are not valid. Mend them, and score it again.');
    this.activity = { text: 'Asking the judge…' };
    const report = proxy((activity: Activity) => void (this.activity &&= activity));
    try {
      return await services().models.ask(judge, settings.device, access.plain, request, report, this.#name);
    } finally {
      this.activity = undefined;
    }
  }

  close(): void {
    if (this.activity) void services().models.cancel(this.#name);
  }
}
