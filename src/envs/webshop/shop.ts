/** A catalogue with its search index, and the judge of what is bought there. */
import MiniSearch from 'minisearch';
import { cachedFor, memoised } from '../../core/memo.ts';
import type { Catalogue, Product } from './catalogue.ts';
import type { Goal } from './goals.ts';
import { optionsMet, rewardFor } from './reward.ts';
import { contentWords } from './words.ts';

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
