/** WebShop's reward: type × (attributes matched + options matched + price within the limit) ÷ their number. */
import { token_set_ratio } from 'fuzzball/ultra_lite';
import { memoised } from '../../core/memo.ts';
import type { Product } from './catalogue.ts';
import type { Goal } from './goals.ts';
import { contentWords } from './words.ts';

const ALIKE_ABOVE = 85;

/** WebShop's, in its order. The first that occurs anywhere in an option stands for all of it. */
const COLOURS =
  `alabaster apricot aqua ash asphalt azure banana beige black blue blush bordeaux bronze brown burgundy camel
camo caramel champagne charcoal cheetah chestnut chocolate christmas coffee cognac copper coral cranberry cream crystal dark
denim eggplant elephant espresso fuchsia gold granite grape graphite grass gray green grey heather indigo ivory ivy khaki
lavender lemon leopard light lilac lime magenta maroon mauve merlot midnight mint mocha multicolor mushroom mustard natural
navy nude olive orange peach pewter pink plum purple rainbow red rose royal rust sand sapphire seashell silver skull slate
steel stone stonewash sunflower tan taupe teal tiger turquoise violet walnut wheat white wine yellow`.split(/\s/);

const colourOf = memoised((option) => COLOURS.find((colour) => option.includes(colour)) ?? option);
const alikeTo = memoised((one) => memoised((other) => token_set_ratio(one, other) > ALIKE_ABOVE));

export function optionsMet({ options }: Goal, chosen: readonly string[]): number {
  return options.filter((wanted) => chosen.map(colourOf).some(alikeTo(colourOf(wanted)))).length;
}

function attributesMet(goal: Goal, { attributes, title, features, description }: Product): number {
  const texts = [title, features.join(' '), description].map((text) => text.toLowerCase());
  return goal.attributes.filter(
    (wanted) => attributes.some(alikeTo(wanted)) || texts.some((text) => text.includes(wanted)),
  ).length;
}

/** WebShop asks spaCy. Here they are the words that are no attribute, number or function word. */
function nounsOf({ title, attributes }: Product): string[] {
  const adjectives = attributes.flatMap(contentWords);
  return contentWords(title).filter((word) => !/\d/.test(word) && !adjectives.includes(word));
}

function typeFactor(bought: Product, wanted: Product): number {
  const nouns = nounsOf(wanted);
  const shared = new Set(nounsOf(bought).filter((noun) => nouns.includes(noun))).size;
  const share = nouns.length ? shared / nouns.length : 0.2;
  if (share < 0.1) return share === 0 ? 0 : 0.1;
  const sharedCategories = new Set(bought.categories.filter((name) => wanted.categories.includes(name))).size;
  return bought.query === wanted.query || sharedCategories >= 2 || share > 0.2 ? 1 : 0.5;
}

export function rewardFor(goal: Goal, wanted: Product, bought: Product, chosen: readonly string[]): number {
  const met = attributesMet(goal, bought) + optionsMet(goal, chosen) + Number(bought.price <= (goal.limit ?? Infinity));
  return (typeFactor(bought, wanted) * met) / (goal.attributes.length + goal.options.length + 1);
}
