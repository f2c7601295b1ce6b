import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, scratchFolder } from '../support/available.ts';
import { newTab, press, progressReads } from '../support/browser.ts';
import { openQuickSetup } from '../support/links.ts';
import {
  chooseFolder,
  downloadFile,
  downloadFolder,
  expectPresentable,
  openView,
  withEachPage,
} from '../support/page-checks.ts';
import { starter } from '../support/plugins.ts';
import { gymletJson, readJson } from '../support/program.ts';

describe.runIf(available.chromium)('the editor', () => {
  let page;
  const requests = [];
  withEachPage((opened) => (page = opened), {
    expected: /Content Security Policy|violates the/,
    middleware: (request, response, next) => (requests.push(request.url), next()),
  });

  async function write(code) {
    await page.getByRole('textbox', { name: 'Plugin code' }).click();
    await page.keyboard.press('Control+A');
    await page.keyboard.insertText(code);
  }
  const runs = () => page.getByTestId('trial').filter({ hasText: 'It runs.' }).waitFor();
  const alertReads = (text) => page.getByRole('alert').filter({ hasText: text }).waitFor();
  const cells = (panel) =>
    page
      .getByRole('group', { name: panel, exact: true })
      .getByRole('button')
      .evaluateAll((all) => all.map((cell) => cell.ariaLabel));
  const weightsIn = (folder) => readFileSync(join(folder, 'model/model.safetensors'), 'base64');

  it('edits an estimator, trains with it as the command line does, and compares it with GRPO', async () => {
    await openQuickSetup(page, { iterations: 3, 'rollout.tasks': 8, 'evaluation.episodes': 20 });
    await openView(page, 'Editor');
    await page.getByLabel('Start from').selectOption('grpo');
    await page.getByRole('group', { name: 'my-grpo.ts', exact: true }).waitFor();
    expect(await cells('my-grpo.ts')).toEqual(await cells('GRPO'));

    const bonus = 'bonus: group.map(({ steps }) => steps.map(({ milestone }) => (milestone ? 3 : 0))),';
    await write(starter('grpo').replace('return { ', `return { ${bonus} `));
    await page.getByRole('group', { name: 'my-grpo.ts', exact: true }).getByText('0 ★ pushed down').waitFor();
    await runs();
    await expectPresentable(page);
    const file = await downloadFile(page, 'Save');

    await press(page, 'Train with it');
    await progressReads(page, 'Finished');
    const folder = await downloadFolder(page, 'Download');
    expect(readFileSync(join(folder, 'plugin.ts'), 'utf8')).toContain(bonus);
    const out = scratchFolder();
    await gymletJson([
      'train',
      '--config',
      join(folder, 'config.json'),
      '--plugin',
      file,
      '--device',
      'cpu',
      '--out',
      out,
    ]);
    expect(weightsIn(out)).toBe(weightsIn(folder));

    await openView(page, 'Editor');
    await press(page, 'Compare with GRPO');
    await page.getByLabel('Seeds', { exact: true }).fill('1-2');
    await press(page, 'Queue 4 runs');
    await page.getByText('4 of 4 runs · Finished').waitFor();
    const results = page.getByRole('group', { name: 'Held-out results', exact: true });
    await results.getByText('scripted player').waitFor();
    expect(await results.getByRole('rowheader').allInnerTexts()).toEqual([
      'warm start',
      'GRPO',
      'my-grpo.ts',
      'scripted player',
    ]);
    expect(await page.getByRole('group', { name: 'Differences', exact: true }).innerText()).toMatch(
      /algorithm.name\s+grpo\s+plugin/,
    );
    expect(await page.getByRole('group', { name: 'Differences', exact: true }).innerText()).not.toMatch(
      /loss\.|optimizer\./,
    );
    await expectPresentable(page);

    const saved = async (button) => readFileSync(await downloadFile(page, button), 'latin1');
    expect(await saved('Results CSV')).toContain(`\nmy-grpo.ts,1,${readJson(folder, 'summary.json').after.success},`);
    expect(await saved('Curves CSV')).toContain('\nGRPO,2,3,192,');
    expect(await saved('SVG')).toMatch(/95% interval[^]*<polygon[^]*my-grpo.ts \d+%/);
    expect(await saved('PNG')).toMatch(/^\x89PNG[^]{20000}/);
    expect(
      (await saved('JSONL'))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).iteration)
        .join(''),
    ).toBe('0123'.repeat(4));
  });

  it('points at the line, names NaN, stops a loop, and keeps the draft through a reload', async () => {
    await openView(page, 'Editor');
    await write('export function estimator(group: any[]) {\n  const best = 1;\n  return group.at(99).steps;\n}');
    await alertReads(/line 3: Cannot read/);
    expect(await page.locator('.cm-lintRange-error').allInnerTexts()).toContainEqual(expect.stringContaining('group'));
    await write('export const estimator = (group) => group.map(() => 0 / 0);');
    await alertReads('returned NaN for episode 1');
    await write(
      'export function estimator(group) {\n  Promise.reject(new Error("no luck"));\n  return group.map(() => 0);\n}',
    );
    await alertReads(/line 2: A promise was rejected \(no luck\)/);
    await write('export const estimator = (group) => group.reverse().map(() => 0);');
    await alertReads('cannot be changed');
    await write('export const estimator = (group) => group.map(() => 0);\nexport const rewards = () => 1;');
    await alertReads(/line 2: .*Rename it to reward/);
    await write(`import { mean, variance } from 'gymlet/plugin';
      export function estimator(group) {
        const scores = group.map(({ steps }) => steps.at(-1).reward);
        return scores.map((score) => (score - mean(scores)) / Math.sqrt(variance(scores)));
      }`);
    await alertReads(/every episode scores 0.*returned NaN/);
    await write('export const estimator = () => { while (true) {} };');
    await alertReads('ran for over 5 seconds');
    expect(page.frames()).toHaveLength(1);

    await write("export const estimator = (group) => (console.log('<b>', group.length), group.map(() => 1));");
    await page.getByRole('log').getByText('<b> 8').waitFor();
    await page.reload();
    await page.getByRole('log').getByText('<b> 8').waitFor();
  });

  it('keeps every file through starters, a reload and a second tab', async () => {
    const code = (tab = page) => tab.getByRole('textbox', { name: 'Plugin code' });
    await page.evaluate(() => localStorage.setItem('gymlet-draft-1', '{"name":"old.ts","code":"// released"}'));
    await openView(page, 'Editor');
    await code().getByText('// released').waitFor();
    await page.getByLabel('Start from').selectOption('grpo');
    await write('// first');
    await page.getByLabel('Start from').selectOption('gigpo');
    await page.getByLabel('Start from').selectOption('grpo');
    await code().press('Control+Z');
    await page.reload();
    await press(page, 'my-grpo.ts');

    const tab = await newTab(page);
    await code(tab).getByText('// first').waitFor();
    await tab.getByLabel('Start from').selectOption('grpo');
    await code(tab).fill('// second');
    await page.getByRole('button', { name: 'my-grpo-2.ts' }).waitFor();
    expect(await code().innerText()).toBe('// first');
    await press(page, 'Delete my-grpo.ts');
    await code().getByText('// second').waitFor();
    await press(page, 'Undo');
    await code().getByText('// first').waitFor();
    await expectPresentable(page);
    await press(page, 'old.ts');
    await code().getByText('// released').waitFor();
  });

  it('queues the code on screen, says when other code would train, and offers a copied run’s settings', async () => {
    const scaled = (name) => `export const settings = { ${name}: 1 };
      export const estimator = (group, { ${name} }) => group.map((_, i) => ${name} * i);`;
    const offered = (name) =>
      page.getByRole('option', { name: `plugin.settings.${name}` }).waitFor({ state: 'attached' });
    await openQuickSetup(page, { iterations: 1, 'warmStart.steps': 2 });
    await openView(page, 'Editor');
    await write(scaled('early'));
    await runs();
    await press(page, 'Train with it');
    await progressReads(page, 'Finished');
    await openView(page, 'Editor');
    await press(page, 'Compare with GRPO');
    await press(page, 'Vary a setting');
    await offered('early');

    await openView(page, 'Editor');
    await write('export const estimator = (');
    await page.getByTestId('code-notice').waitFor();
    await write(scaled('late'));
    await runs();
    await openView(page, 'Experiments');
    await offered('late');
    expect(await page.getByTestId('code-notice').count()).toBe(0);

    await openView(page, 'Progress');
    await press(page, 'Copy its settings');
    await openView(page, 'Experiments');
    await page.getByRole('option', { name: 'plugin.settings.late' }).waitFor({ state: 'detached' });
    await press(page, 'Stop varying plugin.settings.early');
    await press(page, 'Vary a setting');
    await offered('early');
    await page.getByLabel(/^Over/).fill('1, 2');
    await page
      .getByTestId('code-notice')
      .filter({ hasText: 'another version of my-beacon.ts', visible: true })
      .waitFor();
  });

  it('gives code no network, no storage and no window', async () => {
    const probe = new URL('probe', page.url()).href;
    await openView(page, 'Editor');
    await write(`
      const url = '${probe}';
      const attempts = {
        request() { const request = new XMLHttpRequest(); request.open('GET', url, false); request.send(); },
        script: () => importScripts(url),
        evaluation: () => (0, eval)('1'),
        runs: () => indexedDB.open('gymlet'),
        cache: () => caches.keys(),
        page: () => parent.document,
      };
      fetch(url, { mode: 'no-cors' }).catch(() => {});
      for (const open of [() => new WebSocket(url.replace('http', 'ws')), () => new EventSource(url)]) try { open(); } catch {}
      for (const [name, attempt] of Object.entries(attempts)) try { attempt(); console.log(name, 'worked'); } catch { console.log(name, 'refused'); }
      console.log(origin);
      export const estimator = (group) => { for (const end = Date.now() + 500; Date.now() < end; ); return group.map(() => 0); };`);
    await page.getByRole('log').waitFor();
    expect((await page.getByRole('log').innerText()).split('\n')).toEqual([
      ...['request', 'script', 'evaluation', 'runs', 'cache', 'page'].map((name) => `${name} refused`),
      'null',
    ]);
    const probes = () => requests.filter((url) => url.includes('probe')).length;
    expect(probes()).toBe(0);
    // The page itself is heard, so the silence above means something.
    await page.context().request.get(probe);
    expect(probes()).toBe(1);
  });

  it('plays and trains an environment, whose code waits for consent in a link and in an imported run', async () => {
    await openQuickSetup(page, { iterations: 50 });
    await openView(page, 'Editor');
    await page.getByLabel('Start from').selectOption('key-and-door');
    await page.getByText('won 20 of 20 episodes').waitFor();
    const base = page.getByLabel('With the model and batch of');
    expect(await base.inputValue()).toBe('plugin');
    await base.selectOption('alfworld-quick');
    await press(page, 'Train with it');
    await progressReads(page, 'left');
    await press(page, 'Stop');
    await progressReads(page, 'Stopped');
    const file = await downloadFile(page, 'Download');
    await openView(page, 'Play by hand');
    await press(page, 'read note');
    await page.getByRole('list', { name: 'Steps' }).getByText(/^try /).waitFor();
    await openView(page, 'Progress');
    await press(page, 'Share');

    // The writer's own browser has agreed to this code already.
    const stranger = await page.context().browser().newContext({ serviceWorkers: 'block' });
    stranger.setDefaultTimeout(Number(process.env.GYMLET_PATIENCE ?? 200_000));
    onTestFinished(() => stranger.close());
    const tab = await stranger.newPage();
    await tab.goto(await page.getByLabel('Link', { exact: true }).inputValue());
    let frames = 0;
    tab.on('frameattached', () => frames++);
    const refuse = async () => {
      expect(await tab.getByRole('dialog').innerText()).toContain("action === 'unlock door'");
      await press(tab, 'Do not run it');
    };
    await tab.getByRole('dialog').waitFor();
    await expectPresentable(tab);
    await refuse();
    await press(tab, 'Train');
    await refuse();
    await openView(tab, 'Runs');
    await chooseFolder(tab, 'Import runs', file);
    await tab
      .getByRole('listitem')
      .filter({ hasText: 'not yet allowed' })
      .getByRole('button', { name: 'Open' })
      .click();
    await press(tab, 'Resume');
    await refuse();
    expect(frames + tab.frames().length).toBe(1);

    await press(tab, 'Resume');
    await press(tab, 'Allow it to run');
    await progressReads(tab, 'Finished');
    expect(frames).toBeGreaterThan(0);
  });
});
