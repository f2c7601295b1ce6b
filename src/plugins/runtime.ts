/** Runs inside the sandbox, beside a person's code. plugin.ts checks all that it says. */
import type { Env, Observation, Player, Rules, Split } from '../core/env.ts';
import { messageOf } from '../core/errors.ts';
import { Random } from '../core/random.ts';
import * as toolkit from './toolkit.ts';

type Values = Record<string, unknown>;
type Part = (input: unknown, settings: Values) => unknown;

interface Exports {
  settings?: Values;
  estimator: Part;
  termWeights?(settings: Values): unknown;
  setFunction: Part;
  reward: Part;
  environment: Partial<Rules<Values>> & Pick<Rules<Values>, 'create'> & { words?: string[] };
}

const MAX_LOGS = 50;

function require(name: string): unknown {
  if (name === 'gymlet/plugin') return toolkit;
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

/** The plugin is the first `lines` lines of the script. */
function lineOf(error: unknown, lines: number): number | undefined {
  const frames = String((error as Error | undefined)?.stack).replace(messageOf(error), '');
  return [...frames.matchAll(/(?:gymlet-sandbox|blob:\S+):(\d+):\d+\)?$/gm)]
    .map(([, line]) => Number(line))
    .find((line) => line <= lines);
}

function operations(exported: Exports, settings: () => Values) {
  let envs: Env[] = [];
  let players: Player[] = [];
  const atRandom =
    (random: Random): Player =>
    ({ actions }) =>
      random.pick(actions);
  return {
    estimator: (groups: unknown[]) => ({
      weights: exported.termWeights?.(settings()),
      results: groups.map((group) => exported.estimator(group, settings())),
    }),
    /** Of the whole set, and then of the set without each member. */
    setFunction: (sets: number[][]) =>
      sets.map((set) =>
        [[...set], ...set.map((_, i) => set.toSpliced(i, 1))].map((some) => exported.setFunction(some, settings())),
      ),
    reward: (episodes: unknown[]) => episodes.map((episode) => exported.reward(episode, settings())),
    describe() {
      const { environment } = exported;
      const { words } = environment;
      return { words, briefing: environment.briefing?.(settings()), scoring: environment.scoring?.(settings()) };
    },
    reset(tickets: { kind: string; split: Split; seed: number }[]) {
      const { environment } = exported;
      [envs, players] = [tickets.map(() => environment.create(settings())), []];
      return tickets.map((ticket, i) =>
        envs[i].reset(environment.task?.(settings(), ticket.split, ticket.seed) ?? ticket),
      );
    },
    step: (moves: { slot: number; action: string }[]) => moves.map(({ slot, action }) => envs[slot].step(action)),
    script: (turns: { slot: number; seed: number; observation: Observation }[]) =>
      turns.map(({ slot, seed, observation: { text, actions } }) => {
        const random = new Random(seed);
        players[slot] ??= exported.environment.scriptedPlayer?.(random, settings()) ?? atRandom(random);
        return players[slot]({ text, actions });
      }),
  };
}

export type Operation = 'load' | 'configure' | keyof ReturnType<typeof operations>;

export function serve(
  define: (exports: object, load: typeof require, console: object) => void,
  lines: number,
): (request: string) => string {
  const exported = {} as Exports;
  const logs: string[] = [];
  let changes: Values = {};

  function log(...values: unknown[]): void {
    const texts = values.map((value) => (typeof value === 'object' ? JSON.stringify(value, spellOut) : String(value)));
    if (logs.length < MAX_LOGS) logs.push(texts.join(' ').slice(0, 1000));
  }
  const handlers = {
    load() {
      define(exported, require, { log, info: log, warn: log, error: log, debug: log });
      const kinds = Object.entries(exported).map(([name, value]) => [name, typeof value]);
      return { kinds: Object.fromEntries(kinds), settings: exported.settings ?? {} };
    },
    configure: (values: Values) => void (changes = values),
    ...operations(exported, () => ({ ...exported.settings, ...changes })),
  };

  // Seeded by the request, so that a resumed run draws what the first would have.
  let [seedText, random]: [string, Random?] = [''];
  Math.random = () => (random ??= new Random(seedText)).uniform();

  return (request) => {
    const [operation, input] = JSON.parse(request) as [Operation, never];
    if (operation !== 'step' && operation !== 'script') [seedText, random] = [request, undefined];
    try {
      return JSON.stringify({ value: handlers[operation](input), logs: logs.splice(0) }, spellOut);
    } catch (error) {
      return JSON.stringify({ fault: messageOf(error), line: lineOf(error, lines), logs: logs.splice(0) });
    }
  };
}
