/** TypeScript's own checks and completions for one plugin. It is several megabytes, so only a worker of its own loads it. */
import ts from 'typescript';
import toolkitTypes from '../../api/plugin.d.ts?raw';

export interface TypeFault {
  from: number;
  to: number;
  line: number;
  message: string;
}

export interface Completion {
  label: string;
  /** In TypeScript's words: `method`, `property`, `function` and so on. */
  kind: string;
  /** It is the toolkit's, and not yet imported. */
  needsImport?: boolean;
}

const FILE = '/plugin.ts';
const TOOLKIT = '/node_modules/gymlet/plugin.d.ts';
const LIBRARIES = import.meta.glob<string>(
  ['../../../node_modules/typescript/lib/lib.{es5,es201*,es202[0-3]*,decorators*}.d.ts', '!**/*.full.d.ts'],
  { query: '?raw', import: 'default', eager: true, exhaustive: true },
);
const FILES = new Map([
  ...Object.entries(LIBRARIES).map(([path, text]) => [path.slice(path.lastIndexOf('/')), text] as const),
  [TOOLKIT, toolkitTypes],
  [
    '/console.d.ts',
    "declare const console: Record<'log' | 'info' | 'warn' | 'error', (...values: unknown[]) => void>;",
  ],
]);
const TOOLKIT_NAMES = [...toolkitTypes.matchAll(/^export (function|class) (\w+)/gm)];

const own = (name: string): string => `import('gymlet/plugin').${name}`;
const SETTINGS = 'GymletSettings';
/** The types of what Gymlet passes to each export, for parameters that state none. */
const PARAMETERS: Record<string, string[]> = {
  estimator: [`readonly ${own('Trajectory')}[]`, SETTINGS],
  termWeights: [SETTINGS],
  setFunction: ['number[]', SETTINGS],
  reward: [own('Episode<any>'), SETTINGS],
  loss: [`${own('Action')}[]`, SETTINGS],
};
/** A text among the settings may be meant as one of a few words, which its type would not show. */
const SETTINGS_TYPE = `{ [K in keyof typeof settings]: (typeof settings)[K] extends string ? any : (typeof settings)[K] }`;

interface Insertion {
  at: number;
  text: string;
}

function exportsOf(file: ts.SourceFile): [name: string, value: ts.Node | undefined][] {
  return file.statements.flatMap((statement): [string, ts.Node | undefined][] => {
    const modifiers = ts.canHaveModifiers(statement) ? ts.getModifiers(statement) : undefined;
    if (!modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)) return [];
    if (ts.isFunctionDeclaration(statement)) return [[statement.name?.text ?? '', statement]];
    if (!ts.isVariableStatement(statement)) return [];
    return statement.declarationList.declarations.map(({ name, initializer }) => [name.getText(), initializer]);
  });
}

/** In rising order. None adds a line before the end. */
function annotationsFor(code: string): Insertion[] {
  const exported = exportsOf(ts.createSourceFile(FILE, code, ts.ScriptTarget.Latest, true));
  const annotations = exported.flatMap(([name, value]) => {
    if (!value || !ts.isFunctionLike(value) || !Object.hasOwn(PARAMETERS, name)) return [];
    const isBare = !value.getChildren().some(({ kind }) => kind === ts.SyntaxKind.OpenParenToken);
    return value.parameters.slice(0, PARAMETERS[name].length).flatMap((parameter, i) => {
      if (parameter.type || parameter.dotDotDotToken || parameter.questionToken) return [];
      const annotation = { at: parameter.name.end, text: `: ${PARAMETERS[name][i]}${isBare ? ')' : ''}` };
      return isBare ? [{ at: parameter.getStart(), text: '(' }, annotation] : annotation;
    });
  });
  const settings = exported.some(([name]) => name === 'settings') ? SETTINGS_TYPE : 'any';
  return [...annotations, { at: code.length, text: `\n;type ${SETTINGS} = ${settings};\nexport {};` }];
}

export class TypeChecker {
  #text = '';
  #insertions: Insertion[] = [];

  readonly #service = ts.createLanguageService({
    getCompilationSettings: () => ({
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.Preserve,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      strict: false,
      types: [],
    }),
    getScriptFileNames: () => [FILE, '/console.d.ts'],
    getScriptVersion: (name) => (name === FILE ? this.#text : ''),
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(name === FILE ? this.#text : (FILES.get(name) ?? '')),
    getCurrentDirectory: () => '/',
    getDefaultLibFileName: () => '/lib.es2023.d.ts',
    fileExists: (name) => FILES.has(name),
    readFile: (name) => FILES.get(name),
  });

  /** None while the syntax is broken, which the trial reports. */
  faults(code: string): TypeFault[] {
    this.#open(code);
    if (this.#service.getSyntacticDiagnostics(FILE).length > 0) return [];
    return this.#service.getSemanticDiagnostics(FILE).map(({ start = 0, length = 0, messageText }) => {
      const from = this.#inCode(start);
      const message = ts.flattenDiagnosticMessageText(messageText, ' ').slice(0, 300);
      return { from, to: this.#inCode(start + length), line: code.slice(0, from).split('\n').length, message };
    });
  }

  completions(code: string, position: number): Completion[] {
    this.#open(code);
    const found = this.#service.getCompletionsAtPosition(FILE, this.#inText(position), {});
    const entries = (found?.entries ?? []).filter(({ name, kind }) => name !== SETTINGS && kind !== 'warning');
    const takesValue = entries.some(({ name }) => name === 'parseFloat');
    const missing = TOOLKIT_NAMES.filter(([, , name]) => !entries.some((entry) => entry.name === name));
    return [
      ...entries.map(({ name, kind }) => ({ label: name, kind })),
      ...(takesValue ? missing.map(([, kind, label]) => ({ label, kind, needsImport: true })) : []),
    ];
  }

  /** Its type, and any comment on it. */
  describe(code: string, position: number, label: string): string {
    this.#open(code);
    const none = undefined;
    const details = this.#service.getCompletionEntryDetails(
      FILE,
      this.#inText(position),
      label,
      none,
      none,
      none,
      none,
    );
    return [details?.displayParts, details?.documentation].map(ts.displayPartsToString).join('\n').trim();
  }

  #open(code: string): void {
    this.#insertions = annotationsFor(code);
    this.#text = this.#insertions.reduceRight((rest, { at, text }) => rest.slice(0, at) + text + rest.slice(at), code);
  }

  #inText(position: number): number {
    return this.#insertions.reduce((shifted, { at, text }) => shifted + (at < position ? text.length : 0), position);
  }

  #inCode(offset: number): number {
    return this.#insertions.reduce(
      (place, { at, text }) => (place > at ? Math.max(at, place - text.length) : place),
      offset,
    );
  }
}
