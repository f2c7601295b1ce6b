/** From --preset, --config and --set to a config. */
import { dirname } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { isRecord } from '../core/parse.ts';
import { parseConfig, type Config } from '../training/config/config.ts';
import { readValue, valueAt, withSettings, type Change } from '../training/config/edits.ts';
import type { PluginFile } from '../training/config/plugin-use.ts';
import { presetConfig } from '../training/config/presets.ts';
import { roomFor } from '../training/cost/context-length.ts';
import { MAX_POLICIES_BYTES, readPolicies } from '../training/files/text-policies.ts';
import { withContent } from './content.ts';
import { MAX_CONFIG_BYTES, readJson, readText } from './files.ts';
import { allowKeyAtNamedAddress } from './key-addresses.ts';
import { anchored } from './platform.ts';

export interface ConfigFlags {
  preset?: string;
  config?: string;
  algorithm?: string;
  iterations?: number;
  seed?: number;
  policies?: string;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
}

export function readAssignment(assignment: string): Change {
  const [, path, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (!path) throw new InputError(`--set ${quote(assignment)} is not path=value. Write it like --set loss.kl=0.01.`);
  return [path, readValue(text)];
}

/** Files are read where the environment names them, and what `isSet` does not fix grows to hold their texts. */
async function completed(
  draft: object,
  source: string,
  isSet: (path: string) => boolean,
  folder?: string,
): Promise<Config> {
  const filled = await withContent(draft, folder);
  const config = withAnchors(parseConfig(filled, source), folder);
  const room = filled === draft ? [] : roomFor(config).filter(([path]) => !isSet(path));
  return withSettings(config, room) as Config;
}

/** Makes the folders of models absolute. */
function withAnchors(config: Config, folder?: string): Config {
  const { pretrained, chat, warmStart } = config;
  const cast = Object.entries(config.cast).map(([role, own]) => [
    role,
    (own.provider ?? chat.provider) === 'engine' && own.model ? { ...own, model: anchored(own.model, folder) } : own,
  ]);
  return {
    ...config,
    cast: Object.fromEntries(cast),
    pretrained: {
      ...pretrained,
      model: anchored(pretrained.model, folder),
      adapter: anchored(pretrained.adapter, folder),
    },
    warmStart: { ...warmStart, agent: anchored(warmStart.agent, folder) },
    chat: chat.provider === 'engine' ? { ...chat, model: anchored(chat.model, folder) } : chat,
  };
}

/** For changes that name no file. */
export function withPlainChanges(config: object, changes: readonly Change[]): Config {
  const changed = withAnchors(parseConfig(withSettings(config, changes), 'The command line'));
  allowKeyAtNamedAddress(changes, changed);
  return changed;
}

/** `changes` must be the person's own, because a chat server that they name gets the key. */
export async function withChanges(config: object, changes: readonly Change[]): Promise<Config> {
  const isSet = (path: string): boolean => changes.some(([set]) => set === path);
  const changed = await completed(withSettings(config, changes), 'The command line', isSet);
  allowKeyAtNamedAddress(changes, changed);
  return changed;
}

export async function withFlags(
  config: Config,
  { algorithm, iterations, seed, policies: file, set = [] }: ConfigFlags,
  plugin?: PluginFile,
): Promise<Config> {
  const policies = file === undefined ? undefined : readPolicies(readText(file, MAX_POLICIES_BYTES), file);
  const named = Object.entries({ 'algorithm.name': algorithm, iterations, seed, policies }).filter(
    ([, value]) => value !== undefined,
  );
  return withChanges(config, [...named, ...(plugin?.changes ?? []), ...set.map(readAssignment)]);
}

async function readConfigFile(path: string): Promise<Config> {
  const json = readJson(path, MAX_CONFIG_BYTES);
  if (!isRecord(json)) return parseConfig(json, path);
  return completed(json, path, (setting) => valueAt(json, setting) !== undefined, dirname(path));
}

/** Undefined if the flags name neither a preset nor a file. */
export async function baseConfig({ config, preset, algorithm }: ConfigFlags): Promise<Config | undefined> {
  if (config !== undefined) return readConfigFile(config);
  if (preset !== undefined) return presetConfig(preset, algorithm);
}

export async function configFromFlags(flags: ConfigFlags, plugin?: PluginFile): Promise<Config | undefined> {
  const base = await baseConfig(flags);
  return base && withFlags(base, flags, plugin);
}
