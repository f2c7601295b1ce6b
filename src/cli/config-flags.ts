/** From --preset, --config and --set to a config. */
import { dirname, resolve } from 'node:path';
import { InputError, quote } from '../core/errors.ts';
import { isRecord } from '../core/parse.ts';
import { ENVIRONMENTS } from '../envs/registry.ts';
import { nameOf, valueAt, withSetting, withSettings, type Change } from '../training/config-edits.ts';
import { parseConfig, type Config } from '../training/config.ts';
import { presetConfig } from '../training/presets.ts';
import { MAX_POLICIES_BYTES, readPolicies } from '../training/text-policies.ts';
import { readJson, readText } from './files.ts';
import { anchored } from './platform.ts';
import type { PluginFile } from './plugin-flag.ts';

export interface ConfigFlags {
  preset?: string;
  config?: string;
  algorithm?: string;
  iterations?: number;
  seed?: number;
  policies?: string;
  set?: string[];
  plugin?: string;
}

/** A value is JSON if it parses as JSON, and otherwise text. */
export function readAssignment(assignment: string): Change {
  const [, path, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (!path) throw new InputError(`--set ${quote(assignment)} is not path=value. Write it like --set loss.kl=0.01.`);
  try {
    return [path, JSON.parse(text)];
  } catch {
    return [path, text];
  }
}

/** Where the environment's content is given as a path, puts the file's contents there. */
function withContent(config: object, folder?: string): object {
  const content = ENVIRONMENTS.find(({ name }) => name === nameOf(config, 'env'))?.content;
  const given = content && valueAt(config, `env.${content.setting}`);
  if (!content || typeof given !== 'string') return config;
  const path = folder === undefined ? given : resolve(folder, given);
  return withSetting(config, `env.${content.setting}`, content.read(readText(path, content.maxBytes), path));
}

/** Makes the folders of models absolute. */
function withAnchors(config: Config, folder?: string): Config {
  const { pretrained, chat } = config;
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
    chat: chat.provider === 'engine' ? { ...chat, model: anchored(chat.model, folder) } : chat,
  };
}

export function withChanges(config: object, changes: readonly Change[]): Config {
  return withAnchors(parseConfig(withContent(withSettings(config, changes)), 'The command line'));
}

export function withFlags(
  config: Config,
  { algorithm, iterations, seed, policies: file, set = [] }: ConfigFlags,
  plugin?: PluginFile,
): Config {
  const policies = file === undefined ? undefined : readPolicies(readText(file, MAX_POLICIES_BYTES), file);
  const named = Object.entries({ 'algorithm.name': algorithm, iterations, seed, policies }).filter(
    ([, value]) => value !== undefined,
  );
  return withChanges(config, [...named, ...(plugin?.changes ?? []), ...set.map(readAssignment)]);
}

function readConfigFile(path: string): Config {
  const json = readJson(path);
  return withAnchors(parseConfig(isRecord(json) ? withContent(json, dirname(path)) : json, path), dirname(path));
}

/** Undefined if the flags name neither a preset nor a file. */
export function configFromFlags(flags: ConfigFlags, plugin?: PluginFile): Config | undefined {
  if (flags.config !== undefined) return withFlags(readConfigFile(flags.config), flags, plugin);
  if (flags.preset !== undefined) return withFlags(presetConfig(flags.preset, flags.algorithm), flags, plugin);
}
