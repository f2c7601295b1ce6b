import { z } from 'zod';

export const MAX_PRODUCTS = 20_000;

const texts = z.array(z.string());

const requestSchema = z.object({
  text: z.string(),
  attributes: texts,
  /** Absent where any one value of each of the product's options is asked for. */
  options: texts.optional(),
});

const productSchema = z.object({
  id: z.string(),
  title: z.string(),
  /** The department, which sorts results. */
  kind: z.string(),
  /** The search that the product was collected with. */
  query: z.string(),
  categories: texts,
  /** As a page shows it, which may be a range. */
  priceTag: z.string(),
  price: z.number(),
  description: z.string(),
  features: texts,
  attributes: texts,
  options: z.array(z.tuple([z.string(), texts])),
  /** What shoppers ask for when they want it. */
  requests: z.array(requestSchema),
});
export type Product = z.infer<typeof productSchema>;

export const catalogueSchema = z.object({
  source: z.string(),
  /** What the reader skipped or made up. */
  notes: texts,
  products: z.array(productSchema).min(1).max(MAX_PRODUCTS),
});
export type Catalogue = z.infer<typeof catalogueSchema>;
