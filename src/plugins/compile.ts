/** From a plugin's TypeScript to the script of its sandbox, in which every line keeps its number. */
import { parse } from 'acorn';
import { transform } from 'sucrase';
import runtime from 'virtual:sandbox-runtime';
import { messageOf } from '../core/errors.ts';
import { PluginError } from './sandbox.ts';
import type { PluginSettings } from './settings.ts';

/** In Node's `vm`, every reading of a global goes through a slow interceptor. A constant does not. */
const BOUND_GLOBALS = 'const { Array, ArrayBuffer, Math, Number, Object, Promise } = globalThis;';

/** Of `export const a = 1, b = 2`, Sucrase exports only `a`, so each name gets a statement of its own. */
function withSeparateExports(code: string): string {
  let result = '';
  let copied = 0;
  for (const node of parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body) {
    if (node.type !== 'ExportNamedDeclaration' || node.declaration?.type !== 'VariableDeclaration') continue;
    const { kind, declarations } = node.declaration;
    for (let i = 1; i < declarations.length; i++) {
      const { end } = declarations[i - 1];
      const { start } = declarations[i];
      const lineBreaks = code.slice(end, start).replace(/[^\n]/g, '');
      result += `${code.slice(copied, end)};${lineBreaks}export ${kind} `;
      copied = start;
    }
  }
  return result + code.slice(copied);
}

export function sandboxScript({ name, code }: Pick<PluginSettings, 'name' | 'code'>): string {
  let compiled: string;
  try {
    const plain = transform(code, { transforms: ['typescript'], disableESTransforms: true }).code;
    compiled = transform(withSeparateExports(plain), { transforms: ['imports'], disableESTransforms: true }).code;
    // A module may hold what a script cannot, such as `await`, and the engine would not say where.
    parse(compiled, { ecmaVersion: 'latest' });
  } catch (error) {
    const { loc } = error as { loc?: { line: number } };
    throw new PluginError(name, `${messageOf(error).replace(/\.? \(\d+:\d+\)$/, '')}. Mend the syntax.`, loc?.line);
  }
  const lines = compiled.split('\n').length;
  return `${BOUND_GLOBALS}function define(exports, require, console) {${compiled}\n}\n${runtime}\nvar { answer, rejected } = gymletRuntime.serve(define, ${lines});`;
}
