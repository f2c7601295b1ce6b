/** `env.columns`: what a person may say about a file, where its names do not say it. */
import { z } from 'zod';
import { word } from '../../core/settings.ts';

export const ROLES = [
  'prompt',
  'answer',
  'context',
  'options',
  'accepted',
  'system',
  'tools',
  'tests',
  'verdict',
  'kind',
  'split',
] as const;
export type Role = (typeof ROLES)[number];

/** How an answer names the right option. */
export const KEY_STYLES = ['letter', 'text', 'from0', 'from1'] as const;
export type KeyStyle = (typeof KEY_STYLES)[number];

const ADVICE = 'use a column’s name or number';

/** A column's name, or its number from 1. An empty name is no column. */
const column = z.union([z.string(), z.int().min(1)], ADVICE);
const one = column.optional();
const several = z.union([column, z.array(column).min(1).max(26)], `${ADVICE}, or a list of them`).optional();

export const mappingSchema = z.strictObject({
  ...(Object.fromEntries(ROLES.map((role) => [role, one])) as Record<Role, typeof one>),
  prompt: several,
  context: several,
  options: several,
  key: word(KEY_STYLES).optional(),
  header: z.int('use a row’s number, or 0 if no row holds names').min(0).optional(),
  decimal: word(['point', 'comma']).optional(),
});
export type Mapping = z.infer<typeof mappingSchema>;

/** Names that differ only in case, spacing, closing signs and a remark in brackets are one. */
export const keyOf = (name: string): string =>
  name
    .slice(0, 200)
    .normalize()
    .toLowerCase()
    .replace(/(?<=\S)\s*\([^()]*\)\s*$/, '')
    .replace(/[\s_-]+/g, '')
    .replace(/[:?*]$/, '');
