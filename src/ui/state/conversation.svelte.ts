import { proxy } from 'comlink';
import type { Message } from '../../core/chat.ts';
import { messageOf } from '../../core/errors.ts';
import type { Activity } from '../../core/progress.ts';
import { DEFAULT_MODELS } from '../../models/chat/settings.ts';
import { isModelId } from '../../models/pretrained/model-cache.ts';
import type { Responder, ScoredText, Subject } from '../../workers/adapter-service.ts';
import { saveFile } from '../save-file.ts';
import { access } from './access.svelte.ts';
import { runs } from './runs.svelte.ts';
import { services } from './services.ts';
import { settings } from './settings.svelte.ts';

export interface Exchange {
  said: string;
  replies: Partial<Record<Responder, { text: string; prompt?: string; tokens?: number }>>;
}

/** The Chat view: one conversation, held with a base model and with its adapter side by side. */
class Conversation {
  /** The last checkpoint, if it is of a pretrained model. */
  readonly agent = $derived(
    runs.selected?.kind === 'pretrained' && runs.selected.savedIteration !== undefined ? runs.selected : undefined,
  );
  /** A PEFT adapter's folder. It takes the place of the run's adapter. */
  loaded = $state<string>();
  readonly #trainedModel = $derived(this.agent?.config.pretrained.model);
  model = $derived(this.#trainedModel ?? DEFAULT_MODELS.engine);
  readonly #subjectKey = $derived(
    JSON.stringify([this.model, this.loaded ?? [this.agent?.id, this.agent?.savedIteration]]),
  );
  /** What WebLLM was last given. */
  #webLlmKey = $state<string>();

  system = $state('');
  temperature = $state(0);
  maxTokens = $state(64);
  /** If there are any, each reply is one of them. */
  choices = $state.raw<string[]>();
  exchanges = $state<Exchange[]>([]);
  busy = $state(false);
  activity = $state.raw<Activity>();
  fault = $state<string>();
  #cancelled = false;
  #scored = $state.raw<{ key: string; text: ScoredText }>();

  /** Only while the model and the adapter are those that scored it. */
  get scored(): ScoredText | undefined {
    return this.#scored?.key === this.#subjectKey ? this.#scored.text : undefined;
  }

  get hasAdapter(): boolean {
    return Boolean(this.loaded || this.agent);
  }

  get inWebLlm(): boolean {
    return this.#webLlmKey === this.#subjectKey;
  }

  get responders(): Responder[] {
    return [
      'base' as const,
      ...(this.hasAdapter ? ['adapted' as const] : []),
      ...(this.inWebLlm ? ['webllm' as const] : []),
    ];
  }

  loadAdapter(name: string): Promise<unknown> {
    return this.#work(async () => {
      const base = await services().adapters.baseOf(name, access.plain);
      this.loaded = name;
      // A path on someone else's disk is of no use here.
      if (base && isModelId(base) && !access.plain.folders.has(this.model)) this.model = base;
    });
  }

  /** Each responder goes on from its own earlier replies. Says whether all of them answered. */
  async say(said: string): Promise<boolean> {
    const earlier = [...this.exchanges];
    const exchange = this.exchanges[this.exchanges.push({ said, replies: {} }) - 1];
    const answered = await this.#work(async (subject, report) => {
      for (const responder of this.responders) {
        const messages: Message[] = [
          ...(this.system.trim() ? [{ role: 'system' as const, content: this.system }] : []),
          ...earlier.flatMap(({ said: content, replies: { [responder]: reply } }): Message[] =>
            reply
              ? [
                  { role: 'user', content },
                  { role: 'assistant', content: reply.text },
                ]
              : [],
          ),
          { role: 'user', content: said },
        ];
        const request = {
          messages,
          choices: this.choices,
          maxTokens: this.maxTokens,
          temperature: this.temperature,
          seed: Date.now(),
        };
        const hear = (part: object): void => {
          exchange.replies[responder] = { text: '', ...exchange.replies[responder], ...part };
          this.activity = undefined;
        };
        hear({ text: await services().adapters.reply(subject, responder, request, report, proxy(hear)) });
      }
    });
    if (!Object.values(exchange.replies).some(({ text }) => text) && !answered) this.exchanges = earlier;
    return answered;
  }

  score(text: string): Promise<unknown> {
    return this.#work(async (subject, report) => {
      this.#scored = { key: this.#subjectKey, text: await services().adapters.score(subject, text, report) };
    });
  }

  save(what: 'adapter' | 'merged'): Promise<unknown> {
    return this.#work(async (subject, report) => {
      const zip = await services().adapters[what === 'adapter' ? 'zipAdapter' : 'zipMerged'](subject, report);
      saveFile(`gymlet-${what}.zip`, zip, 'application/zip');
    });
  }

  startWebLlm(): Promise<unknown> {
    return this.#work(async (subject, report) => {
      const key = this.#subjectKey;
      this.#webLlmKey = undefined;
      await services().adapters.startWebLlm(subject, report);
      this.#webLlmKey = key;
    });
  }

  cancel(): void {
    this.#cancelled = true;
    void services().adapters.cancel();
  }

  async #work(work: (subject: Subject, report: (activity: Activity) => void) => Promise<void>): Promise<boolean> {
    this.busy = true;
    this.fault = undefined;
    this.#cancelled = false;
    try {
      const adapter = this.loaded ?? (this.agent && (await services().agents.adapter(this.agent.handle)));
      const subject = {
        model: this.model.trim(),
        adapter,
        device: settings.device,
        access: access.plain,
        settings: settings.usable.chat,
      };
      await work(
        subject,
        proxy((activity) => (this.activity = activity)),
      );
      return true;
    } catch (error) {
      if (!this.#cancelled) this.fault = messageOf(error);
      return false;
    } finally {
      this.busy = false;
      this.activity = undefined;
    }
  }
}

export const conversation = new Conversation();
