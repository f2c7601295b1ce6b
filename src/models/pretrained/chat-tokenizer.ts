/** A model's own tokenizer and chat template, through Hugging Face's packages. */
import type { Template } from '@huggingface/jinja';
import type { Tokenizer } from '@huggingface/tokenizers';
import type { Message } from '../../core/chat.ts';
import { InputError, messageOf, quote } from '../../core/errors.ts';
import { decodeText, isRecord } from '../../core/parse.ts';
import { pathIn, readJson, readOptional, readOptionalJson, type ModelFiles } from './model-files.ts';

export const TEMPLATE_FILE = 'chat_template.jinja';
export const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json', TEMPLATE_FILE, 'generation_config.json'];

/** For a model that was never taught to chat. */
const PLAIN_TEMPLATE =
  '{% for message in messages %}{{ message.role | capitalize }}:\n{{ message.content }}' +
  "{{ eos_token if message.role == 'assistant' else '' }}{{ '\n\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ 'Assistant:\n' }}{% endif %}";

/** Llama 3.2 would write today's date, and a run must repeat on any day. Qwen3 would think before every action. */
const TEMPLATE_OPTIONS = { date_string: '26 Jul 2024', enable_thinking: false };

/** Stands for a reply while the text around one is found. */
const REPLY = '\ue000';

type Json = Record<string, unknown>;

const asRecord = (value: unknown): Json => (isRecord(value) ? value : {});

function specialTokens(settings: Json): Record<string, string> {
  const named = Object.entries(settings).filter(([key]) => key.endsWith('_token'));
  const texts = named.map(([key, value]) => [key, isRecord(value) ? value.content : value]);
  return Object.fromEntries(texts.filter(([, text]) => typeof text === 'string'));
}

async function templateText(files: ModelFiles, { chat_template: listed }: Json): Promise<string | undefined> {
  const own = await readOptional(files, TEMPLATE_FILE);
  if (own) return decodeText(own, pathIn(files, TEMPLATE_FILE)).replaceAll('\r\n', '\n');
  const chosen = Array.isArray(listed) ? listed.map(asRecord).find(({ name }) => name === 'default')?.template : listed;
  return typeof chosen === 'string' ? chosen : undefined;
}

/** The template that a trainer saved beside an adapter. It sets the special tokens that it uses, which may be its own too. */
export async function adapterTemplate(files: ModelFiles): Promise<string | undefined> {
  const settings = asRecord(await readOptionalJson(files, 'tokenizer_config.json'));
  const template = await templateText(files, settings);
  if (!template) return;
  const used = Object.entries(specialTokens(settings)).filter(([key]) => /^\w+$/.test(key) && template.includes(key));
  return used.map(([key, text]) => `{% set ${key} = ${JSON.stringify(text)} %}`).join('') + template;
}

/** What a model was told besides each prompt: a system message, and text before and after the user's. */
export interface StandingPrompt {
  system: string;
  before: string;
  after: string;
}

/** The text that a template puts around the messages of a conversation. */
export interface TemplateFrame {
  beforeSystem: string;
  beforeFirstUser: string;
  beforeReply: string;
  beforeLaterUser: string;
}

export class ChatTokenizer {
  #template?: Template;
  #endOfTurn?: number;

  private constructor(
    private readonly source: string,
    private readonly vocabulary: number,
    private readonly tokenizer: Tokenizer,
    private readonly templateText: string,
    private readonly compile: (text: string) => Template,
    private readonly specials: Record<string, string>,
    private readonly otherStops: readonly number[],
  ) {}

  /** `vocabulary` is the model's. The template is compiled at first use, so that scoring needs none. */
  static async read(files: ModelFiles, vocabulary: number): Promise<ChatTokenizer> {
    const [{ Tokenizer }, { Template }] = await Promise.all([
      import('@huggingface/tokenizers'),
      import('@huggingface/jinja'),
    ]);
    const definition = await readJson(files, 'tokenizer.json');
    const settings = asRecord(await readOptionalJson(files, 'tokenizer_config.json'));
    const { eos_token_id: stops } = asRecord(await readOptionalJson(files, 'generation_config.json'));
    const template = (await templateText(files, settings)) ?? PLAIN_TEMPLATE;
    let tokenizer: Tokenizer;
    try {
      tokenizer = new Tokenizer(asRecord(definition), settings);
    } catch (error) {
      const cause = quote(messageOf(error), 200);
      throw new InputError(`${pathIn(files, 'tokenizer.json')} cannot be used (${cause}). Get a fresh copy of it.`);
    }
    const otherStops = [stops].flat().filter((id) => typeof id === 'number');
    return new ChatTokenizer(
      files.name,
      vocabulary,
      tokenizer,
      template,
      (text) => new Template(text),
      specialTokens(settings),
      otherStops,
    );
  }

  /** As an adapter reads and writes, which may have a template of its own. */
  forAdapter(adapter?: { template?: string }): ChatTokenizer {
    if (!adapter?.template) return this;
    const { source, vocabulary, tokenizer, compile, specials, otherStops } = this;
    const name = `the adapter on ${source}`;
    return new ChatTokenizer(name, vocabulary, tokenizer, adapter.template, compile, specials, otherStops);
  }

  /** With no tokens added. */
  encode(text: string): number[] {
    const { ids } = this.tokenizer.encode(text, { add_special_tokens: false });
    if (ids.every((id) => id < this.vocabulary)) return ids;
    throw new InputError(
      `The tokenizer of ${this.source} gives ids that its model lacks. Use the model's own tokenizer.`,
    );
  }

  /** Some models have more rows than their tokenizer has tokens. Those decode to nothing. */
  decode(ids: readonly number[]): string {
    const known = ids.filter((id) => this.tokenizer.id_to_token(id) !== undefined);
    return known.length ? this.tokenizer.decode(known, { clean_up_tokenization_spaces: false }) : '';
  }

  /** Up to where the assistant's reply begins. */
  prompt(messages: readonly Message[]): string {
    try {
      this.#template ??= this.compile(this.templateText);
      return this.#template.render({ ...this.specials, ...TEMPLATE_OPTIONS, messages, add_generation_prompt: true });
    } catch (error) {
      const cause = quote(messageOf(error), 200);
      throw new InputError(`The chat template of ${this.source} failed (${cause}). Mend it, or use another model.`);
    }
  }

  /** All that the template puts between one reply's text and the next's, when the user says `content`. */
  afterReply(content: string): number[] {
    const text = this.prompt([
      { role: 'user', content: '.' },
      { role: 'assistant', content: REPLY },
      { role: 'user', content },
    ]);
    if (text.includes(REPLY)) return this.encode(text.slice(text.indexOf(REPLY) + REPLY.length));
    throw new InputError(
      `The chat template of ${this.source} drops earlier replies. Use a model that holds a conversation.`,
    );
  }

  /** A template for other programs. A conversation that has no system message gets this prompt, as in training. */
  templateWith({ system, before, after }: StandingPrompt): string {
    const literal = JSON.stringify;
    const options = Object.entries(TEMPLATE_OPTIONS).map(([name, value]) => `{%- set ${name} = ${literal(value)} -%}`);
    const first = `{'role': messages[0]['role'], 'content': ${literal(before)} + messages[0]['content'] + ${literal(after)} }`;
    const messages = `[{'role': 'system', 'content': ${literal(system)} }, ${first}] + messages[1:]`;
    const prompt = `{%- if messages[0]['role'] != 'system' %}{% set messages = ${messages} %}{% endif %}{{- '' }}`;
    return [...options, prompt, this.templateText].join('');
  }

  get frame(): TemplateFrame {
    const roles = ['system', 'user', 'assistant', 'user'] as const;
    const [beforeSystem, beforeFirstUser, , beforeLaterUser] = this.prompt(
      roles.map((role) => ({ role, content: REPLY })),
    ).split(REPLY);
    const beforeReply = this.prompt([{ role: 'user', content: REPLY }]).split(REPLY)[1];
    return { beforeSystem, beforeFirstUser, beforeReply, beforeLaterUser };
  }

  /** The token with which the template closes a reply. */
  get endOfTurn(): number {
    return (this.#endOfTurn ??= this.afterReply('.')[0]);
  }

  get startOfText(): number | undefined {
    return this.specials.bos_token ? this.encode(this.specials.bos_token)[0] : undefined;
  }

  get stops(): number[] {
    return [...new Set([this.endOfTurn, ...this.otherStops])];
  }

  /** Texts as the replies of a constrained choice. Those that encode alike count once, as the first of them. */
  menu(texts: readonly string[]): { choices: number[][]; texts: string[] } {
    const distinct = new Map<string, [number[], string]>();
    for (const text of texts) {
      const tokens = [...this.encode(text).filter((token) => token !== this.endOfTurn), this.endOfTurn];
      if (!distinct.has(tokens.join())) distinct.set(tokens.join(), [tokens, text]);
    }
    return {
      choices: [...distinct.values()].map(([tokens]) => tokens),
      texts: [...distinct.values()].map(([, text]) => text),
    };
  }
}
