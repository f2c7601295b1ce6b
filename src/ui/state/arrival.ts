/** What the page opens on: a link's settings, or a run that was cut short. */
import { messageOf } from '../../core/errors.ts';
import { consent } from './consent.svelte.ts';
import { settings } from './settings.svelte.ts';
import { training } from './training.svelte.ts';

/** It only fills in the settings. Nothing is trained or downloaded until a person presses a button. */
async function openLink(text: string): Promise<void> {
  try {
    const { config, preset, controls } = await (await import('../../training/config/link.ts')).decodeLink(text);
    if (training.pace) {
      throw new Error('A run is under way. Stop it and open the link again, or open it in another tab.');
    }
    settings.load(config, preset);
    settings.controls = controls;
    training.fault = undefined;
    training.notice = `From the link: ${config.algorithm.name}, ${settings.summary}.`;
    if (config.plugin) await consent.ask(config.plugin);
  } catch (error) {
    training.fault = messageOf(error);
  }
}

let isFirst = true;

/** A reload keeps the link in the address, and then the run that it cut short matters more. */
export async function arrive(link?: string): Promise<void> {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const looksBack = isFirst && (link === undefined || navigation?.type === 'reload');
  isFirst = false;
  if (link !== undefined) await openLink(link);
  if (looksBack) await training.openInterrupted();
}
