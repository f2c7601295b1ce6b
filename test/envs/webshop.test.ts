import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { catalogueOf, webshop } from '../../src/envs/webshop/index.ts';
import { rewardFor } from '../../src/envs/webshop/shop.ts';
import { listedSearches } from '../../src/envs/webshop/words.ts';
import { available } from '../support/available.ts';
import { ITEMS, SHOP_FILES } from '../support/shop.ts';
import { contentOf, envOf, playThrough } from '../support/worlds.ts';

const catalogue = contentOf('catalogue', SHOP_FILES);
const [boots, wellies, tea] = catalogue.products;
const SETTINGS = envOf({ name: 'webshop', catalogue });
const GOAL = {
  kind: 'fashion',
  product: boots.id,
  instruction: 'Boots, please',
  attributes: ['waterproof', 'rubber sole'],
  options: ['blue', '10'],
  limit: 60,
};

describe('the reward', () => {
  it.each([
    ['everything', boots, ['navy blue', '10'], 1],
    ['a wrong size', boots, ['navy blue', '9'], 4 / 5],
    ['no options', boots, [], 3 / 5],
    ['one attribute, at too high a price', wellies, [], 1 / 5],
    ['a title with none of the nouns', tea, ['blue', '10'], 0],
    [
      'one noun in five, from another department',
      { ...tea, title: 'Boots Tea', price: 1 },
      [],
      (0.5 * 2) / 5,
      'Trailo Alpine Trek Hiking Boots',
    ],
    ['one noun in eleven', { ...boots, title: 'Boots' }, ['blue', '10'], 0.1, 'Aa Bb Cc Dd Ee Ff Gg Hh Ii Jj Boots'],
  ])('follows WebShop’s formula for %s', (_, bought, chosen, reward, title = boots.title) => {
    expect(rewardFor(GOAL, { ...boots, title }, bought, chosen)).toBeCloseTo(reward, 12);
  });

  it('matches an attribute by its token-set ratio', () => {
    const having = (attribute) =>
      rewardFor(
        { ...GOAL, attributes: ['long lasting'], options: [] },
        boots,
        { ...boots, attributes: [attribute] },
        [],
      );
    expect(['lasting long', 'long-lastin', 'long sleeve'].map(having)).toEqual([1, 1, 0.5]);
  });
});

describe('the pages', () => {
  const VISIT = [
    'Search[hiking]',
    'click[B000000001]',
    'click[navy blue]',
    'click[Features]',
    'click[< Prev]',
    'click[10]',
    'click[Buy Now]',
  ];

  it('read as WebShop’s do, keep options across a sub-page, and give BEACON’s four milestones', async () => {
    const { opening, steps, last, milestones } = await playThrough(SETTINGS, GOAL, VISIT);
    const top = 'Instruction: [SEP] Boots, please [SEP] Back to Search [SEP]';
    expect([opening.text, ...[0, 1, 3].map((t) => steps[t].text)]).toEqual([
      'WebShop [SEP] Instruction: [SEP] Boots, please [SEP] Search',
      `${top} Page 1 (Total results: 1) [SEP] B000000001 [SEP] Trailo Hiking Boots [SEP] $54.99`,
      `${top} < Prev [SEP] color [SEP] navy blue [SEP] red | black [SEP] size [SEP] 9 [SEP] 10 [SEP] Trailo Hiking Boots [SEP] Price: $54.99 [SEP] Rating: N.A. [SEP] Description [SEP] Features [SEP] Reviews [SEP] Buy Now`,
      `${top} < Prev [SEP] Fully waterproof [SEP] Made to last`,
    ]);
    expect(last).toMatchObject({ reward: 1, success: true, done: true });
    expect(milestones).toEqual(['found', 'opened', 'options chosen', 'bought']);
  });

  it('change nothing at an invalid action, and give no milestone for a wrong product', async () => {
    const { steps, milestones } = await playThrough(SETTINGS, GOAL, [
      'search[tea]',
      'click[b000000001]',
      'click[b000000003]',
      'click[buy now]',
    ]);
    expect([steps[1].valid, steps[1].text, milestones]).toEqual([false, steps[0].text, []]);
  });

  it('show the best 50 of the generated catalogue, 10 at a time', async () => {
    const settings = envOf({ name: 'webshop' });
    expect(new Set(catalogueOf(settings).products.map(({ id }) => id)).size).toBe(1200);
    const actions = ['search[foldable lamp]', ...range(5).map(() => 'click[next >]')];
    const { steps } = await playThrough(settings, webshop.task(settings, 'train', 0), actions);
    expect(steps[0].text).toMatch(
      /Page 1 \(Total results: 50\) \[SEP] Next > \[SEP] \w{10} \[SEP] [\w ]*Foldable[\w ]* Lamp/,
    );
    expect(steps.map(({ valid }) => valid)).toEqual([true, true, true, true, true, false]);
    expect(new Set(steps.flatMap(({ text }) => text.match(/B0\w{8}/g))).size).toBe(50);
  });
});

it('holds out whole requests, each of which its own product satisfies', () => {
  const settings = envOf({ name: 'webshop' });
  const products = new Map(catalogueOf(settings).products.map((product) => [product.id, product]));
  const [train, heldOut] = ['train', 'heldOut'].map((split) =>
    range(2000).map((seed) => webshop.task(settings, split, seed)),
  );
  const request = ({ product, attributes }) => String([products.get(product).query, attributes.toSorted()]);
  const trained = new Set(train.map(request));
  expect(heldOut.filter((goal) => trained.has(request(goal)))).toEqual([]);
  for (const goal of heldOut.slice(0, 200)) {
    const product = products.get(goal.product);
    expect(rewardFor(goal, product, product, goal.options)).toBe(1);
    // The larger of two of the next four multiples of 10.
    expect([2, 3, 4]).toContain(Math.ceil((goal.limit - product.price) / 10));
  }
});

describe('WebShop’s files', () => {
  it('give prices, options, and the instructions that name an attribute', () => {
    expect(catalogue.products.map(({ priceTag }) => priceTag)).toEqual(['$54.99', '$120.0 to $1140.0', '$100.0']);
    expect(webshop.everyTask(SETTINGS).map(({ instruction }) => instruction)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^i need blue boots with a rubber sole, and price lower than [789]0\.00 dollars$/),
        expect.stringMatching(/^Find me waterproof boots with color: .*, and size: (9|10), and price/),
      ]),
    );
    expect(webshop.describe(SETTINGS)).toBe('items_shuffle_1000.json: 3 products, with 3 instructions.');
  });

  it('can be the products alone, and say what was made up or left out', () => {
    const alone = envOf({
      name: 'webshop',
      catalogue: contentOf('catalogue', {
        'shop.jsonl': [...ITEMS, ITEMS[0]].map((item) => JSON.stringify(item)).join('\n'),
      }),
    });
    expect(webshop.describe(alone)).toMatch(
      /3 products, with 3 instructions. Left out for a repeated .*: 1. The files hold no instruction/,
    );
  });

  it.each([
    [{ 'a.json': [ITEMS[0], { name: 'No id' }] }, /a.json, row 2, at asin: it is missing/],
    [{ 'a.json': SHOP_FILES['items_human_ins.json'] }, /a.json has no products/],
    [{ 'a.json': range(20_001).map((i) => ({ asin: `B${i}` })) }, /over 20,000 products/],
  ])('are refused with the cause (%#)', (files, message) => {
    expect(() => contentOf('catalogue', files)).toThrow(message);
  });
});

it.runIf(available.data)('lists searches for each of WebShop’s 12,087 real instructions', () => {
  const instructions = JSON.parse(gunzipSync(readFileSync(join(available.data.root, 'webshop/human_goals.json.gz'))));
  expect(instructions).toHaveLength(12_087);
  expect(instructions.filter((text) => listedSearches(text).length === 0)).toEqual([]);
});
