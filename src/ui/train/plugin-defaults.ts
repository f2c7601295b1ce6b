import type { PluginSettings } from '../../plugins/settings.ts';
import { examinePlugin } from '../../training/config/plugin-use.ts';
import { consent } from '../state/consent.svelte.ts';
import { settings } from '../state/settings.svelte.ts';

/** A link or a run does not say which settings its plugin exports. The code does, once it may run. */
export async function learnPluginDefaults(plugin: PluginSettings): Promise<void> {
  const sandbox = await consent.sandboxFor(plugin);
  // Code that fails says why when it is trained.
  const found = await examinePlugin(plugin.name, plugin.code, sandbox!).catch(() => undefined);
  if (!found || settings.ownCode?.plugin.code !== plugin.code) return;
  settings.ownCode = { ...settings.ownCode, defaults: found.defaults };
}
