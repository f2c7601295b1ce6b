import { changedConfig } from '../../src/training/comparison/sweep.ts';
import { encodeLink } from '../../src/training/config/link.ts';
import { presetConfig } from '../../src/training/config/presets.ts';

/** Fills the next run's settings with a small alfworld-quick, by a link. */
export async function openQuickSetup(page, changes) {
  const preset = 'alfworld-quick';
  const all = { 'rollout.tasks': 2, 'evaluation.episodes': 10, ...changes };
  const link = await encodeLink({ preset, config: changedConfig(presetConfig(preset), Object.entries(all)) });
  await page.goto(new URL(`#train?link=${link}`, page.url()).href);
  await page.getByText('From the link').waitFor();
}
