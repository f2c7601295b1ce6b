import { PLUGIN_ALGORITHMS } from '../algorithms/plugin.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import type { Config } from '../training/config/config.ts';

/** A plugin's method goes by the name of its file. */
export function methodTitle({ algorithm, plugin }: Config): string {
  const method = algorithmNamed(algorithm.name);
  return plugin && PLUGIN_ALGORITHMS.includes(method) ? plugin.name : method.title;
}
