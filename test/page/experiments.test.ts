import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { press } from '../support/browser.ts';
import { openQuickSetup } from '../support/links.ts';
import { expectPresentable, openView, withEachPage } from '../support/page-checks.ts';

describe.runIf(available.chromium)('experiments', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const reads = (text) => page.getByTestId('experiment').filter({ hasText: text }).waitFor();
  const results = () => page.getByRole('group', { name: 'Held-out results', exact: true });
  const rows = async () =>
    Object.fromEntries(
      (await results().getByRole('row').allInnerTexts())
        .map((row) => row.split('\t'))
        .map(([label, mean, bySeed]) => [label, { mean, bySeed: bySeed.split(', ') }]),
    );

  async function vary(path, values) {
    await press(page, 'Vary a setting');
    await page.getByLabel(/^Vary/).selectOption(path);
    await page.getByLabel(/^Over/).fill(values);
  }

  it('go on with an experiment after a reload', async () => {
    await openQuickSetup(page, { iterations: 15, checkpointEvery: 3 });
    await openView(page, 'Experiments');
    await page.getByLabel('Seeds', { exact: true }).fill('1');
    await vary('algorithm.gamma', '0.5, 0.9');
    await press(page, 'Queue 3 runs');
    await reads('1 of 3 runs · Running');
    page.on('dialog', (dialog) => dialog.accept());
    await page.reload();
    await press(page, 'Go on');
    await reads('3 of 3 runs · Finished');
    await page.getByRole('rowheader', { name: 'BEACON, gamma 0.5' }).waitFor();
    expect(await page.getByRole('group', { name: 'Differences', exact: true }).innerText()).toMatch(
      /algorithm.gamma\s+0.5\s+0.9\s+–/,
    );
    const design = [/^Seeds/, /^Vary/, /^Over/].map((label) => page.getByLabel(label).inputValue());
    expect(await Promise.all(design)).toEqual(['1', 'algorithm.gamma', '0.5, 0.9']);
  });

  it('queue once, say what their runs get, and follow a deletion and its undoing', async () => {
    await openQuickSetup(page, { iterations: 1, 'algorithm.gamma': 0.5, 'warmStart.steps': 5 });
    await openView(page, 'Experiments');
    expect(await page.getByTestId('departures').innerText()).toContain('algorithm.gamma 0.5 (BEACON only)');
    await page.getByRole('checkbox', { name: 'BEACON', exact: true }).uncheck();
    expect(await page.getByTestId('departures').innerText()).not.toContain('gamma');
    await page.getByLabel('Seeds', { exact: true }).fill('1-2');
    await vary('env.maxSteps', '2, 10');
    expect(await page.getByTestId('design').innerText()).not.toContain('same warm start');

    await page.getByRole('button', { name: 'Queue 4 runs' }).dblclick();
    await reads('4 of 4 runs · Finished');
    expect(await page.getByRole('heading', { name: 'Your experiments' }).count()).toBe(0);
    await expect
      .poll(async () => (await rows())['scripted player, maxSteps 10']?.bySeed, { timeout: 20_000 })
      .toHaveLength(2);
    const whole = await rows();
    expect(whole['scripted player, maxSteps 2'].mean).not.toBe(whole['scripted player, maxSteps 10'].mean);
    await page.getByText('Each run', { exact: true }).click();
    await expectPresentable(page);

    await press(page, 'Delete GRPO, maxSteps 10, seed 2');
    await reads('3 of 4 runs');
    const [first] = whole['GRPO, maxSteps 10'].bySeed;
    expect((await rows())['GRPO, maxSteps 10']).toEqual({ mean: first, bySeed: [first] });
    await press(page, 'Dismiss');

    await press(page, 'Delete this experiment and its runs');
    await page.getByText('One run is an anecdote.').waitFor();
    expect(await page.getByLabel('Selected run').count()).toBe(0);
    await press(page, 'Undo');
    await reads('3 of 4 runs');
    await press(page, 'Go on');
    await reads('4 of 4 runs · Finished');
    await expect.poll(rows).toEqual(whole);
  });
});
