/** What the page opens on: a link's settings, or a run that was cut short. */
import { messageOf } from '../../core/errors.ts';
import { consent } from './consent.svelte.ts';
import { settings } from './settings.svelte.ts';
import { runs } from './runs.svelte.ts';
import { route } from './route.svelte.ts';

/** It only fills in the settings. Nothing is trained or downloaded until a person presses a button. */
async function openLink(text: string): Promise<void> {
  try {
    const { config, preset, controls } = await (await import('../../training/config/link.ts')).decodeLink(text);
    settings.load(config, preset);
    settings.controls = controls;
    settings.linkMessage = { text: `From the link: ${config.algorithm.name}, ${settings.summary}.` };
    if (config.plugin) await consent.ask(config.plugin);
  } catch (error) {
    settings.linkMessage = { text: messageOf(error), isFault: true };
  }
}

/** A visit with no address of its own opens on a run that was cut short. */
export async function arrive(link?: string): Promise<void> {
  if (link !== undefined) return openLink(link);
  await runs.restored;
  if (!route.view && runs.selected && ['interrupted', 'elsewhere'].includes(runs.selected.status)) route.go('run');
}
