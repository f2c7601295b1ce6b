/**
 * A catalogue with its search index, and WebShop's reward for what is bought there:
 * type × (attributes matched + options matched + price within the limit) ÷ their number.
 */
import MiniSearch from 'minisearch';
import { token_set_ratio } from 'fuzzball/ultra_lite';
import { cachedFor, memoised } from '../../core/memo.ts';
import type { Catalogue, Product } from './catalogue.ts';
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

const MAX_RESULTS = 50;

/** What WebShop gives to Lucene. */
const indexedText = ({ title, description, features, options }: Product): string =>
  [title, description, features[0], options.flat(2).join(' ')].join(' ');

export class Shop {
  readonly #products: Map<string, Product>;
  readonly #index = new MiniSearch<Product>({
    fields: ['text'],
    extractField: (product, field) => (field === 'id' ? product.id : indexedText(product)),
    tokenize: contentWords,
  });

  constructor({ products }: Catalogue) {
    this.#products = new Map(products.map((product) => [product.id, product]));
    this.#index.addAll(products);
  }

  /** By BM25. */
  readonly search = memoised((query): Product[] =>
    this.#index
      .search(query)
      .slice(0, MAX_RESULTS)
      .map(({ id }) => this.#products.get(id)!),
  );

  reward(goal: Goal, bought: Product, chosen: readonly string[]): number {
    return rewardFor(goal, this.#products.get(goal.product)!, bought, chosen);
  }

  /** With the right options, it would earn the full reward. */
  fits(goal: Goal, product: Product): boolean {
    const offered = product.options.flatMap(([, values]) => values);
    return this.reward(goal, product, offered) === 1;
  }

  hasOptions(goal: Goal, chosen: readonly string[]): boolean {
    return optionsMet(goal, chosen) === goal.options.length;
  }
}

export const shopOf = cachedFor((catalogue: Catalogue) => new Shop(catalogue));
