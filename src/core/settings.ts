/** Fields of a settings schema. The title and description become the page's form and the command line's help. */
import { z } from 'zod';

type Range = [low: number, high: number];

function bounded(
  schema: z.ZodNumber,
  [low, high]: Range,
  fallback: number,
  title: string,
  description: string,
): z.ZodDefault<z.ZodNumber> {
  const atLeast = schema.min(low);
  return (high === Infinity ? atLeast : atLeast.max(high)).default(fallback).meta({ title, description });
}

const rangeText = ([low, high]: Range): string => (high === Infinity ? `of ${low} or more` : `from ${low} to ${high}`);

export function real(range: Range, fallback: number, title: string, description: string): z.ZodDefault<z.ZodNumber> {
  return bounded(z.number(`use a number ${rangeText(range)}`), range, fallback, title, description);
}

export function integer(range: Range, fallback: number, title: string, description: string): z.ZodDefault<z.ZodNumber> {
  return bounded(z.int(`use a whole number ${rangeText(range)}`), range, fallback, title, description);
}

/** One of these lower-case words, in any letter case. */
export function word<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), z.enum(words));
}
