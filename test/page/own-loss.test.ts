import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { press, progressReads } from '../support/browser.ts';
import { openQuickSetup } from '../support/links.ts';
import { chooseFolder, downloadFile, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { unzipped } from '../support/zip.ts';

const LOSS = `import { stack } from 'gymlet/plugin';

export function loss(actions) {
  const gains = actions.map(({ logprobs, advantage }) => logprobs.sum().mul(advantage));
  return { loss: stack(gains).mean().neg(), metrics: { heard: actions.length } };
}`;

describe.runIf(available.chromium)('a loss in the page', () => {
  let page;
  const requests = [];
  withEachPage((opened) => (page = opened), {
    middleware: (request, response, next) => (requests.push(request.url), next()),
  });

  async function write(code) {
    await page.getByRole('textbox', { name: 'Plugin code' }).click();
    await page.keyboard.press('Control+A');
    await page.keyboard.insertText(code);
  }
  const visible = (locator) => locator.filter({ visible: true });
  const table = (name) => visible(page.getByRole('group', { name, exact: true }));
  const gradients = async (column) =>
    (await table('Each token’s gradient').locator(`td:nth-child(${column})`).allInnerTexts()).map((text) =>
      Number(text.replace('−', '-')),
    );

  it('is checked and completed as it is written', async () => {
    await openView(page, 'Editor');
    await page.getByLabel('Start from').selectOption('clipped-loss');
    await visible(page.getByTestId('loss-value')).waitFor();
    expect((await gradients(2)).some(Boolean)).toBe(true);
    expect(await gradients(2)).toEqual(await gradients(3));
    expect(requests.filter((url) => url.includes('types.worker'))).toEqual([]);
    await expectPresentable(page);

    await write(LOSS.replace('logprobs.sum()', 'logprobs.detach().sum()'));
    await page.getByRole('alert').filter({ hasText: 'line 4: The loss has no gradient' }).waitFor();
    await write(LOSS.replace('actions.length', 'actions[0].reward'));
    await page
      .getByRole('list', { name: 'Type errors' })
      .getByText("Line 5: Property 'reward' does not exist")
      .waitFor();

    await write('export const loss = (actions) => ');
    for (const [typed, completed] of [
      ['stac', 'stack'],
      [' + actions[0].oldL', 'oldLogprobs'],
    ]) {
      await page.keyboard.type(typed);
      await page.getByRole('option', { name: completed }).first().click();
    }
    expect(await page.getByRole('textbox', { name: 'Plugin code' }).innerText()).toMatch(
      /^import \{ stack \} from 'gymlet\/plugin';\s+.* => stack \+ actions\[0\].oldLogprobs$/,
    );
  });

  it('trains, shows its metric and its gradients, and gets a paired answer that outlasts a reload', async () => {
    await openQuickSetup(page, { iterations: 3, 'rollout.tasks': 4, 'evaluation.episodes': 20 });
    await openView(page, 'Editor');
    await write(LOSS);
    await visible(page.getByTestId('loss-value')).filter({ hasText: 'heard' }).waitFor();
    await page.getByText('Its types check.').waitFor();
    await press(page, 'Train with it');
    await progressReads(page, 'Finished');
    await page.getByRole('region', { name: 'Health of the run' }).getByText('heard').waitFor();

    await openView(page, 'Microscope');
    await press(page, 'Show the run’s loss');
    await visible(page.getByText('last checkpoint, of iteration 3')).waitFor();
    expect((await gradients(2)).length).toBeGreaterThan(0);

    await openView(page, 'Editor');
    await press(page, 'Compare with the built-in loss');
    await page.getByLabel('Seeds', { exact: true }).fill('1');
    await page.getByLabel('Tune each method’s learning rate first').check();
    await press(page, 'Queue 2 runs and 6 trials');
    await page.getByTestId('verdict').filter({ hasText: 'One seed shows nothing' }).waitFor();
    expect(await table('Tuning trials').getByRole('cell', { name: 'yes' }).count()).toBe(2);
    await press(page, 'Add 2 seeds');
    await page.getByText('6 of 6 runs · Finished').waitFor();
    await page.reload();
    await page.getByText('Seeds 2, 3 were added after a first look').waitFor();
    expect(await page.getByTestId('verdict').innerText()).toMatch(
      /^BEACON \+ my-beacon.ts against BEACON: In final success/,
    );
    const differing = await table('Differences').getByRole('rowheader').allInnerTexts();
    expect(differing.filter((path) => !/^plugin\.|learningRate/.test(path))).toEqual([]);
    await expectPresentable(page);

    const files = await unzipped(readFileSync(await downloadFile(page, 'Whole report')));
    const text = (name) => Buffer.from(files[name]).toString();
    expect(text('code/my-beacon.ts').trim()).toBe(LOSS);
    expect(text('differences.csv')).toMatch(/\nBEACON \+ my-beacon.ts,BEACON,.*,3\n$/);
    expect(text('results.md')).toContain('equally many trials');
    expect(text('command.txt')).toContain('--method configs/BEACON.json --method configs/BEACON+my-beacon.json');

    await openView(page, 'Runs');
    const archive = await downloadFile(page, 'Export all');
    await openView(page, 'Experiments');
    await page.getByRole('button', { name: 'Delete this experiment' }).click();
    await page.getByText('One run is an anecdote').waitFor();
    await openView(page, 'Runs');
    await chooseFolder(page, 'Import runs', archive);
    await openView(page, 'Experiments');
    await page.getByText('Seeds 2, 3 were added after a first look').waitFor();
    await table('Tuning trials').waitFor();
  });
});
