/** What a shopper asks for. */
import { range } from '../../core/arrays.ts';
import type { Split, Task } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { deriveSeed, Random } from '../../core/random.ts';
import type { Catalogue, Product } from './catalogue.ts';

export interface Goal extends Task {
  /** The product that it was written for. Others may fit as well. */
  product: string;
  instruction: string;
  attributes: string[];
  options: string[];
  /** Absent above $990. */
  limit?: number;
}

type Wish = [Product, Product['requests'][number]];

const HELD_OUT_ONE_IN = 4;
const PRICE_STEP = 10;
const HIGHEST_LIMIT = 990;

/** A hash of the product's type and the wanted attributes decides the split, so no held-out request was trained on. */
const wishesOf = cachedFor(({ products }: Catalogue): Record<Split, Wish[]> => {
  const wishes: Record<Split, Wish[]> = { train: [], heldOut: [] };
  for (const product of products) {
    for (const request of product.requests) {
      const identity = request.attributes.length ? request.attributes.toSorted() : [product.id];
      const isHeldOut = deriveSeed('split', product.query, ...identity) % HELD_OUT_ONE_IN === 0;
      wishes[isHeldOut ? 'heldOut' : 'train'].push([product, request]);
    }
  }
  // A handful of products may all fall on one side.
  for (const [empty, other] of [Object.values(wishes), Object.values(wishes).reverse()]) {
    if (empty.length === 0 && other.length > 1) empty.push(other.pop()!);
  }
  return wishes;
});

function goalFor([product, request]: Wish, random: Random): Goal {
  const drawn = request.options ? [] : product.options.map(([name, values]) => [name, random.pick(values)]);
  const limits = range(4)
    .map((i) => PRICE_STEP * (Math.floor(product.price / PRICE_STEP) + 1 + i))
    .filter((some) => some <= HIGHEST_LIMIT);
  const limit = limits.length > 1 ? Math.max(...random.shuffled(limits).slice(0, 2)) : undefined;
  const instruction = [
    request.text,
    drawn.length > 0 && ` with ${drawn.map((option) => option.join(': ')).join(', and ')}`,
    limit && `, and price lower than ${limit.toFixed(2)} dollars`,
  ];
  return {
    kind: product.kind,
    product: product.id,
    instruction: instruction.filter(Boolean).join(''),
    attributes: request.attributes,
    options: request.options ?? drawn.map(([, value]) => value),
    limit,
  };
}

export function drawGoal(catalogue: Catalogue, split: Split, seed: number): Goal {
  const random = new Random('webshop', split, seed);
  const { train, heldOut } = wishesOf(catalogue);
  const wishes = split === 'train' ? train : heldOut.length ? heldOut : train;
  if (wishes.length === 0 || (split === 'train' && heldOut.length === 0)) {
    throw new InputError(`${catalogue.source} has too few instructions to hold any out. Add products.`);
  }
  return goalFor(random.pick(wishes), random);
}

export function everyGoal(catalogue: Catalogue): Goal[] {
  return Object.values(wishesOf(catalogue))
    .flat()
    .map((wish, i) => goalFor(wish, new Random('webshop', i)));
}

/** Those of `everyGoal` that are held out, in a seeded order. Undefined where too few instructions hold any out. */
export const heldOutGoals = cachedFor((catalogue: Catalogue): Goal[] | undefined => {
  const goals = everyGoal(catalogue).slice(wishesOf(catalogue).train.length);
  return goals.length > 0 ? new Random('webshop', 'heldOut').shuffled(goals) : undefined;
});
