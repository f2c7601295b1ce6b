/** WebShop's own files: a list of products, and by product id their attributes and people's instructions. */
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { baseName, isRecord, lowerKeys, parseJson, validate, type TextFile } from '../../core/parse.ts';
import { Random } from '../../core/random.ts';
import { readJsonRecords } from '../tables/json.ts';
import { MAX_PRODUCTS, type Catalogue, type Product } from './catalogue.ts';

const USUAL_PRICE = 100;

/** On one line, and unable to pass for a page's separator. */
const line = z.string().transform((text) => text.replaceAll('[SEP]', ' ').replace(/\s+/g, ' ').trim());
const optionalLine = line.nullish().transform((text) => text ?? '');
const filledLine = line.pipe(z.string().min(1, 'it is empty. Fill it in'));
const lines = z
  .preprocess((value) => (typeof value === 'string' ? [value] : (value ?? [])), z.array(line))
  .transform((some) => some.filter(Boolean));
const blankAsNone = <T>(schema: z.ZodType<T>) => z.preprocess((value) => value || undefined, schema.optional());

const itemSchema = z.object({
  asin: filledLine,
  name: optionalLine,
  category: optionalLine,
  query: optionalLine,
  product_category: optionalLine,
  full_description: optionalLine,
  small_description: lines,
  pricing: z.union([z.string(), z.number().transform(String)]).nullish(),
  customization_options: blankAsNone(z.record(z.string(), z.array(z.object({ value: line })).nullable())),
  attributes: lines,
});
const requestSchema = z.object({ instruction: optionalLine, instruction_attributes: lines });
const attributesSchema = requestSchema.extend({ attributes: lines });
const humanSchema = z.array(requestSchema.extend({ instruction_options: lines }));

type Item = z.infer<typeof itemSchema>;
type Annotation = Partial<z.infer<typeof attributesSchema>> & { human?: z.infer<typeof humanSchema> };

/** A range gets one price within it, which WebShop draws anew at each start. */
function priceOf({ asin, pricing }: Item): Pick<Product, 'price' | 'priceTag'> {
  const amounts = (pricing?.match(/\d[\d,]*(\.\d+)?/g) ?? [USUAL_PRICE])
    .slice(0, 2)
    .map((text) => Number(String(text).replaceAll(',', '')));
  const [low, high = low] = amounts;
  const tags = amounts.map((amount) => `$${Number.isInteger(amount) ? amount.toFixed(1) : amount}`);
  return { price: low + (high - low) * new Random('price', asin).uniform(), priceTag: tags.join(' to ') };
}

const lowerCased = (texts: readonly string[]): string[] => texts.map((text) => text.toLowerCase());

function requestsOf({ human = [], instruction, instruction_attributes = [] }: Annotation): Product['requests'] {
  const written = human.map((some) => ({
    text: some.instruction.replace(/^\.+|\.+$/g, ''),
    attributes: lowerCased(some.instruction_attributes),
    options: lowerCased(some.instruction_options),
  }));
  const all = [...written, { text: instruction ?? '', attributes: lowerCased(instruction_attributes) }];
  return all.filter(({ text, attributes }) => text && attributes.length > 0);
}

function productOf(item: Item, annotation: Annotation = {}): Product {
  const options = Object.entries(item.customization_options ?? {}).map(([name, values]): Product['options'][number] => [
    name.toLowerCase(),
    lowerCased((values ?? []).map(({ value }) => value.replaceAll('/', ' | ').replace(/ +/g, ' ').trim())).filter(
      Boolean,
    ),
  ]);
  return {
    id: item.asin,
    title: item.name || item.asin,
    kind: item.category || 'product',
    query: item.query.toLowerCase(),
    categories: item.product_category.split('›').map((part) => part.trim()),
    ...priceOf(item),
    description: item.full_description,
    features: item.small_description,
    attributes: lowerCased(annotation.attributes ?? item.attributes),
    options: options.filter(([, values]) => values.length > 0),
    requests: requestsOf(annotation),
  };
}

/** Each file is known by its shape, whatever its name. */
export function readCatalogue(files: readonly TextFile[]): Catalogue {
  const items = new Map<string, Item>();
  const annotations = new Map<string, Annotation>();
  const sources = [] as string[];
  let repeats = 0;
  for (const { name, text } of files) {
    if (/^\s*\[|^[^\n]{0,2000}"asin"\s*:/i.test(text) && !/^\s*\{\s*"[^"]*"\s*:\s*[[{]/.test(text)) {
      sources.push(baseName(name));
      for (const { row, value } of readJsonRecords(text, name)) {
        if (!isRecord(value)) {
          throw new InputError(`${name}, row ${row} is not a product. Use a file such as items_shuffle_1000.json.`);
        }
        const item = validate(itemSchema, lowerKeys(value), `${name}, row ${row}`);
        if (items.has(item.asin) || item.asin === 'nan') repeats++;
        else items.set(item.asin, item);
        if (items.size > MAX_PRODUCTS) {
          throw new InputError(`${name} has over ${MAX_PRODUCTS.toLocaleString('en')} products. Keep a part of it.`);
        }
      }
      continue;
    }
    for (const [id, entry] of Object.entries(
      validate(z.record(z.string(), z.unknown()), parseJson(text, name), name),
    )) {
      const where = `${name}, product ${id.slice(0, 20)}`;
      const read = Array.isArray(entry)
        ? { human: validate(humanSchema, entry, where) }
        : validate(attributesSchema, entry, where);
      annotations.set(id, { ...annotations.get(id), ...read });
    }
  }
  if (items.size === 0) {
    throw new InputError(
      `${files[0].name} has no products. Add WebShop’s list of them, such as items_shuffle_1000.json.`,
    );
  }

  const products = [...items.values()].map((item) => productOf(item, annotations.get(item.asin)));
  const isBare = products.every(({ requests }) => requests.length === 0);
  for (const product of isBare ? products : []) {
    const attributes = product.attributes.slice(0, 2);
    product.requests.push({
      text: ['i need', ...attributes, product.query || product.title.toLowerCase()].join(' '),
      attributes,
    });
  }
  const notes = [
    repeats > 0 && `Left out for a repeated or missing id, as in WebShop: ${repeats}.`,
    isBare && 'The files hold no instruction for them, so each asks for a product’s query and options.',
  ];
  return { source: sources.join(', '), notes: notes.filter((note) => note !== false), products };
}
