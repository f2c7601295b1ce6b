/** WebLLM's engine, as its worker exposes it. Errors cross with their names, by which `WebLlmChat` sorts them. */
import type { MLCEngine, ModelRecord } from '@mlc-ai/web-llm';
import type { Message } from '../../core/chat.ts';
import { InputError, quote } from '../../core/errors.ts';
import type { Activity } from '../../core/progress.ts';
import { elementsOf } from '../safetensors.ts';
import { checkRoom, readIndex, uncachedBytes } from './cache.ts';
import {
  catalogueOf,
  isChatModel,
  largestTensorBytes,
  misfitOf,
  tooLarge,
  type CatalogueEntry,
  type Gpu,
} from './catalogue.ts';
import { reusePrefixes } from './prefix-reuse.ts';
import { completionRequest, replyTokens, withoutEmptyThought, type PlainRequest } from './requests.ts';

type Library = Pick<typeof import('@mlc-ai/web-llm'), 'MLCEngine' | 'prebuiltAppConfig'>;

/** WebLLM's own name for it. */
export const OVERFLOW = 'ContextWindowSizeExceededError';

async function findGpu(): Promise<Gpu | null | undefined> {
  return navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
}

/** All that can be known before the weights are downloaded. */
async function checkFirst(record: ModelRecord): Promise<void> {
  const gpu = await findGpu();
  const misfit = misfitOf(record, gpu);
  if (misfit) throw new InputError(misfit);
  // A record with a manifest keeps its index elsewhere.
  if (record.model_manifest) return;
  const shards = await readIndex(record);
  const tensors = shards.flatMap(({ records }) => records);
  const largest = Math.max(...tensors.map(({ shape, dtype }) => elementsOf(shape) * (dtype.endsWith('16') ? 2 : 4)));
  if (largest > largestTensorBytes(gpu!)) throw new InputError(tooLarge(record.model_id, largest, gpu!));
  await checkRoom(await uncachedBytes(record, shards), record.model_id);
}

export class WebLlmEngine {
  #loaded?: { engine: MLCEngine; id: string; reusesPrefixes: boolean };
  /** The last conversation as WebLLM holds it, with any empty blocks of thought. */
  #conversation: readonly Message[] = [];

  constructor(private readonly library: Library) {}

  async catalogue(): Promise<CatalogueEntry[]> {
    return catalogueOf(this.library.prebuiltAppConfig.model_list, await findGpu());
  }

  /** Refuses one that this browser cannot run. */
  async recordOf(id: string): Promise<ModelRecord> {
    const record = this.library.prebuiltAppConfig.model_list
      .filter(isChatModel)
      .find(({ model_id }) => model_id.toLowerCase() === id.toLowerCase());
    if (!record) throw new InputError(`WebLLM has no chat model ${quote(id)}. Choose one from its list.`);
    const misfit = misfitOf(record, await findGpu());
    if (misfit) throw new InputError(misfit);
    return record;
  }

  async load(model: string | ModelRecord, report: (activity: Activity) => void): Promise<void> {
    const record = typeof model === 'string' ? await this.recordOf(model) : model;
    const id = record.model_id;
    await checkFirst(record);
    const engine = new this.library.MLCEngine({
      appConfig: { model_list: [record] },
      initProgressCallback: ({ progress }) => report({ text: `Loading ${id}`, share: progress }),
    });
    await engine.reload(id);
    this.#loaded = { engine, id, reusesPrefixes: reusePrefixes(engine, id) };
  }

  /** The stream is always read to its end, because an abandoned one keeps the model locked. */
  async complete(request: PlainRequest, onText: (text: string) => void): Promise<string> {
    const { engine, id, reusesPrefixes } = this.#loaded!;
    const messages = reusesPrefixes ? request.messages : this.#asHeld(request.messages);
    const asked = completionRequest(id, { ...request, messages });
    let text = '';
    let ending = '';
    let written = Infinity;
    for await (const { choices, usage } of await engine.chat.completions.create(asked)) {
      text += choices[0]?.delta.content ?? '';
      ending = choices[0]?.finish_reason ?? ending;
      written = usage?.completion_tokens ?? written;
      onText(withoutEmptyThought(text));
    }
    this.#conversation = [...messages, { role: 'assistant', content: text }];
    const reply = withoutEmptyThought(text);
    const isWhole = request.choices?.includes(reply);
    if (ending === 'length' && written < replyTokens(request) && !isWhole) {
      throw Object.assign(new Error('The context filled up during the reply.'), { name: OVERFLOW });
    }
    if (isWhole === false) throw new Error(`It wrote ${quote(reply)}, which its grammar forbids.`);
    return reply;
  }

  /** By itself, WebLLM keeps its cache only for a conversation that goes on from the last one to the letter. */
  #asHeld(messages: readonly Message[]): readonly Message[] {
    const goesOn =
      messages.length === this.#conversation.length + 1 &&
      this.#conversation.every(
        ({ role, content }, i) => role === messages[i].role && withoutEmptyThought(content) === messages[i].content,
      );
    return goesOn ? [...this.#conversation, messages.at(-1)!] : messages;
  }
}
