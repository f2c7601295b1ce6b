/** Overcooked-AI (Carroll et al., arXiv 1910.05789): two chefs cook onion soup against the clock. */
import { z } from 'zod';
import type { Environment } from '../../core/env.ts';
import { integer, word } from '../../core/settings.ts';
import { OvercookedEnv } from './game.ts';
import { Kitchen, LAYOUTS } from './kitchen.ts';
import { scriptedChef } from './scripted-player.ts';
import { CHEFS, compactView } from './wording.ts';

const settings = z.strictObject({
  name: z.literal('overcooked'),
  layout: word(Object.keys(LAYOUTS) as (keyof typeof LAYOUTS)[])
    .default('cramped_room')
    .meta({ title: 'Layout', description: 'One of the five classic kitchens.' }),
  actions: word(['skills', 'moves'])
    .default('skills')
    .meta({ title: 'Chefs choose', description: 'Skills, which a planner carries out, or a move on every tick.' }),
  cooking: word(['old', 'new'])
    .default('old')
    .meta({ title: 'Cooking rule', description: 'Old: a full pot starts by itself. New: a chef starts it.' }),
  cookingTicks: integer([1, 100], 20, 'Cooking time', 'Ticks that a soup takes.'),
  horizon: integer([1, 2000], 400, 'Horizon', 'Ticks in an episode.'),
  soups: integer([1, 100], 4, 'Soups', 'To deliver, for an episode to count as a success.'),
});
export type OvercookedSettings = z.infer<typeof settings>;

const SOUP_POINTS = 20;

/** The planner keeps its searches by kitchen. */
const kitchens = new Map<string, Kitchen>();

function kitchenOf({ layout, cooking, cookingTicks }: OvercookedSettings): Kitchen {
  const key = [layout, cooking, cookingTicks].join();
  if (!kitchens.has(key)) {
    const kitchen = new Kitchen(LAYOUTS[layout], {
      orders: [{ ingredients: ['onion', 'onion', 'onion'], points: SOUP_POINTS }],
      cookingTicks: () => cookingTicks,
      startsWhenFull: cooking === 'old',
    });
    kitchens.set(key, kitchen);
  }
  return kitchens.get(key)!;
}

export const createOvercooked = (chosen: OvercookedSettings): OvercookedEnv =>
  new OvercookedEnv(kitchenOf(chosen), chosen);

function briefing({ layout, actions, cooking, cookingTicks }: OvercookedSettings): string {
  const rules =
    `You are one of two chefs. Put 3 onions in a pot${cooking === 'new' ? ', and start it with empty hands' : ''}. ` +
    `After ${cookingTicks} ticks, fill a dish with the soup and deliver it, for ${SOUP_POINTS} points. You can hold one ` +
    'thing, and pass things over counters.';
  if (actions === 'skills') return rules;
  return (
    `${rules} A direction turns and moves you, and "interact" uses the tile that you face. Places are (x,y), from (0,0) ` +
    'at the top left of this map, where X is a counter, P a pot, O onions, D dishes, S for serving, and . the floor:\n' +
    LAYOUTS[layout].join('\n').replace(/[ 12]/g, '.')
  );
}

export const overcooked: Environment<OvercookedSettings> = {
  name: 'overcooked',
  settings,
  // A closed world: there is one task, and evaluation only uses fresh seeds.
  task: ({ layout }) => ({ kind: layout }),
  create: createOvercooked,
  briefing,
  agents: () => CHEFS,
  scriptedPlayer: (_, chosen) => scriptedChef(kitchenOf(chosen), chosen.actions === 'moves'),
  view: (chosen) => compactView(kitchenOf(chosen), chosen.actions === 'moves'),
};
