import { PLUGIN_ALGORITHMS } from '../algorithms/plugin.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import type { Config } from '../training/config/config.ts';
import { usesOwnLoss } from '../training/config/own-loss.ts';

/** A plugin's method or loss goes by the name of its file. */
export function methodTitle(config: Config): string {
  const { algorithm, plugin } = config;
  const method = algorithmNamed(algorithm.name);
  if (plugin && PLUGIN_ALGORITHMS.includes(method)) return `${plugin.name}${usesOwnLoss(config) ? ' + its loss' : ''}`;
  return usesOwnLoss(config) ? `${method.title} + ${plugin!.name}` : method.title;
}
