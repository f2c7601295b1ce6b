/** Someone's OpenEnv server, as the training loop uses any other environment. */
import { z } from 'zod';
import { range } from '../core/arrays.ts';
import type { EnvSettings, Observation, StepResult, Task } from '../core/env.ts';
import { InputError, quote } from '../core/errors.ts';
import { isRecord, validate } from '../core/parse.ts';
import { Random } from '../core/random.ts';
import { openEnv, type OpenEnvSettings } from '../envs/openenv.ts';
import type { TaskTicket } from '../envs/plugin.ts';
import { pieceView } from '../envs/questions/word-pieces.ts';
import type { EnvBatch, Move } from './env-batch.ts';
import { OpenEnvSocket, ServerFull } from './openenv-socket.ts';
import { playTogether } from './rollouts.ts';

/** Held-out tasks have the seeds below it. Many servers take 31 bits. */
const FIRST_TRAINING_SEED = 2 ** 20;
const SURVEY_EPISODES = 100;
const TEXT_FIELDS = ['text', 'prompt', 'observation', 'message', 'echoed_message', 'result'];
const ACTION_FIELDS = ['actions', 'legal_actions', 'admissible_commands', 'valid_actions'];

const replySchema = z.object({
  observation: z.looseObject({}),
  reward: z.union([z.number().min(-1e9).max(1e9), z.boolean()], 'use a number within ±1e9').nullish(),
  done: z.boolean().default(false),
});
type Fields = Record<string, unknown>;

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

interface Slot {
  /** The server's own values for the listed actions, which may be numbers. */
  offered: Map<string, unknown>;
  steps: number;
  total: number;
}

export class RemoteEnvBatch implements EnvBatch {
  #slots: Slot[] = [];
  /** What a Gymlet server says of its rules. */
  briefing = '';

  private constructor(
    private readonly sockets: OpenEnvSocket[],
    private readonly env: OpenEnvSettings,
  ) {}

  /** With as many sessions as the server gives. Most give one. */
  static async open(env: OpenEnvSettings): Promise<RemoteEnvBatch> {
    const sockets: OpenEnvSocket[] = [];
    try {
      while (sockets.length < env.sessions) {
        sockets.push(new OpenEnvSocket(env.url));
        await sockets.at(-1)!.ask('state');
      }
    } catch (error) {
      const isEnough = error instanceof ServerFull && sockets.length > 1;
      await Promise.all(sockets.splice(isEnough ? -1 : 0).map((socket) => socket.close()));
      if (!isEnough) throw error;
    }
    return new RemoteEnvBatch(sockets, env);
  }

  get capacity(): number {
    return this.sockets.length;
  }

  async reset(_: EnvSettings, tasks: readonly Task[]): Promise<Observation[]> {
    this.#slots = tasks.map(() => ({ offered: new Map(), steps: 0, total: 0 }));
    const resets = (tasks as TaskTicket[]).map(async ({ split, seed }, slot) => {
      const data =
        split === 'train'
          ? { seed: FIRST_TRAINING_SEED + (seed % (2 ** 31 - FIRST_TRAINING_SEED)), split }
          : { seed, split: 'test' };
      const { observation } = await this.#ask(slot, 'reset', data);
      if (typeof observation.briefing === 'string') this.briefing = observation.briefing;
      return this.#observed(observation, slot);
    });
    return Promise.all(resets);
  }

  step(moves: readonly Move[]): Promise<StepResult[]> {
    const { actionField, maxSteps, successReward } = this.env;
    const steps = moves.map(async ({ slot, action }): Promise<StepResult> => {
      const own = this.#slots[slot];
      const reply = await this.#ask(slot, 'step', { [actionField]: own.offered.get(action) ?? action });
      const { success, valid, milestone } = reply.observation;
      const reward = Number(reply.reward ?? 0);
      own.total += reward;
      return {
        observation: this.#observed(reply.observation, slot),
        reward,
        done: reply.done,
        truncated: ++own.steps >= maxSteps && !reply.done,
        success: typeof success === 'boolean' ? success : own.total >= successReward,
        valid: valid !== false,
        milestone: typeof milestone === 'string' ? milestone : undefined,
      };
    });
    return Promise.all(steps);
  }

  async close(): Promise<void> {
    await Promise.all(this.sockets.map((socket) => socket.close()));
  }

  async #ask(slot: number, type: 'reset' | 'step', data: object): Promise<z.infer<typeof replySchema>> {
    return validate(replySchema, await this.sockets[slot].ask(type, data), `The reply of ${this.env.url}`);
  }

  #observed(fields: Fields, slot: number): Observation {
    const listed = ACTION_FIELDS.map((name) => fields[name]).find((value) => Array.isArray(value) && value.length > 0);
    const offered = new Map(
      ((listed as unknown[] | undefined) ?? this.env.actions).map((value) => [asText(value), value]),
    );
    this.#slots[slot].offered = offered;
    const text = textIn(fields, this.env);
    const stateKey = typeof fields.state_key === 'string' ? fields.state_key : text;
    return { text, stateKey, actions: [...offered.keys()], open: fields.open === true };
  }
}

async function withRemoteEnv<T>(env: OpenEnvSettings, work: (envs: RemoteEnvBatch) => Promise<T>): Promise<T> {
  const envs = await RemoteEnvBatch.open(env);
  return work(envs).finally(() => envs.close());
}

/** Plays at random to find a tiny model's words. Where no action is listed, it says back a word that it has read. */
export function describedRemote(env: OpenEnvSettings): Promise<OpenEnvSettings> {
  return withRemoteEnv(env, async (envs) => {
    const assignments = range(SURVEY_EPISODES).map((i) => ({
      task: openEnv.task(env, 'train', i),
      group: '',
      random: new Random('survey', i),
    }));
    const [texts, listed] = [new Set<string>(), new Set<string>()];
    const episodes = await playTogether({ envs, settings: env }, assignments, (turns) =>
      turns.map(({ slot, observation: { text, actions } }) => {
        const choices = actions.length > 0 ? actions : (text.match(/[\p{L}\p{N}]+/gu) ?? ['?']);
        texts.add(text);
        for (const choice of choices) listed.add(choice);
        return { action: assignments[slot].random.pick(choices) };
      }),
    );
    let repeats = true;
    for (const { task, intro } of episodes.slice(0, 5)) repeats &&= (await envs.reset(env, [task]))[0].text === intro;
    const words = pieceView([...texts].sort(), [], [...listed].sort()).words.toSorted();
    return { ...env, described: { briefing: envs.briefing, words, repeats } };
  });
}
