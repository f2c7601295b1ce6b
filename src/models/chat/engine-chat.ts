import { ContextOverflow, type ChatModel, type ChatRequest } from '../../core/chat.ts';
import type { Sampler } from '../../core/learner.ts';
import { pause } from '../../core/progress.ts';
import { Random } from '../../core/random.ts';
import type { Device } from '../../kernels/device.ts';
import type { DeviceLearner } from '../learner.ts';
import { openInference } from '../pretrained/inference.ts';
import type { Adapter } from '../pretrained/lora.ts';
import type { Pretrained } from '../pretrained/pretrained.ts';

/** Tokens between two reports of the text, and two looks at the signal. */
const STREAM_TOKENS = 4;
const NEARLY_GREEDY = 1e-3;

/** A pretrained model in our own engine. Its cache keeps what one prompt shares with the last. */
export class EngineChat implements ChatModel {
  readonly #learner: DeviceLearner;
  readonly #sampler: Sampler;
  /** There is one slot, so requests take turns. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    device: Device,
    private readonly base: Pretrained,
    context: number,
    adapter?: Adapter,
  ) {
    this.#learner = openInference(device, base, context, adapter);
    this.#sampler = this.#learner.sampler(1);
  }

  reply(request: ChatRequest): Promise<string> {
    const reply = this.#queue.then(() => this.#generate(request));
    this.#queue = reply.catch(() => undefined);
    return reply;
  }

  close(): void {
    this.#sampler.close();
    this.#learner.close();
  }

  async #generate({ messages, choices, maxTokens, seed, signal, onText, ...request }: ChatRequest): Promise<string> {
    const { tokenizer, name } = this.base;
    const prompt = tokenizer.encode(tokenizer.prompt(messages));
    const temperature = Math.max(NEARLY_GREEDY, request.temperature);
    const shared = { slot: 0, random: new Random('chat', seed) };
    const menu = choices && tokenizer.menu(choices);
    const room = this.#learner.context - prompt.length;
    if (room < (menu ? Math.max(...menu.choices.map(({ length }) => length)) : maxTokens)) {
      throw new ContextOverflow(name);
    }
    await pause(0, signal);
    if (menu) {
      const [{ choice }] = await this.#sampler.sample(
        [{ ...shared, prompt, reply: { choices: menu.choices } }],
        temperature,
      );
      return menu.texts[choice!];
    }

    const { stops: stop } = tokenizer;
    const written: number[] = [];
    for (let stopped = false; !stopped && written.length < maxTokens; await pause(0, signal)) {
      const reply = { stop, maxTokens: Math.min(STREAM_TOKENS, maxTokens - written.length) };
      const [{ tokens }] = await this.#sampler.sample(
        [{ ...shared, prompt: [...prompt, ...written], reply }],
        temperature,
      );
      stopped = stop.includes(tokens.at(-1)!);
      written.push(...(stopped ? tokens.slice(0, -1) : tokens));
      onText?.(tokenizer.decode(written));
    }
    return tokenizer.decode(written);
  }
}
