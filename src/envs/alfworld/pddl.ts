export type Expression = string | Expression[];

const MAX_DEPTH = 64;

/** A fault in a game file, worded to follow "FILE cannot be played:". */
export class GameFileFault extends Error {}

/** Reads PDDL as nested lists of lower-case words. */
export function parsePddl(text: string): Expression[] {
  const open: Expression[][] = [[]];
  for (const [token] of text.toLowerCase().matchAll(/;[^\n]*|[()]|[^\s();]+/g)) {
    if (token === '(') {
      const list: Expression[] = [];
      open[open.length - 1].push(list);
      if (open.push(list) > MAX_DEPTH) throw new GameFileFault(`its PDDL nests deeper than the limit of ${MAX_DEPTH}`);
    } else if (token === ')') {
      if (open.length === 1) throw new GameFileFault('its PDDL closes a bracket that was never opened');
      open.pop();
    } else if (token[0] !== ';') {
      open[open.length - 1].push(token);
    }
  }
  if (open.length > 1) throw new GameFileFault('its PDDL ends with a bracket still open');
  return open[0];
}

export function isFact(expression: Expression): expression is string[] {
  return Array.isArray(expression) && expression.every((part) => typeof part === 'string');
}

/** The body of `(define … (NAME …))`. */
export function section(problem: readonly Expression[], name: string): Expression[] {
  const found = problem.flat().find((part) => Array.isArray(part) && part[0] === name);
  if (!Array.isArray(found)) throw new GameFileFault(`its PDDL problem has no ${name} section`);
  return found.slice(1);
}
