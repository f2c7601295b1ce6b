/** The fields of the next run's form. */
import { settingsSections, type Field, type Section } from '../../training/config/settings-fields.ts';
import { PLUGIN_SETTING, settings } from '../state/settings.svelte.ts';

const MAIN =
  /^(seed|iterations|rollout\.groupSize|optimizer\.learningRate|warmStart\.steps|env\.maxSteps|algorithm\.(gamma|setFunction)|plugin\..*)$/;

/** Whether it is among the few that are shown first. */
export const isMain = (path: string): boolean => MAIN.test(path);

function typeOf(value: unknown): Field['type'] | undefined {
  if (Array.isArray(value)) {
    if (value.every((item) => typeof item === 'number')) return 'numbers';
    return value.every((item) => typeof item === 'string') ? 'texts' : undefined;
  }
  if (typeof value === 'string') return 'text';
  return typeof value === 'boolean' ? 'boolean' : 'number';
}

/** The config's sections, and one for the settings that the plugin exports. */
export function draftSections(): Section[] {
  const fields = Object.entries(settings.pluginValues).flatMap(([title, value]) => {
    const type = typeOf(settings.ownCode?.defaults?.[title] ?? value);
    const description = `A setting of ${settings.ownCode?.plugin.name}.`;
    return type ? { path: PLUGIN_SETTING + title, title, description, type, options: [] } : [];
  });
  return [...settingsSections(settings.draft), { title: 'Plugin settings', fields }];
}
