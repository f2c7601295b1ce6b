/** What every button that starts a new run does. */
import { tick } from 'svelte';
import { isSelfContained } from '../../training/config/roles.ts';
import { allKept } from '../state/kept.svelte.ts';
import { offline } from '../state/offline.svelte.ts';
import { route } from '../state/route.svelte.ts';
import { runs } from '../state/runs.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import { timeRun } from './timings.svelte.ts';

/** On a first visit. A reload forgets keys, chosen folders and consent, so the draft must need none. */
function isWorthReloading(): boolean {
  return offline.canGainThreads && isSelfContained(settings.usable, 'train') && !runs.isAtRisk;
}

/** Resolves to whether the run has begun and is on screen. */
export async function startDraft(command: 'resume' | 'step' = 'resume'): Promise<boolean> {
  await settings.loaded;
  await tick();
  if (command === 'resume' && isWorthReloading() && (await allKept())) {
    offline.reloadForThreads(true);
    return false;
  }
  const run = await runs.start(command);
  if (!run) return false;
  timeRun(run, settings.preset);
  route.go('run');
  scrollTo(0, 0);
  return true;
}
