/** Runs inside the sandbox, beside a person's code. plugin.ts checks all that it says. */
import type { ScoredAction } from '../algorithms/update/own-loss.ts';
import type { Env, Observation, Player, Rules, RunState, Split } from '../core/env.ts';
import { messageOf } from '../core/errors.ts';
import { randomPlayer } from '../core/random-player.ts';
import { Random } from '../core/random.ts';
import { evaluateLoss } from './loss.ts';
import * as toolkit from './toolkit.ts';

type Values = Record<string, unknown>;
type Part = (input: unknown, settings: Values) => unknown;

interface Exports {
  settings?: Values;
  estimator: Part;
  termWeights?(settings: Values): unknown;
  setFunction: Part;
  reward: Part;
  loss: Part;
  environment: Partial<Rules<Values>> & Pick<Rules<Values>, 'create'> & { words?: string[] };
}

const MAX_LOGS = 50;

/** The compiled code reads an import where it is used, and would only find `undefined`. */
const checkedToolkit = new Proxy(toolkit, {
  get(known, name) {
    if (typeof name === 'symbol' || name in known || ['__esModule', 'toJSON'].includes(name)) {
      return Reflect.get(known, name);
    }
    throw new Error(
      `'gymlet/plugin' has no '${name}'. Write it in this file, or use one of: ${Object.keys(known).sort().join(', ')}.`,
    );
  },
});

function require(name: string): unknown {
  if (name === 'gymlet/plugin') return checkedToolkit;
  throw new Error(`A plugin can import only 'gymlet/plugin', and not '${name}'. Paste that code into this file.`);
}

/** JSON would turn these into null or {}, and the message should name them. */
function spellOut(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (value instanceof Promise) {
    throw new Error('It returned a promise. Remove `async`: a plugin has nothing to wait for.');
  }
  return ArrayBuffer.isView(value) ? Array.from(value as Float32Array) : value;
}

/** For `console.log`. JSON would show each of these as {}. */
function spellOutForLog(key: string, value: unknown): unknown {
  if (value instanceof Map) {
    const hasPlainKeys = [...value.keys()].every((name) => typeof name !== 'object');
    return hasPlainKeys ? Object.fromEntries(value) : [...value];
  }
  if (value instanceof Set) return [...value];
  return value instanceof Error || value instanceof RegExp ? String(value) : spellOut(key, value);
}

function logText(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  const text = JSON.stringify(value, spellOutForLog);
  return value instanceof Map || value instanceof Set ? `${value.constructor.name}(${value.size}) ${text}` : text;
}

/** The plugin is the first `lines` lines of the script. */
function lineOf(error: unknown, lines: number): number | undefined {
  const frames = String((error as Error | undefined)?.stack).replace(messageOf(error), '');
  return [...frames.matchAll(/(?:gymlet-sandbox|(?:blob|data):\S+):(\d+):\d+\)?$/gm)]
    .map(([, line]) => Number(line))
    .find((line) => line <= lines);
}

/** Results are matched to episodes and steps by their place, which sorting either list would silently undo. */
function frozen(group: { steps: unknown[] }[]): unknown {
  for (const { steps } of group) Object.freeze(steps);
  return Object.freeze(group);
}

/** How the engines refuse a change to a frozen list. */
const FROZEN = /read.?only|not extensible|(cannot|unable to) delete|non-configurable|not writable/i;

function faultOf(error: unknown, operation: Operation): string {
  const isFrozen = operation === 'estimator' && error instanceof TypeError && FROZEN.test(error.message);
  return isFrozen
    ? 'The group and its lists of steps cannot be changed, since credit is given in their order. ' +
        'Work on a copy, such as [...group], and return the numbers in the order of `group`.'
    : messageOf(error);
}

function rewardFor(exported: Exports, episode: { steps: unknown[] }, settings: Values): unknown {
  const { steps } = episode;
  const played = [...steps];
  const paid = exported.reward(episode, settings);
  if (typeof paid === 'object' && steps.some((step, t) => step !== played[t])) {
    throw new Error('reward changed the order of `steps`, in which its numbers are paid. Work on a copy: [...steps].');
  }
  return paid;
}

function kindsOf(holder: object): Record<string, string> {
  return Object.fromEntries(
    Object.entries(holder).map(([name, value]) => [name, Array.isArray(value) ? 'list' : typeof value]),
  );
}

function operations(exported: Exports, settings: () => Values) {
  let envs: Env[] = [];
  let players: Player[] = [];
  return {
    estimator: (groups: { steps: unknown[] }[][]) => ({
      weights: exported.termWeights?.(settings()),
      results: groups.map((group) => exported.estimator(frozen(group), settings())),
    }),
    /** Of the whole set, and then of the set without each member. */
    setFunction: (sets: number[][]) =>
      sets.map((set) =>
        [[...set], ...set.map((_, i) => set.toSpliced(i, 1))].map((some) => exported.setFunction(some, settings())),
      ),
    reward: (episodes: { steps: unknown[] }[]) => episodes.map((episode) => rewardFor(exported, episode, settings())),
    loss: (scored: ScoredAction[]) => evaluateLoss((actions) => exported.loss(actions, settings()), scored),
    describe() {
      const { environment } = exported;
      const { words } = environment;
      return {
        words,
        hasPlayer: Boolean(environment.scriptedPlayer),
        briefing: environment.briefing?.(settings()),
        scoring: environment.scoring?.(settings()),
      };
    },
    reset({ tickets, runs }: { tickets: { kind: string; split: Split; seed: number }[]; runs: RunState[] }) {
      const { environment } = exported;
      envs = tickets.map(() => environment.create(settings()));
      players = [];
      return tickets.map((ticket, i) => {
        const task = environment.task?.(settings(), ticket.split, ticket.seed, runs[i]) ?? ticket;
        return {
          kind: typeof task.kind === 'string' ? task.kind.slice(0, 100) : undefined,
          observation: envs[i].reset(task),
        };
      });
    },
    step: (moves: { slot: number; action: string }[]) =>
      moves.map(({ slot, action }) => {
        if (!envs[slot]) throw new Error('The episode was lost when the plugin was stopped. Reset it.');
        return envs[slot].step(action);
      }),
    script: (turns: { slot: number; seed: number; observation: Observation }[]) =>
      turns.map(({ slot, seed, observation: { text, actions } }) => {
        const random = new Random(seed);
        players[slot] ??= exported.environment.scriptedPlayer?.(random, settings()) ?? randomPlayer(random);
        return players[slot]({ text, actions });
      }),
  };
}

export type Operation = 'load' | 'configure' | keyof ReturnType<typeof operations>;

export function serve(
  define: (exports: object, load: typeof require, console: object) => void,
  lines: number,
): { answer(request: string): string; rejected(reason: unknown): string } {
  const exported = {} as Exports;
  const logs: string[] = [];
  let changes: Values = {};

  function log(...values: unknown[]): void {
    if (logs.length < MAX_LOGS) logs.push(values.map(logText).join(' ').slice(0, 1000));
  }
  const handlers = {
    load() {
      define(exported, require, { log, info: log, warn: log, error: log, debug: log });
      const members = kindsOf(exported.environment ?? {});
      return { kinds: kindsOf(exported), members, settings: exported.settings ?? {} };
    },
    configure: (values: Values) => void (changes = values),
    ...operations(exported, () => ({ ...exported.settings, ...changes })),
  };

  // Seeded by the request, so that a resumed run draws what the first would have.
  let [seedText, random]: [string, Random?] = [''];
  Math.random = () => (random ??= new Random(seedText)).uniform();

  function answer(request: string): string {
    const [operation, input] = JSON.parse(request) as [Operation, never];
    if (operation !== 'step' && operation !== 'script') {
      // Not by how the run stands, so that compared methods meet the same tasks.
      seedText = operation === 'reset' ? JSON.stringify([operation, (input as { tickets: unknown }).tickets]) : request;
      random = undefined;
    }
    try {
      return JSON.stringify({ value: handlers[operation](input), logs: logs.splice(0) }, spellOut);
    } catch (error) {
      return JSON.stringify({ fault: faultOf(error, operation), line: lineOf(error, lines), logs: logs.splice(0) });
    }
  }
  function rejected(reason: unknown): string {
    const fault = `A promise was rejected (${messageOf(reason)}). Remove \`async\`: a plugin has nothing to wait for.`;
    return JSON.stringify({ fault, line: lineOf(reason, lines), logs: [] });
  }
  return { answer, rejected };
}
