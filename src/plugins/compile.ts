/** From a plugin's TypeScript to the script of its sandbox, in which every line keeps its number. */
import { parse } from 'acorn';
import { transform } from 'sucrase';
import runtime from 'virtual:sandbox-runtime';
import { messageOf } from '../core/errors.ts';
import { PluginError } from './sandbox.ts';
import type { PluginSettings } from './settings.ts';

export function sandboxScript({ name, code }: Pick<PluginSettings, 'name' | 'code'>): string {
  let compiled: string;
  try {
    compiled = transform(code, { transforms: ['typescript', 'imports'], disableESTransforms: true }).code;
    // Sucrase lets some faults through, such as a name declared twice, and the engine would not say where.
    parse(compiled, { ecmaVersion: 'latest' });
  } catch (error) {
    const { loc } = error as { loc?: { line: number } };
    throw new PluginError(name, `${messageOf(error).replace(/\.? \(\d+:\d+\)$/, '')}. Mend the syntax.`, loc?.line);
  }
  const lines = compiled.split('\n').length;
  return `function define(exports, require, console) {${compiled}\n}\n${runtime}\nvar { answer, rejected } = gymletRuntime.serve(define, ${lines});`;
}
