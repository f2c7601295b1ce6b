/** PettingZoo's Pistonball (Terry et al., arXiv 2009.14471): a row of pistons rolls a ball to the left wall. */
import { z } from 'zod';
import { range } from '../../core/arrays.ts';
import type { CompactView, Environment, Player, Split } from '../../core/env.ts';
import { Random } from '../../core/random.ts';
import { integer } from '../../core/settings.ts';
import { ACTIONS, PistonballEnv, SIGHT } from './game.ts';
import { BALL_RADIUS, fieldWidth, ledgeWidth, NOTCH, PISTON_WIDTH, TOP_NOTCH, type Layout } from './table.ts';

const settings = z.strictObject({
  name: z.literal('pistonball'),
  agents: integer([2, 20], 20, 'Pistons', 'Each is an agent.'),
  rounds: integer([1, 1000], 125, 'Rounds', 'In each, every piston moves once.'),
});
type PistonballSettings = z.infer<typeof settings>;

const HIGHEST_START = 7;
/** A tiny model reads the ball's place to this many pixels. */
const GRAIN = 10;

function task({ agents }: PistonballSettings, split: Split, seed: number): Layout {
  const random = new Random('pistonball', split, seed);
  const within = (limit: number): number => limit * (2 * random.uniform() - 1);
  const x = Math.max(ledgeWidth(agents) + PISTON_WIDTH / 2, fieldWidth(agents) - BALL_RADIUS - 30 + within(30));
  const ball = { x, y: HIGHEST_START * NOTCH + BALL_RADIUS + 15 + within(15), spin: within(6 * Math.PI) };
  return { kind: 'roll', notches: range(agents).map(() => random.between(0, HIGHEST_START)), ball };
}

/** Below 0 is to the left. Undefined if it is out of sight. */
function ballOffset(text: string): number | undefined {
  const [, distance, side] = /(\d+) to your (\w+)/.exec(text) ?? [];
  return side ? Number(distance) * (side === 'left' ? -1 : 1) : undefined;
}

/** Rises behind the ball, and sinks under it and before it. */
function scriptedPlayer(): Player {
  let offset = Infinity;
  return ({ text }) => {
    offset = ballOffset(text) ?? offset;
    return offset < -PISTON_WIDTH / 2 ? 'up' : 'down';
  };
}

const view: CompactView = {
  words: [
    ...ACTIONS,
    ...range(TOP_NOTCH + 1).map(String),
    ...range((2 * SIGHT) / GRAIN + 1).map((i) => `ball:${i - SIGHT / GRAIN}`),
    ...['wall', 'sight', 'still', 'left', 'right'],
  ],
  observation(text) {
    const heights = [...text.matchAll(/height (\d+)|wall/g)].map(([wall, height]) => height ?? wall);
    const offset = ballOffset(text);
    return [
      ...heights,
      ...(offset === undefined ? [] : [`ball:${Math.floor(offset / GRAIN)}`]),
      /(\w+)\.$/.exec(text)?.[1],
    ].join(' ');
  },
  actions: (actions) => [...actions],
};

export const pistonball: Environment<PistonballSettings, Layout> = {
  name: 'pistonball',
  settings,
  task,
  create: ({ rounds }) => new PistonballEnv(rounds),
  briefing: ({ agents }) =>
    `You are one of ${agents} pistons in a row, each ${PISTON_WIDTH} wide. Together, roll the ball that lies on you to ` +
    'the left wall. On your turn you go up, down or stay.',
  agents: ({ agents }) => range(agents).map((i) => `Piston ${i + 1}`),
  scriptedPlayer,
  view: () => view,
};
