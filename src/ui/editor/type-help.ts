/** The editor's side of the type checker, whose worker starts at the first call. */
import { insertCompletionText, type Completion, type CompletionSource } from '@codemirror/autocomplete';
import type { EditorView } from '@codemirror/view';
import { wrap, type Remote } from 'comlink';
import { MAX_PLUGIN_BYTES } from '../../plugins/settings.ts';
import type { TypeChecker, TypeFault } from './type-checker.ts';

let started: Remote<TypeChecker> | undefined;

const checker = (): Remote<TypeChecker> =>
  (started ??= wrap(new Worker(new URL('./types.worker.ts', import.meta.url), { type: 'module' })));

export const typeFaults = async (code: string): Promise<TypeFault[]> =>
  code.length > MAX_PLUGIN_BYTES ? [] : checker().faults(code);

const ICONS: Record<string, string> = { const: 'constant', let: 'variable', parameter: 'variable', alias: 'function' };
const TOOLKIT_IMPORT = /^import \{(?=[^}]*\} from ['"]gymlet\/plugin['"])/m;

function insertWithImport(view: EditorView, { label }: Completion, from: number, to: number): void {
  view.dispatch(insertCompletionText(view.state, label, from, to));
  const found = TOOLKIT_IMPORT.exec(view.state.doc.toString());
  const changes = found
    ? { from: found.index + found[0].length, insert: ` ${label},` }
    : { from: 0, insert: `import { ${label} } from 'gymlet/plugin';\n` };
  view.dispatch({ changes });
}

export const completeByTypes: CompletionSource = async (context) => {
  const { from, text } = context.matchBefore(/[\w$]*/)!;
  const code = context.state.doc.toString();
  const isWanted = context.explicit || code[from - 1] === '.' || /^\D/.test(text);
  if (!isWanted || /\d\.$/.test(code.slice(0, from)) || code.length > MAX_PLUGIN_BYTES) return null;
  const { pos } = context;
  const options = (await checker().completions(code, pos)).map(({ label, kind, needsImport }): Completion => {
    const type = ICONS[kind] ?? kind;
    if (needsImport) return { label, type, detail: 'gymlet/plugin', apply: insertWithImport, boost: 1 };
    return { label, type, info: async () => document.createTextNode(await checker().describe(code, pos, label)) };
  });
  return { from, options, validFor: /^[\w$]*$/ };
};
