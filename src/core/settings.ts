/** Fields of a settings schema. The title and description become the page's form and the command line's help. */
import { z } from 'zod';
import { cachedFor } from './memo.ts';
import { isRecord } from './parse.ts';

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

export function flag(fallback: boolean, title: string, description: string): z.ZodDefault<z.ZodBoolean> {
  return z.boolean('use true or false').default(fallback).meta({ title, description });
}

/** At most `most` weights, of which not all are 0. */
export function weightList(most: number): z.ZodArray<z.ZodNumber> {
  return z
    .array(z.number('use a number from 0 to 1000').min(0).max(1000), 'use a list, such as [0.5,0.3,0.2]')
    .max(most, `use at most ${most} weights`)
    .refine((weights) => weights.some((weight) => weight > 0), 'make at least one weight larger than 0');
}

/** One line, without the spaces that a paste brings along. */
export function text(
  fallback: string,
  title: string,
  description: string,
  check = (schema: z.ZodString): z.ZodString => schema,
): z.ZodDefault<z.ZodString> {
  const line = z
    .string('use text')
    .trim()
    .max(1000, 'use at most 1000 characters')
    .regex(/^\P{Cc}*$/u, 'use one line of plain text');
  return check(line).default(fallback).meta({ title, description });
}

/** What was read from a person's files. It may be huge, so it is checked once and then passed on as the same object. */
export function bulk<T extends object>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T>> {
  const faultIn = cachedFor((content: object) => schema.safeParse(content).error?.issues[0]);
  const checked = z.unknown().superRefine((content, context) => {
    const fault = isRecord(content) ? faultIn(content) : { message: 'name a file', path: [] };
    if (fault) context.addIssue({ code: 'custom', message: fault.message, path: fault.path });
  });
  return (checked as z.ZodType<T>).optional();
}
