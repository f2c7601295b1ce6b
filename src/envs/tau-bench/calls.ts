/** An action is a tool call, or else a message to the customer. */
import { isRecord } from '../../core/parse.ts';
import { dumps, LiteralFault, readLiteral } from './python.ts';

export interface Call {
  name: string;
  kwargs: Record<string, unknown>;
}

export type Action = Call | { message: string } | { fault: string };

const MAX_LENGTH = 20_000;

export function writeCall(name: string, kwargs: object = {}): string {
  const written = Object.entries(kwargs).map(([key, value]) => `${key}=${dumps(value)}`);
  return `${name}(${written.join(', ')})`;
}

/** From τ-bench's `{name, kwargs}`, or from `{name, arguments}`, whose arguments may be JSON text. */
function callIn(value: unknown): Action {
  const { name, kwargs, arguments: given = kwargs ?? {} } = isRecord(value) ? value : ({} as Record<string, unknown>);
  const parsed = typeof given === 'string' ? readLiteral(given).value : given;
  if (typeof name !== 'string' || !isRecord(parsed)) return { fault: 'a call needs a name and its arguments' };
  return name === 'respond' ? { message: String(parsed.content ?? '') } : { name, kwargs: parsed };
}

export function readAction(action: string): Action {
  const text = action.slice(0, MAX_LENGTH).trim();
  const [opening, name] = /^(\w+)(?:\(|\s*(?=\{))|^(?=\{)/.exec(text) ?? [];
  if (opening === undefined) return { message: text };
  try {
    const { value } = readLiteral(text, opening.endsWith('(') ? 0 : opening.length);
    return callIn(name ? { name, kwargs: value } : value);
  } catch (error) {
    if (!(error instanceof LiteralFault)) throw error;
    return { fault: `the call cannot be read: ${error.message} at character ${error.at + 1}` };
  }
}
