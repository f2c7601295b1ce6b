import { z } from 'zod';
import type { Environment } from '../../core/env.ts';
import { bulk, integer } from '../../core/settings.ts';
import { catalogueSchema, type Catalogue } from './catalogue.ts';
import { compactViewOf } from './compact-view.ts';
import { WebShopEnv } from './game.ts';
import { generatedCatalogue } from './generated.ts';
import { drawGoal, everyGoal, heldOutGoals, type Goal } from './goals.ts';
import { scriptedPlayer } from './scripted-player.ts';

const settings = z.strictObject({
  name: z.literal('webshop'),
  maxSteps: integer([1, 500], 15, 'Step limit', 'An episode ends after this many actions.'),
  /** In place of the generated one. */
  catalogue: bulk(catalogueSchema),
});
export type ShopSettings = z.infer<typeof settings>;

export const catalogueOf = ({ catalogue }: ShopSettings): Catalogue => catalogue ?? generatedCatalogue();

export const webshop: Environment<ShopSettings, Goal> = {
  name: 'webshop',
  settings,
  task: (chosen, split, seed) => drawGoal(catalogueOf(chosen), split, seed),
  everyTask: (chosen) => everyGoal(catalogueOf(chosen)),
  heldOutTasks: ({ catalogue }) => catalogue && heldOutGoals(catalogue),
  create: (chosen) => new WebShopEnv(catalogueOf(chosen), chosen.maxSteps),
  briefing: () =>
    'You buy a product in a web shop, to match an instruction. The actions are search[WORDS] and click[LABEL], where ' +
    'a label is a button, a product’s id or an option. Choose the options before you click[buy now].',
  scriptedPlayer,
  view: (chosen) => compactViewOf(catalogueOf(chosen)),
  content: ['catalogue'],
  describe({ catalogue }) {
    if (!catalogue) return;
    const { source, products, notes } = catalogue;
    const instructions = products.flatMap(({ requests }) => requests);
    return [`${source}: ${products.length} products, with ${instructions.length} instructions.`, ...notes].join(' ');
  },
};
