/** What a run that has begun can still change. */
import { chatSettingsFor } from '../../models/chat/settings.ts';
import { parseConfig, type Config } from './config.ts';
import { valueAt, withSettings, type Change } from './edits.ts';
import { chatRoles } from './roles.ts';

/** A setting that says where a model or a server is. */
export interface Location {
  path: string;
  title: string;
  value: string;
  takesKey?: boolean;
}

/** Those that the run uses. Another server may hold the same model under another name. */
export function locationsOf(config: Config): Location[] {
  const found = new Map<string, Location>();
  for (const role of chatRoles(config)) {
    const chat = chatSettingsFor(config, role);
    if (chat.provider !== 'openai') continue;
    for (const [name, title] of [
      ['url', 'Server address'],
      ['model', 'Model name'],
    ] as const) {
      const isOwn = valueAt(config, `cast.${role}.${name}`) !== undefined;
      const path = isOwn ? `cast.${role}.${name}` : `chat.${name}`;
      const whose = isOwn ? ` (${role})` : '';
      found.set(path, { path, title: title + whose, value: chat[name], takesKey: name === 'url' });
    }
  }
  const url = valueAt(config, 'env.url');
  return [
    ...found.values(),
    ...(typeof url === 'string' ? [{ path: 'env.url', title: 'OpenEnv server', value: url }] : []),
  ];
}

/** A number of iterations takes the place of any budget, which would otherwise end the run first. */
export function changesToGoOn(config: Config, iterations: number | undefined, locations: readonly Location[]): Config {
  const length = iterations === undefined ? [] : Object.entries({ iterations, budget: {} });
  const places = locations.map(({ path, value }): Change => [path, value]);
  return parseConfig(withSettings(config, [...length, ...places]), 'The run');
}
