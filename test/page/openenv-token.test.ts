import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { decodeLink } from '../../src/training/config/link.ts';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { openEnvDouble } from '../support/openenv-double.ts';
import { downloadFolder, openView, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('an OpenEnv server’s token in the page', () => {
  let page;
  withEachPage((opened) => (page = opened));

  it('reaches the server, stays out of the run, the link and storage, and is asked for after a reload', async () => {
    const { url } = await openEnvDouble({ token: 'sesame' });
    const field = page.getByLabel('OpenEnv server');
    await choosePreset(page, 'openenv');
    await field.fill(`${url}/?token=sesame`);
    await changeSettings(page, { 'Run/Iterations': 1 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    await press(page, 'Share');
    const link = await page.getByLabel('Link', { exact: true }).inputValue();
    const run = await downloadFolder(page, 'Download');
    const kept = JSON.stringify([
      ['config.json', 'checkpoint.safetensors'].map((file) => readFileSync(join(run, file), 'utf8')),
      await decodeLink(/[\w-]+$/.exec(link)[0]),
      await page.context().storageState({ indexedDB: true }),
      await page.evaluate(() => ({ ...sessionStorage })),
    ]);
    expect([kept.includes('token=***'), kept.includes('sesame')]).toEqual([true, false]);

    await page.reload();
    await page.goto(link);
    await expect.poll(() => field.inputValue(), { timeout: 60_000 }).toBe(`${url}/?token=***`);
    await press(page, 'Train');
    await page.getByText('Give the whole address again').waitFor();
    await openView(page, 'New run');
    await field.fill(`${url}/?token=sesame`);
    await field.blur();
    await press(page, 'Train');
    await progressReads(page, 'Finished');
  });
});
