/** Hands the editor's code to the settings of the next run, and keeps them up to date with it. */
import { z } from 'zod';
import { deriveSeed } from '../../core/random.ts';
import { consent } from '../state/consent.svelte.ts';
import { Kept } from '../state/kept.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import type { CodeFile } from './code-files.svelte.ts';
import type { Trial } from './trial.ts';

/** Which file was handed over, and as what code. Code that came from a link or a run since is left alone. */
const adopted = new Kept('adopted code', z.string(), '', { perTab: true });

const markOf = (id: string, code: string): string => `${id} ${deriveSeed(code)}`;

function ownCodeOf({ id, name, code }: CodeFile, { parts, defaults }: Trial): NonNullable<typeof settings.ownCode> {
  consent.trust({ name, code });
  adopted.current = markOf(id, code);
  const plugin = { name, code, settings: {}, reward: parts.includes('reward'), loss: parts.includes('loss') };
  return { plugin, parts, defaults };
}

export function adopt(file: CodeFile, trial: Trial): void {
  settings.usePlugin(ownCodeOf(file, trial));
}

/** For a file that has just run without a fault. */
export function followEdit(file: CodeFile, trial: Trial): void {
  if (!settings.ownCode) return;
  const { plugin, parts, defaults = {} } = settings.ownCode;
  if (adopted.current !== markOf(file.id, plugin.code)) return;
  if (plugin.code === file.code && plugin.name === file.name) return;
  if (String(parts) !== String(trial.parts)) return adopt(file, trial);
  // What the person has chosen in the form stays, unless the edit is to that very setting.
  const chosen = Object.entries(plugin.settings).filter(
    ([name]) => String(defaults[name]) === String(trial.defaults[name]) && name in trial.defaults,
  );
  const edited = ownCodeOf(file, trial);
  settings.ownCode = { ...edited, plugin: { ...edited.plugin, settings: Object.fromEntries(chosen) } };
}
