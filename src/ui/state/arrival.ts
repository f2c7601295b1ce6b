/** What the page opens on: a link's settings, or a run that was cut short. */
import { messageOf } from '../../core/errors.ts';
import type { Link } from '../../training/config/link.ts';
import { consent } from './consent.svelte.ts';
import { settings } from './settings.svelte.ts';
import { runs } from './runs.svelte.ts';
import { route } from './route.svelte.ts';

/** The history entry remembers that its link was opened, so that Back and a reload change nothing. */
const OPENED = 'link opened';

function fillFrom({ config, preset, controls, omitted = [] }: Link): void {
  settings.load(config, preset, omitted);
  settings.controls = controls;
  const lacks =
    omitted.length > 0 ? ' It leaves out the sender’s files, so a run will differ unless you load the same.' : '';
  settings.linkNote = `From the link: ${config.algorithm.name}, ${settings.summary}.${lacks}`;
}

/** It only fills in the settings. Nothing is trained or downloaded until a person presses a button. */
async function openLink(text: string): Promise<void> {
  if (history.state === OPENED) return;
  try {
    const link = await (await import('../../training/config/link.ts')).decodeLink(text);
    await settings.loaded;
    if (route.get('link') === text) history.replaceState(OPENED, '');
    if (settings.isUntouched) fillFrom(link);
    else settings.undoably('The link has replaced your settings.', () => fillFrom(link));
    if (link.config.plugin) await consent.ask(link.config.plugin);
  } catch (error) {
    settings.linkFault = messageOf(error);
  }
}

/** A visit with no address of its own opens on a run that was cut short. */
export async function arrive(link?: string): Promise<void> {
  settings.linkFault = undefined;
  if (link !== undefined) return openLink(link);
  await runs.restored;
  if (!route.view && runs.selected && ['interrupted', 'elsewhere'].includes(runs.selected.status)) route.go('run');
}
