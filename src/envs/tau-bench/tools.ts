/** What a tool is, and the three that both domains have. Replies and refusals are τ-bench's, word for word. */
import { z } from 'zod';
import { evaluate } from '../expression.ts';
import type { Call } from './calls.ts';
import { dumps, roundCents } from './python.ts';
import type { Records } from './records.ts';

export interface Tool<R = never> {
  help: string;
  parameters: z.ZodObject;
  /** Anything but text is printed as JSON. */
  run(records: R, kwargs: never): unknown;
}

export type Tools = Record<string, Tool>;

export const TRANSFER = 'transfer_to_human_agents';
export const text = z.string();

class Refusal extends Error {}

export function refuse(reason: string): never {
  throw new Refusal(reason);
}

export function toolsOn<R>() {
  return <Shape extends z.ZodRawShape>(
    help: string,
    shape: Shape,
    run: (records: R, kwargs: z.infer<z.ZodObject<Shape>>) => unknown,
  ): Tool<R> => ({ help, parameters: z.strictObject(shape), run });
}

const tool = toolsOn<unknown>();

export const COMMON_TOOLS: Tools = {
  calculate: tool(
    'Works out an expression of numbers, + - * / and brackets.',
    { expression: text },
    (_, { expression }) => {
      if (/[^\d+\-*/(). ]/.test(expression)) refuse('invalid characters in expression');
      const value = roundCents(evaluate(expression));
      if (!Number.isFinite(value)) refuse(Number.isNaN(value) ? 'invalid syntax' : 'division by zero');
      return Number.isInteger(value) ? value.toFixed(1) : String(value);
    },
  ),
  think: tool('Notes a thought, and changes nothing.', { thought: text }, () => ''),
  [TRANSFER]: tool(
    'Hands the customer to a person, which ends the conversation.',
    { summary: text },
    () => 'Transfer successful',
  ),
};

export function invoke(tools: Tools, records: Records, { name, kwargs }: Call): string {
  if (!Object.hasOwn(tools, name)) return `Unknown action ${name}`;
  const fault = tools[name].parameters.safeParse(kwargs).error?.issues[0];
  if (fault) return `Error: ${[fault.path.join('.'), fault.message].filter(Boolean).join(': ')}`;
  try {
    // Not the parsed copy, whose keys would be in another order.
    const result = tools[name].run(records as never, structuredClone(kwargs) as never);
    return typeof result === 'string' ? result : dumps(result);
  } catch (error) {
    if (error instanceof Refusal) return `Error: ${error.message}`;
    throw error;
  }
}

function signatureOf(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodArray) return `[${signatureOf(schema.element)}]`;
  return schema instanceof z.ZodObject ? `{${Object.keys(schema.shape).join(', ')}}` : '…';
}

export function describeTools(tools: Tools): string {
  const lines = Object.entries(tools).map(([name, { help, parameters }]) => {
    const names = Object.entries(parameters.shape).map(([key, schema]) =>
      `${key}=${signatureOf(schema)}`.replace(/=…$/, ''),
    );
    return `${name}(${names.join(', ')}): ${help}`;
  });
  return lines.join('\n');
}
