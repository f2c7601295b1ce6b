/** One episode after another on an OpenEnv server, across lost connections. */
import { z } from 'zod';
import type { Observation, StepResult } from '../../../core/env.ts';
import { InputError, quote } from '../../../core/errors.ts';
import { isRecord, validate } from '../../../core/parse.ts';
import { pause } from '../../../core/progress.ts';
import type { OpenEnvSettings } from '../../../envs/openenv.ts';
import type { TaskTicket } from '../../../envs/plugin.ts';
import { ConnectionLost, OpenEnvSocket, ServerFull, type RemoteAccess } from './socket.ts';

/** Held-out tasks have the seeds below it. Many servers take 31 bits. */
const FIRST_TRAINING_SEED = 2 ** 20;
const TEXT_FIELDS = ['text', 'prompt', 'observation', 'message', 'echoed_message', 'result'];
const ACTION_FIELDS = ['actions', 'legal_actions', 'admissible_commands', 'valid_actions'];
const MAX_ACTIONS = 20_000;
const MAX_ACTION_CHARACTERS = 10_000;
/** A server may take a moment to free the session of a lost connection. */
const RECONNECT_PAUSES_MILLISECONDS = [100, 400, 1500, 8000];

const replySchema = z.object({
  observation: z.looseObject({}),
  reward: z.union([z.number().min(-1e9).max(1e9), z.boolean()], 'use a number within ±1e9').nullish(),
  done: z.boolean().default(false),
});
type Reply = z.infer<typeof replySchema>;
type Fields = Reply['observation'];

interface Request {
  type: 'reset' | 'step';
  data: object;
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function textIn({ metadata: _, ...fields }: Fields, { textField, url }: OpenEnvSettings): string {
  if (textField) {
    if (Object.hasOwn(fields, textField)) return asText(fields[textField]);
    throw new InputError(
      `${url} sends no field ${quote(textField)}. Set env.textField to one of: ${quote(Object.keys(fields).join(', '), 200)}.`,
    );
  }
  // TextArena sends the rules as `prompt` every time, and what is new as `messages`.
  const news = Array.isArray(fields.messages)
    ? fields.messages.flatMap((some) => (isRecord(some) ? String(some.content) : []))
    : [];
  const usual = TEXT_FIELDS.map((name) => fields[name]).find((value) => typeof value === 'string');
  return news.length > 0 ? news.join('\n') : asText(usual ?? fields);
}

/** The server's own value for each action's text. It may be a number. */
function actionsIn(fields: Fields, { actions, url }: OpenEnvSettings): Map<string, unknown> {
  const field = ACTION_FIELDS.find((name) => Array.isArray(fields[name]) && fields[name].length > 0);
  const listed = field ? (fields[field] as unknown[]) : actions;
  const source = field ? `The "${field}" of ${url}` : 'env.actions';
  if (listed.length > MAX_ACTIONS) {
    throw new InputError(`${source} has ${listed.length} actions. List at most ${MAX_ACTIONS}, or none.`);
  }
  const offered = new Map(listed.map((value) => [asText(value), value]));
  for (const text of offered.keys()) {
    if (!text.trim()) throw new InputError(`${source} has a blank action, which no model can choose. Give it a name.`);
    if (text.length > MAX_ACTION_CHARACTERS) {
      throw new InputError(`${source} has ${quote(text)}. Keep an action within ${MAX_ACTION_CHARACTERS} characters.`);
    }
  }
  return offered;
}

export class OpenEnvSession {
  /** What a Gymlet server says of its rules. */
  briefing?: string;
  /** The episodes that have ended, and those of them in which no reply had a reward. */
  readonly tally = { ended: 0, unrewarded: 0 };
  #socket: OpenEnvSocket;
  /** The episode so far, from its reset. */
  #exchanges: { request: Request; reply: Reply }[] = [];
  #offered = new Map<string, unknown>();

  constructor(
    private readonly env: OpenEnvSettings,
    private readonly access: RemoteAccess,
  ) {
    this.#socket = new OpenEnvSocket(env.url, access);
  }

  /** Throws ServerFull if the server has no room for this session. */
  async admitted(): Promise<void> {
    await this.#socket.ask('state');
  }

  async reset({ split, seed }: TaskTicket): Promise<Observation> {
    const data =
      split === 'train'
        ? { seed: FIRST_TRAINING_SEED + (seed % (2 ** 31 - FIRST_TRAINING_SEED)), split }
        : { seed, split: 'test' };
    this.#exchanges = [];
    const { observation } = await this.#exchange({ type: 'reset', data });
    if (typeof observation.briefing === 'string') this.briefing = observation.briefing;
    return this.#observed(observation);
  }

  async step(action: string): Promise<StepResult> {
    const { actionField, maxSteps, successReward } = this.env;
    const data = { [actionField]: this.#offered.get(action) ?? action };
    const { observation, reward, done } = await this.#exchange({ type: 'step', data });
    const rewards = this.#exchanges.slice(1).map(({ reply }) => reply.reward ?? undefined);
    const truncated = rewards.length >= maxSteps && !done;
    if (done || truncated) await this.#finish(rewards.every((paid) => paid === undefined));
    const total = rewards.reduce<number>((sum, paid = 0) => sum + Number(paid), 0);
    const { success, valid, milestone } = observation;
    return {
      observation: this.#observed(observation, done || truncated),
      reward: Number(reward ?? 0),
      done,
      truncated,
      success: typeof success === 'boolean' ? success : total >= successReward,
      valid: valid !== false,
      milestone: typeof milestone === 'string' ? milestone : undefined,
    };
  }

  close(): Promise<void> {
    return this.#socket.close();
  }

  async #finish(isUnrewarded: boolean): Promise<void> {
    this.tally.ended++;
    if (isUnrewarded) this.tally.unrewarded++;
    // After one reply too many, each is taken for the next action's. The last then arrives in place of this state.
    await this.#socket.ask('state').catch((error: unknown) => {
      if (!(error instanceof ConnectionLost)) throw error;
    });
  }

  async #exchange(request: Request): Promise<Reply> {
    const reply = await this.#ask(request).catch(async (error: unknown) => {
      if (!(error instanceof ConnectionLost)) throw error;
      await this.#recover(error);
      return this.#ask(request);
    });
    this.#exchanges.push({ request, reply });
    return reply;
  }

  async #ask({ type, data }: Request): Promise<Reply> {
    return validate(replySchema, await this.#socket.ask(type, data), `The reply of ${this.env.url}`);
  }

  /** Servers drop idle connections. A new one is brought to the same state by playing the episode again. */
  async #recover(loss: ConnectionLost): Promise<void> {
    if (this.#exchanges.length > 0 && !this.env.described.repeats) throw loss;
    await this.#reconnect();
    const gist = ({ observation, reward }: Reply): string => asText([textIn(observation, this.env), reward]);
    for (const { request, reply } of this.#exchanges) {
      if (gist(await this.#ask(request)) !== gist(reply)) throw loss;
    }
  }

  async #reconnect(pauses = RECONNECT_PAUSES_MILLISECONDS): Promise<void> {
    await this.#socket.close();
    this.#socket = new OpenEnvSocket(this.env.url, this.access);
    try {
      await this.admitted();
    } catch (error) {
      if (!(error instanceof ServerFull) || pauses.length === 0) throw error;
      await pause(pauses[0], this.access.signal);
      await this.#reconnect(pauses.slice(1));
    }
  }

  /** Nobody chooses among the actions of a last observation. */
  #observed(fields: Fields, isLast = false): Observation {
    this.#offered = isLast ? new Map() : actionsIn(fields, this.env);
    const text = textIn(fields, this.env);
    const stateKey = typeof fields.state_key === 'string' ? fields.state_key : text;
    return { text, stateKey, actions: [...this.#offered.keys()], open: fields.open === true };
  }
}
