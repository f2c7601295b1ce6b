/** The gallery, the settings of the next run, and links to them. */
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { withSettings } from '../../src/training/config/edits.ts';
import { decodeLink, encodeLink } from '../../src/training/config/link.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { available, fixture } from '../support/available.ts';
import { changeSettings, choosePreset, newTab, press, progressReads } from '../support/browser.ts';
import { expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';

describe.runIf(available.chromium)('a new run', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const field = (label, tab = page) => tab.getByLabel(label, { exact: true });
  const reads = (label, value, tab = page) =>
    expect.poll(() => field(label, tab).inputValue(), { timeout: 60_000 }).toBe(value);
  const card = (title) => page.getByRole('listitem').filter({ has: page.getByText(title, { exact: true }) });
  const linkIn = async (tab) => decodeLink(/[\w-]+$/.exec(await field('Link', tab).inputValue())[0]);

  async function expectOnScreen(locator) {
    const { y, height } = await locator.boundingBox();
    expect([y >= 0, y + height <= page.viewportSize().height]).toEqual([true, true]);
  }

  async function addressFor(preset, changes, more = {}) {
    const config = withSettings(presetConfig(preset), Object.entries(changes));
    return new URL(`#dashboard?link=${await encodeLink({ preset, config, ...more })}`, page.url()).href;
  }

  it('has Train on the first screen of a laptop', async () => {
    for (const width of [1120, 1366, 1536]) {
      for (const height of [640, 741, 841]) {
        await page.setViewportSize({ width, height });
        await expectOnScreen(page.getByRole('button', { name: 'Train', exact: true }));
      }
    }
  });

  it('is chosen from a gallery, which gives a time only once it has measured one', async () => {
    await expectOnScreen(page.getByRole('button', { name: 'Train', exact: true }));
    expect(await page.getByRole('button', { pressed: true }).allInnerTexts()).toEqual([
      'Housework',
      'From zero, in tiny rooms',
    ]);
    expect(await card('Your own file').getByRole('link').getAttribute('href')).toBe('#task');
    await expectPresentable(page);

    await press(page, 'Played by a chat model');
    await page.getByLabel('The policy runs on').selectOption('openai');
    await press(page, 'One quick task');
    await reads('Algorithm', 'beacon');
    await press(page, 'Judged by a chat model');
    expect(await page.getByLabel('The judge runs on').inputValue()).toBe('openai');

    await press(page, 'Bandit');
    expect(await card('Bandit').innerText()).toMatch(/No download.\s*$/);
    await changeSettings(page, { 'Run/Iterations': 2 });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    await expectOnScreen(page.getByRole('list', { name: 'Arms' }));
    expect(await page.getByTestId('description').innerText()).toMatch(/^Three arms/);
    await openView(page, 'New run');
    expect(await card('Bandit').innerText()).toMatch(/A run here took .+ for 2 iterations/);
  });

  it('shows the main settings first, and a fault beside its field, even after a reload', async () => {
    await choosePreset(page, 'rosa-bandit');
    await press(page, 'Settings');
    expect(await page.getByRole('spinbutton').count()).toBeLessThan(9);
    await press(page, 'Show all settings');
    await field('Weights').fill('[3,1]');
    await field('Weights').blur();
    await reads('Weights', '3, 1');
    await field('Samples').fill('1024');
    await page.getByRole('group', { name: 'Evaluation' }).getByLabel('Episodes').fill('1000');
    await expectOnScreen(page.getByRole('alert'));
    await expectOnScreen(page.getByText(/^Episodes × Samples must/).first());

    await page.reload();
    await press(page, 'Go to the field');
    await reads('Samples', '1024');
    expect(await page.locator('[aria-invalid=true]').count()).toBe(2);
    expect(await page.locator('[aria-invalid=true]:focus').count()).toBe(1);
    await expectPresentable(page);
  });

  it('keeps a file and the settings for a second tab, and shares the rows only on request', async () => {
    const rows = ['question,answer', ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => `What is ${n} + 70?,${n + 70}`)];
    await choosePreset(page, 'rosa-lengths');
    await changeSettings(page, { 'Environment/Judges': 'exact', 'Run/Effort': '50%' });
    await page
      .getByRole('region', { name: 'Tasks' })
      .locator('input')
      .setInputFiles(fileWith(rows.join('\n'), 'sums.csv'));
    await press(page, 'Share');
    await page.getByText('It leaves out sums.csv.').waitFor();
    await page.getByLabel('For a class').check();

    const tab = await newTab(page);
    await press(tab, 'Settings');
    await reads('Effort', '50%', tab);
    await press(tab, 'Share');
    await tab.getByText('It leaves out sums.csv.').waitFor();
    const bare = await linkIn(tab);
    expect(bare).toMatchObject({ omitted: ['problems'], controls: ['algorithm', 'seed'] });
    expect(JSON.stringify(bare)).not.toContain('+ 70');
    await tab.getByLabel('Include my rows').check();
    expect(JSON.stringify(await linkIn(tab))).toContain('+ 70');

    await page.goto(await field('Link').inputValue());
    await page.getByText('It leaves out the sender’s files').waitFor();
    await press(page, 'Show all controls');
    await page.getByRole('button', { name: 'Back to the generated ones' }).waitFor();
  });

  it('takes a class’s link once, keeps its setup, and can undo it', async () => {
    await choosePreset(page, 'rosa-bandit');
    const controls = ['algorithm', 'seed', 'algorithm.gamma'];
    const address = await addressFor('alfworld-quick', { 'algorithm.gamma': 0.5 }, { controls });
    await page.goto(address);
    await press(page, 'Undo');
    await reads('Algorithm', 'rosa');

    await openView(page, 'New run');
    await page.goto(address);
    await field('Seed').fill('9');
    await field('Algorithm').selectOption('grpo');
    await openView(page, 'Runs');
    await page.goBack();
    await page.reload();
    await reads('Algorithm', 'grpo');
    await openView(page, 'Progress');
    await page.reload();
    await field('Algorithm').selectOption('beacon');
    await reads('Discount γ', '0.5');
    expect(await page.getByRole('spinbutton').evaluateAll((all) => all.map(({ value }) => value))).toEqual([
      '9',
      '0.5',
    ]);
    expect([await field('Preset').isVisible(), await page.getByRole('link', { name: 'Learn' }).count()]).toEqual([
      false,
      0,
    ]);
    await expectPresentable(page);

    await page.goto(address.slice(0, -40));
    expect(await page.getByRole('alert').innerText()).toMatch(/cut short or damaged/);
    await page.goto(new URL(readFileSync(fixture('link-format-1.txt'), 'utf8'), address).href);
    await page.getByText('From the link: gigpo, alfworld-quick, seed 7').waitFor();
  });

  it('opens a stored draft, and offers a plugin’s settings as a class’s controls', async () => {
    const stored = readFileSync(fixture('draft-format-1.json'), 'utf8');
    await page.evaluate((text) => localStorage.setItem('gymlet-kept/draft', text), stored);
    await page.reload();
    await reads('scale', '3');
    await reads('Seed', '7');

    const code = 'export const settings = { bonus: 2 };\nexport const reward = () => 1;\n';
    const plugin = { name: 'bonus.ts', code, settings: {}, reward: true };
    await page.goto(await addressFor('alfworld-quick', { plugin }));
    await page
      .getByRole('dialog')
      .getByRole('button', { name: /^(Allow|Run)/ })
      .click();
    await press(page, 'Settings');
    await field('bonus').fill('5');
    await press(page, 'Share');
    await field('bonus').check();
    expect(await linkIn(page)).toMatchObject({
      controls: ['seed', 'plugin.settings.bonus'],
      config: { plugin: { settings: { bonus: 5 } } },
    });
  });
});
