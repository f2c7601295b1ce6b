/** From `gymlet compare`'s flags to its methods. */
import { parse } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { matchedToPlugin, withAndWithoutLoss, type ComparedMethod } from '../training/comparison/plan.ts';
import { plainName, REPORT_FILES } from '../training/comparison/report.ts';
import type { Change } from '../training/config/edits.ts';
import { algorithmsFor, withoutIdlePlugin, type PluginFile } from '../training/config/plugin-use.ts';
import { configFromFlags, readAssignment, withChanges, type ConfigFlags } from './config-flags.ts';
import { codeIn, readPluginFile } from './plugin-flag.ts';

export interface MethodOptions extends Omit<ConfigFlags, 'algorithm' | 'seed' | 'plugin'> {
  algorithms?: string[];
  variant?: string[];
  method?: string[];
  plugin?: string[];
}

interface NamedMethod {
  label: string;
  /** By default the preset's or the config's own. */
  algorithm?: string;
  changes: Change[];
}

/** A label names a folder, on any system. */
const LABEL = /^[a-z0-9][\w.+-]{0,39}$/i;

/** A label names a folder beside the report's files. */
function checkLabel(label: string): void {
  const isTaken =
    REPORT_FILES.includes(label.toLowerCase()) || /\.(tmp|lock)$|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(label);
  if (isTaken) {
    throw new InputError(`The label ${quote(label)} is a name that the results or the system need. Choose another.`);
  }
}

function readVariant(text: string): NamedMethod {
  const [label, algorithm, ...assignments] = text.trim().split(/\s+/);
  if (!LABEL.test(label) || !algorithm || algorithm.includes('=')) {
    throw new InputError(
      `--variant ${quote(text)} is not "LABEL ALGORITHM path=value…", with a label of up to 40 letters, digits and ._+-. ` +
        'Write it like --variant "low-rate grpo optimizer.learningRate=0.0005".',
    );
  }
  checkLabel(label);
  return { label, algorithm, changes: assignments.map(readAssignment) };
}

async function resolved(
  { label, algorithm, changes }: NamedMethod,
  options: MethodOptions,
  plugin?: PluginFile,
): Promise<ComparedMethod> {
  const config = await configFromFlags({ ...options, algorithm, plugin: undefined }, plugin);
  if (!config) throw new InputError('Say what to train on, with --preset NAME or --config FILE.');
  // The environment's settings may name files, which are read once for all seeds.
  const ofEnv = changes.filter(([path]) => /^env(\.|$)/.test(path));
  const others = changes.filter((change) => !ofEnv.includes(change));
  return { label: label || config.algorithm.name, base: await withChanges(config, ofEnv), changes: others };
}

/** An algorithm gets a row with the built-in loss, and one with each file's. */
async function rowsFor(
  named: NamedMethod,
  options: MethodOptions,
  plugins: readonly PluginFile[],
): Promise<ComparedMethod[]> {
  const first = await resolved(named, options, plugins[0]);
  const pair = withAndWithoutLoss(first);
  if (!pair) return [first];
  const rows = [pair.builtIn];
  for (const plugin of plugins) {
    const { own } = plugin === plugins[0] ? pair : withAndWithoutLoss(await resolved(named, options, plugin))!;
    const taken = rows.map(({ label }) => label);
    rows.push({ ...own, label: plainName(`${own.label}+${own.base.plugin!.name}`, taken) });
  }
  return rows;
}

async function methodsFromFlags(options: MethodOptions): Promise<ComparedMethod[]> {
  const { algorithms = [], variant = [] } = options;
  const paths = [...new Set(options.plugin)];
  const plugins = (await Promise.all(paths.map(readPluginFile))) as PluginFile[];
  const mixed = plugins.findIndex(({ parts }) => String(parts) !== 'loss');
  if (plugins.length > 1 && mixed >= 0) {
    throw new InputError(
      `Several plugins can be compared only by their losses, and ${paths[mixed]} has more. Name one.`,
    );
  }
  const [plugin] = plugins;
  const named = algorithms.map((name): NamedMethod => ({ label: name.toLowerCase(), algorithm: name, changes: [] }));
  if (named.length + variant.length === 0) {
    if (!plugin?.parts.includes('loss')) throw new InputError('Say what to compare, such as --algorithms grpo,beacon.');
    named.push({ label: '', algorithm: algorithmsFor(plugin.parts)[0], changes: [] });
  }
  const variants = variant.map(readVariant);
  const methods: ComparedMethod[] = [];
  for (const one of named) methods.push(...(await rowsFor(one, options, plugins)));
  for (const one of variants) {
    const method = await resolved(one, options, plugin);
    methods.push(withAndWithoutLoss(method)?.own ?? method);
  }
  // A config file has no tuning for each method, and what it sets is meant.
  return plugin && options.config === undefined ? matchedToPlugin(methods, plugin.defaults) : methods;
}

async function methodFromFile(path: string, { set, policies }: MethodOptions): Promise<ComparedMethod> {
  const { name } = parse(path);
  const label = LABEL.test(name) ? name : plainName(name);
  checkLabel(label);
  return { label, base: withoutIdlePlugin((await configFromFlags({ config: path, set, policies }))!), changes: [] };
}

export async function readMethods(options: MethodOptions): Promise<ComparedMethod[]> {
  const { method: files = [], algorithms, variant, preset, config } = options;
  const methods: ComparedMethod[] = [];
  if (files.length === 0 || algorithms || variant || preset || config) {
    methods.push(...(await methodsFromFlags(options)));
  }
  for (const path of files) methods.push(await methodFromFile(path, options));
  return methods;
}

/** Of the files that --plugin names, the one with this code, or else the first. */
export function pluginPathFor(code: string, paths: readonly string[] = []): string | undefined {
  return paths.find((path) => codeIn(path) === code) ?? paths[0];
}
