/** Our own catalogue. A title names only some of a product's attributes, as in WebShop. */
import { range } from '../../core/arrays.ts';
import { Random } from '../../core/random.ts';
import type { Catalogue, Product } from './catalogue.ts';

const PRODUCTS_OF_A_TYPE = 40;
const BRANDS_OF_A_TYPE = 3;

const COLOURS = 'color: black white blue green yellow purple';
const SIZES = 'size: small medium large';

const DEPARTMENTS = {
  fashion: {
    types: 'jacket sweater scarf backpack sneakers gloves',
    attributes: 'waterproof lightweight washable padded woolen reflective',
    options: [COLOURS, SIZES],
    prices: [12, 70],
  },
  electronics: {
    types: 'speaker headphones keyboard charger webcam microphone',
    attributes: 'wireless portable rechargeable shockproof compact backlit',
    options: [COLOURS],
    prices: [15, 90],
  },
  home: {
    types: 'lamp stool curtain rug shelf vase',
    attributes: 'handmade modern rustic foldable recycled durable',
    options: [COLOURS, SIZES],
    prices: [10, 80],
  },
  beauty: {
    types: 'shampoo lotion soap serum deodorant balm',
    attributes: 'vegan organic gentle moisturizing herbal soothing',
    options: ['scent: lavender coconut mint vanilla citrus', SIZES],
    prices: [4, 45],
  },
  grocery: {
    types: 'granola crackers tea cookies syrup popcorn',
    attributes: 'vegan organic kosher unsweetened roasted artisanal',
    options: ['flavor: cinnamon coconut honey vanilla ginger'],
    prices: [3, 35],
  },
};

const SYLLABLES = ['bel cor dun fen gal hol kes lum nor pel quin sor tav vel zan', 'ado ari eno ica ova ura'].map(
  (some) => some.split(' '),
);
const OPENINGS = ['i need', 'i want', 'i am looking for', 'find me'];

const capitalised = (word: string): string => word[0].toUpperCase() + word.slice(1);

function product(random: Random, kind: keyof typeof DEPARTMENTS, type: string, brand: string): Product {
  const department = DEPARTMENTS[kind];
  const attributes = random.shuffled(department.attributes.split(' ')).slice(0, 3);
  const price =
    Math.round(department.prices[0] + (department.prices[1] - department.prices[0]) * random.uniform() ** 2) - 0.01;
  const options = department.options.map((option): Product['options'][number] => {
    const [name, ...values] = option.split(/:? /);
    const missing = random.pick(values);
    return [name, values.filter((value) => value !== missing || values.length <= 3)];
  });
  const asked = attributes.flatMap((attribute, i) => [[attribute], [attribute, attributes[(i + 1) % 3]]]);
  return {
    id: `B0${range(8)
      .map(() => random.between(0, 35).toString(36).toUpperCase())
      .join('')}`,
    title: [brand, ...attributes.slice(0, 2), type].map(capitalised).join(' '),
    kind,
    query: type,
    categories: [capitalised(kind), capitalised(type)],
    priceTag: `$${price.toFixed(2)}`,
    price,
    description: `${capitalised(brand)} has been making this for ${random.between(2, 40)} years.`,
    features: attributes.map((attribute) => `It is ${attribute}.`),
    attributes,
    options,
    requests: asked.map((some) => ({
      text: `${random.pick(OPENINGS)} ${some.join(' and ')} ${type}`,
      attributes: some,
    })),
  };
}

function generate(): Catalogue {
  const random = new Random('webshop');
  const brands = random.shuffled(SYLLABLES[0].flatMap((start) => SYLLABLES[1].map((end) => start + end)));
  const products = (Object.keys(DEPARTMENTS) as (keyof typeof DEPARTMENTS)[]).flatMap((kind) =>
    DEPARTMENTS[kind].types.split(' ').flatMap((type) => {
      const own = brands.splice(0, BRANDS_OF_A_TYPE);
      return range(PRODUCTS_OF_A_TYPE).map(() => product(random, kind, type, random.pick(own)));
    }),
  );
  return { source: 'the generated catalogue', notes: [], products: random.shuffled(products) };
}

let generated: Catalogue | undefined;

export const generatedCatalogue = (): Catalogue => (generated ??= generate());

/** The words that say something about a product, which leaves out brands. */
export const GENERATED_WORDS = Object.values(DEPARTMENTS).flatMap(({ types, attributes, options }) =>
  [types, attributes, ...options.map((option) => option.split(': ')[1])].join(' ').split(' '),
);
