import { sum } from '../../core/arrays.ts';
import { ContextOverflow, type ChatModel, type ChatRequest, type Field } from '../../core/chat.ts';
import type { Sampler } from '../../core/learner.ts';
import { pause } from '../../core/progress.ts';
import { Random } from '../../core/random.ts';
import type { Device } from '../../kernels/device.ts';
import type { DeviceLearner } from '../learner.ts';
import type { ChatTokenizer } from '../pretrained/chat-tokenizer.ts';
import { openInference } from '../pretrained/inference.ts';
import type { Adapter } from '../pretrained/lora.ts';
import type { Pretrained } from '../pretrained/pretrained.ts';

/** Tokens between two reports of the text, and two looks at the signal. */
const STREAM_TOKENS = 4;
/** Roughly, for a field's name and the marks around it. */
const KEY_TOKENS = 12;

type Manner = Pick<ChatRequest, 'maxTokens' | 'temperature' | 'signal' | 'onText'> & { random: Random };

/** A pretrained model in our own engine. Its cache keeps what one prompt shares with the last. */
export class EngineChat implements ChatModel {
  readonly #learner: DeviceLearner;
  readonly #sampler: Sampler;
  readonly #tokenizer: ChatTokenizer;
  /** There is one slot, so requests take turns. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    device: Device,
    private readonly base: Pretrained,
    context: number,
    adapter?: Adapter,
  ) {
    this.#learner = openInference(device, base, context, adapter);
    this.#tokenizer = base.tokenizer.forAdapter(adapter?.shape);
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

  async #generate({ messages, choices, fields, seed, ...rest }: ChatRequest): Promise<string> {
    const tokenizer = this.#tokenizer;
    const prompt = tokenizer.encode(tokenizer.prompt(messages));
    const manner = { ...rest, random: new Random('chat', seed) };
    await pause(0, rest.signal);
    if (fields) return this.#fillIn(prompt, fields, manner);
    if (!choices) return this.#write(prompt, manner);
    const menu = tokenizer.menu(choices);
    return menu.texts[await this.#choose(prompt, menu.choices, manner)];
  }

  #checkRoom(tokens: number): void {
    if (tokens > this.#learner.context) throw new ContextOverflow(this.base.name);
  }

  async #choose(prompt: number[], choices: number[][], { random, temperature }: Manner): Promise<number> {
    this.#checkRoom(prompt.length + Math.max(...choices.map(({ length }) => length)));
    return (await this.#sampler.sample([{ slot: 0, random, prompt, reply: { choices } }], temperature))[0].choice!;
  }

  /** Up to the end of its turn, or to the first `end`. */
  async #write(
    prompt: number[],
    { maxTokens, random, temperature, signal, onText }: Manner,
    end?: RegExp,
  ): Promise<string> {
    const tokenizer = this.#tokenizer;
    const { stops: stop } = tokenizer;
    this.#checkRoom(prompt.length + maxTokens);
    const written: number[] = [];
    let text = '';
    for (let stopped = false; !stopped && written.length < maxTokens && !end?.test(text); await pause(0, signal)) {
      const reply = { stop, maxTokens: Math.min(STREAM_TOKENS, maxTokens - written.length) };
      const [{ tokens }] = await this.#sampler.sample(
        [{ slot: 0, random, prompt: [...prompt, ...written], reply }],
        temperature,
      );
      stopped = stop.includes(tokens.at(-1)!);
      written.push(...(stopped ? tokens.slice(0, -1) : tokens));
      text = tokenizer.decode(written);
      onText?.(text);
    }
    return end ? text.split(end)[0] : text;
  }

  /** We write the JSON, and the model only its values. */
  async #fillIn(prompt: number[], fields: readonly Field[], manner: Manner): Promise<string> {
    const tokenizer = this.#tokenizer;
    this.#checkRoom(prompt.length + sum(fields.map(({ choices }) => KEY_TOKENS + (choices ? 0 : manner.maxTokens))));
    const values: Record<string, string> = {};
    for (const { name, choices } of fields) {
      const begun = [...prompt, ...tokenizer.encode(JSON.stringify({ ...values, [name]: '' }, null, 1).slice(0, -3))];
      const menu = choices?.map((choice) => [...tokenizer.encode(choice), ...tokenizer.encode('"')]);
      values[name] = menu
        ? choices![await this.#choose(begun, menu, manner)]
        : await this.#write(begun, manner, /["\n]/);
    }
    return JSON.stringify(values);
  }
}
