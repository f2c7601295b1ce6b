import { proxy } from 'comlink';
import { z } from 'zod';
import type { Message } from '../../core/chat.ts';
import { createEnv, environmentNamed, isExternal } from '../../envs/registry.ts';
import { DEFAULT_MODELS } from '../../models/chat/settings.ts';
import { isModelId } from '../../models/pretrained/model-cache.ts';
import { systemPrompt } from '../../prompting/free-replies.ts';
import type { Responder, ScoredText, Subject } from '../../workers/adapter-service.ts';
import type { Access } from '../../workers/browser-platform.ts';
import { saveFile } from '../save-file.ts';
import { hasPicture } from '../scenes.ts';
import { RunChoice } from '../try/run-choice.svelte.ts';
import { Work, type Report } from '../try/work.svelte.ts';
import { access } from './access.svelte.ts';
import { Kept, KeptLarge } from './kept.svelte.ts';
import { runs } from './runs.svelte.ts';
import { services } from './services.ts';
import { settings } from './settings.svelte.ts';

const exchangeSchema = z.object({
  said: z.string(),
  replies: z.partialRecord(
    z.enum(['base', 'adapted', 'webllm']),
    z.object({ text: z.string(), prompt: z.string().optional(), tokens: z.int().optional() }),
  ),
});
export type Exchange = z.infer<typeof exchangeSchema>;

const ZIPPERS = { adapter: 'zipAdapter', merged: 'zipMerged', gguf: 'zipGguf' } as const;

const loadedAdapter = z.object({ name: z.string(), files: z.array(z.file()), base: z.string().optional() });

/** The Chat view: one conversation, held with a base model and with its adapter side by side. */
class Conversation {
  readonly work = new Work(() => services().adapters.cancel());
  readonly #loaded = new KeptLarge<z.infer<typeof loadedAdapter> | null>('adapter', loadedAdapter.nullable(), null);
  readonly source = new RunChoice('adapter in use', ['run', 'loaded']);
  /** The selected run, if it has a checkpoint of a pretrained model. */
  readonly offered = $derived(
    runs.selected?.kind === 'pretrained' && runs.selected.savedIteration !== undefined ? runs.selected : undefined,
  );
  /** The run whose adapter is in use, unless a loaded one is. */
  readonly agent = $derived(this.source.current === 'loaded' && this.loaded ? undefined : this.offered);
  /** Of the base model, where no run decides it. */
  readonly #chosenModel = new Kept<string | null>('model to chat with', z.string().nullable(), null);
  readonly model = $derived(
    this.agent?.config.pretrained.model ?? this.#chosenModel.current ?? this.loaded?.base ?? DEFAULT_MODELS.engine,
  );
  readonly #pairKey = $derived(
    JSON.stringify([
      this.model,
      this.agent?.id ?? [this.loaded?.name, this.loaded?.files.map(({ lastModified }) => lastModified)],
    ]),
  );
  readonly #subjectKey = $derived(`${this.#pairKey} ${this.agent?.savedIteration}`);
  /** What WebLLM was last given. */
  #webLlmKey = $state<string>();

  readonly #trained = $derived(this.agent?.config);
  /** A run's model starts with the instructions and the labels of its training. */
  system = $derived.by(() => {
    if (!this.#trained) return '';
    const { env, rollout } = this.#trained;
    const briefing = environmentNamed(env.name).briefing(env);
    return this.#labels?.length === 0 ? briefing : systemPrompt(briefing, rollout.actions);
  });
  /** Of a task of one step. Those that are written have none. */
  readonly #labels = $derived.by(() => {
    const env = this.#trained?.env;
    if (!env || hasPicture(env) || isExternal(env)) return;
    const opening = createEnv(env).reset(environmentNamed(env.name).task(env, 'heldOut', 0));
    return 'actions' in opening ? opening.actions : undefined;
  });
  /** If there are any, each reply is one of them. */
  choices = $derived(
    this.#trained?.rollout.actions === 'constrained' && this.#labels?.length ? this.#labels : undefined,
  );
  temperature = $state(0);
  maxTokens = $state(64);
  /** The latest conversation, by its pair. */
  readonly #kept = new Kept('conversation', z.record(z.string(), z.array(exchangeSchema)), {}, { perTab: true });
  #exchanges = $state(this.#kept.current);
  #scored = $state.raw<{ key: string; text: ScoredText }>();

  /** A PEFT adapter that the person has brought. */
  get loaded(): z.infer<typeof loadedAdapter> | null {
    return this.#loaded.current;
  }

  /** Each pair of a model and an adapter has a conversation of its own. */
  get exchanges(): Exchange[] {
    return this.#exchanges[this.#pairKey] ?? [];
  }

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

  chooseModel(name: string): void {
    this.#chosenModel.current = name;
  }

  useRun(): void {
    this.source.current = 'run';
  }

  clear(): void {
    delete this.#exchanges[this.#pairKey];
    this.#kept.current = {};
  }

  loadAdapter(name: string, files: File[]): Promise<unknown> {
    return this.work.perform(
      [],
      () => services().adapters.baseOf(name, this.#accessWith({ name, files })),
      (named) => {
        // A path on someone else's disk is of no use here.
        const base = named && isModelId(named) ? named : undefined;
        if (base && !access.plain.folders.has(this.#chosenModel.current ?? '')) this.#chosenModel.current = null;
        this.#loaded.current = { name, files, base };
        this.source.current = 'loaded';
      },
    );
  }

  unload(): void {
    this.#loaded.current = null;
  }

  /** Each responder goes on from its own earlier replies. Says whether all of them answered. */
  async say(said: string): Promise<boolean> {
    const key = this.#pairKey;
    const earlier = [...this.exchanges];
    this.#exchanges[key] = [...earlier, { said, replies: {} }];
    const exchange = this.exchanges[earlier.length];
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
          this.work.activity = undefined;
        };
        hear({ text: await services().adapters.reply(subject, responder, request, report, proxy(hear)) });
      }
    });
    if (!Object.values(exchange.replies).some(({ text }) => text) && !answered) this.#exchanges[key] = earlier;
    this.#kept.current = { [key]: $state.snapshot(this.#exchanges[key] ?? []) };
    return answered;
  }

  score(text: string): Promise<unknown> {
    return this.#work(async (subject, report) => {
      const key = this.#subjectKey;
      this.#scored = { key, text: await services().adapters.score(subject, text, report) };
    });
  }

  save(what: keyof typeof ZIPPERS): Promise<unknown> {
    return this.#work(async (subject, report) => {
      const zip = await services().adapters[ZIPPERS[what]](subject, report);
      saveFile(`gymlet-${what}.zip`, zip, 'application/zip');
    }, what !== 'adapter');
  }

  startWebLlm(): Promise<unknown> {
    return this.#work(async (subject, report) => {
      const key = this.#subjectKey;
      this.#webLlmKey = undefined;
      await services().adapters.startWebLlm(subject, report);
      this.#webLlmKey = key;
    });
  }

  #accessWith(adapter: { name: string; files: File[] } | null): Access {
    const { plain } = access;
    if (adapter) plain.folders.set(adapter.name, adapter.files);
    return plain;
  }

  #work(work: (subject: Subject, report: Report) => Promise<void>, needsWeights = true): Promise<boolean> {
    const { agent, loaded } = this;
    const model = this.model.trim();
    // Ask may hold another copy of the model.
    void services().agents.rest();
    return this.work.perform(needsWeights ? [{ provider: 'engine', model }] : [], async (report) => {
      const adapter = agent ? await services().agents.adapter(agent.handle) : loaded?.name;
      const subject = {
        model,
        adapter,
        run: agent?.handle,
        precision: agent?.config.pretrained.precision,
        device: settings.device,
        access: this.#accessWith(loaded),
        settings: settings.usable.chat,
      };
      await work(subject, report);
    });
  }
}

export const conversation = new Conversation();
