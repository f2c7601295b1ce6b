/** A business: its database, its policy and its customers' tasks. */
import { z } from 'zod';
import type { Task } from '../../core/env.ts';
import { AIRLINE_TABLES, AIRLINE_TOOLS } from './airline-tools.ts';
import { RETAIL_TABLES, RETAIL_TOOLS } from './retail-tools.ts';

export const DOMAINS = {
  retail: { tools: RETAIL_TOOLS, tables: RETAIL_TABLES },
  airline: { tools: AIRLINE_TOOLS, tables: AIRLINE_TABLES },
};
export type DomainName = keyof typeof DOMAINS;

export const MAX_TASKS = 100_000;

export const ticketSchema = z.object({
  user_id: z.string(),
  /** The customer's brief, which the agent does not see. */
  instruction: z.string(),
  /** They make the database that the agent must end with. */
  actions: z.array(z.object({ name: z.string(), kwargs: z.record(z.string(), z.unknown()) })),
  /** Each must occur in a message of the agent's. */
  outputs: z.array(z.string()),
});

export interface Ticket extends Task, z.infer<typeof ticketSchema> {
  /** What the scripted customer says. */
  lines?: { opening: string; identity: string; details: string };
}

const tablesSchema = (tables: Record<string, z.ZodObject>): z.ZodType<Record<string, Record<string, object>>> =>
  z.object(Object.fromEntries(Object.entries(tables).map(([name, record]) => [name, z.record(z.string(), record)])));

const loaded = (name: DomainName) =>
  z.object({
    source: z.string(),
    notes: z.array(z.string()),
    domain: z.literal(name),
    policy: z.string(),
    database: tablesSchema(DOMAINS[name].tables),
    train: z.array(ticketSchema).max(MAX_TASKS),
    heldOut: z.array(ticketSchema).min(1).max(MAX_TASKS),
  });

export const businessSchema = z.discriminatedUnion('domain', [loaded('retail'), loaded('airline')]);
export type Business = z.infer<typeof businessSchema>;
