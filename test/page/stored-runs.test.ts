import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { readCheckpointIn } from '../../src/training/files/saved-run.ts';
import { available, scratchFolder } from '../support/available.ts';
import { choosePreset, changeSettings, newTab, press, progressReads, statusReads } from '../support/browser.ts';
import {
  chooseFolder,
  downloadFile,
  downloadFolder,
  expectPresentable,
  openView,
  restoreLibrary,
  withEachPage,
} from '../support/page-checks.ts';
import { fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';
import { weightsOf } from '../support/weights.ts';

const weightsIn = (folder) => readFileSync(join(folder, 'model/model.safetensors'), 'base64');

const checkpointIn = (folder) => readCheckpointIn(new RunFolder(folder));

/** The folders of the page's finished run, and of the same run made by the program in one go. */
async function resumedAndWhole(page) {
  await progressReads(page, 'Finished');
  const [folder, out] = [await downloadFolder(page, 'Download'), scratchFolder()];
  await gymletJson(['train', '--config', join(folder, 'config.json'), '--device', 'cpu', '--out', out]);
  return [folder, out];
}

const rowsIn = (folder) => readFileSync(join(folder, 'metrics.jsonl'), 'utf8').trim().split('\n');

async function expectAsIfUninterrupted(page) {
  const [resumed, whole] = await resumedAndWhole(page);
  expect(weightsIn(resumed)).toBe(weightsIn(whole));
  expect(rowsIn(resumed)).toEqual(rowsIn(whole));
}

async function setUp(page, changes) {
  await choosePreset(page, 'alfworld-quick');
  await changeSettings(page, { 'Rollouts/Tasks': 2, 'Evaluation/Episodes': 10, 'Run/Checkpoint every': 3, ...changes });
}

/** The first iteration is that of a new run. */
async function stepTo(page, iteration) {
  await press(page, iteration === 1 ? 'Train one iteration' : 'Step');
  await statusReads(page, `Iteration ${iteration}`);
  await progressReads(page, 'Paused');
}

const alertReads = (page, text) => page.getByRole('alert').filter({ hasText: text }).waitFor();

describe.runIf(available.chromium)('runs that last', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const row = (name, tab = page) => tab.getByRole('listitem', { name, exact: true });

  it('go on after the page is killed in mid-run, to identical weights', async () => {
    await setUp(page, { 'Run/Iterations': 60, 'Run/Effort': '25%' });
    await press(page, 'Train');
    await statusReads(page, /^Iteration ([5-9]|\d\d)/);
    const url = page.url();
    const session = await page.context().newCDPSession(page);
    await Promise.all([page.waitForEvent('crash'), void session.send('Page.crash').catch(() => undefined)]);

    const tab = await newTab(page, url);
    const [, iteration] = /was interrupted. Resume goes on from iteration (\d+)/.exec(
      await tab.getByTestId('notice').innerText(),
    );
    expect(Number(iteration) >= 3 && Number(iteration) < 60).toBe(true);
    await press(tab, 'Resume');
    await expectAsIfUninterrupted(tab);
  });

  it('are saved in the warm start at a stop, and go on after a reload to identical weights', async () => {
    await setUp(page, { 'Run/Iterations': 2, 'Run/Effort': '25%' });
    await press(page, 'Train');
    await statusReads(page, /^Warm start/);
    await press(page, 'Stop');
    await progressReads(page, 'Stopped');
    await page.reload();
    await openView(page, 'Runs');
    const { history } = checkpointIn(await downloadFolder(page, 'Export'));
    expect([history.warmSteps > 0, history.before]).toEqual([true, undefined]);
    await press(page, 'Open');
    await press(page, 'Resume');
    await expectAsIfUninterrupted(page);
  });

  it('are saved when their tab is hidden', async () => {
    await setUp(page, { 'Run/Iterations': 1000, 'Run/Checkpoint every': 1000, 'Evaluation/Every': 0 });
    await press(page, 'Train');
    await statusReads(page, /^Iteration [2-9]/);
    await page.evaluate(() => {
      Object.defineProperty(document, 'hidden', { value: true });
      document.dispatchEvent(new Event('visibilitychange'));
    });
    await openView(page, 'Runs');
    await row('1 · BEACON')
      .getByText(/Saved at iteration [1-9]/)
      .waitFor();
    expect(await row('1 · BEACON').innerText()).toContain('Training');
  });

  it('keep a best checkpoint that a full disk refused', async () => {
    const session = await page.context().newCDPSession(page);
    const { origin } = new URL(page.url());
    await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 1 });
    // So high a rate spoils the model, and the warm start stays the best.
    await setUp(page, { 'Run/Iterations': 2, 'Evaluation/Episodes': 50, 'Optimiser/Learning rate': 0.3 });
    await press(page, 'Train');
    await alertReads(page, /storage is full/);
    await progressReads(page, 'Paused');
    await session.send('Storage.overrideQuotaForOrigin', { origin });
    await press(page, 'Resume');
    await progressReads(page, 'Finished');
    await openView(page, 'Runs');
    const folder = await downloadFolder(page, 'Export');
    expect(new RunFolder(folder).requireBest(checkpointIn(folder)).history.metrics).toEqual([]);
  });

  it('pause on a full disk with the last checkpoint intact, and go on when there is room', async () => {
    const session = await page.context().newCDPSession(page);
    const { origin } = new URL(page.url());
    // Chromium looks at the quota again only when the room that it last saw is spent, so it starts small.
    await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 3e6 });
    await setUp(page, { 'Run/Iterations': 30 });
    await stepTo(page, 1);
    await session.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 1 });
    await press(page, 'Resume');
    await alertReads(page, /storage is full.*Download keeps it/);
    await progressReads(page, 'Paused');
    const iterationsIn = (folder) => readFileSync(join(folder, 'metrics.jsonl'), 'utf8').trim().split('\n').length;
    const inMemory = iterationsIn(await downloadFolder(page, 'Download'));
    expect(await page.getByRole('status').innerText()).toBe(`Iteration ${inMemory}`);
    await openView(page, 'Runs');
    const stored = await downloadFolder(page, 'Export');
    expect(iterationsIn(stored)).toBeLessThan(inMemory);
    expect((await gymletJson(['train', '--resume', stored])).iterations).toBe(30);

    await session.send('Storage.overrideQuotaForOrigin', { origin });
    await openView(page, 'Progress');
    await press(page, 'Resume');
    await expectAsIfUninterrupted(page);
    expect(await page.getByRole('alert').count()).toBe(0);
    await openView(page, 'Runs');
    await row('1 · BEACON').getByText('at iteration 30').waitFor();
  });

  it('are trained by one tab at a time, and the next goes on from where the other stopped', async () => {
    await setUp(page, { 'Run/Iterations': 8 });
    await stepTo(page, 1);
    const tab = await newTab(page);
    await openView(tab, 'Runs');
    await row('1 · BEACON', tab).getByText('Training').waitFor();
    await press(tab, 'Delete 1 · BEACON');
    await alertReads(tab, 'in another tab');
    await press(tab, 'Open');
    await progressReads(tab, 'Training in another tab');
    expect(await tab.getByRole('button', { name: 'Resume' }).isDisabled()).toBe(true);

    await stepTo(page, 2);
    await statusReads(tab, 'Iteration 2');
    await press(page, 'Stop');
    await progressReads(page, 'Stopped');
    await press(tab, 'Resume');
    await expectAsIfUninterrupted(tab);
    await progressReads(page, 'Finished');
    await statusReads(page, 'Iteration 8');
  });

  it('need neither timers nor frames, which a hidden tab loses', async () => {
    await setUp(page, { 'Run/Iterations': 20 });
    const watcher = await newTab(page);
    await openView(watcher, 'Runs');
    await page.getByRole('button', { name: 'Train', exact: true }).evaluate((button) => {
      window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
      Object.defineProperties(document, { hidden: { value: true }, visibilityState: { value: 'hidden' } });
      document.dispatchEvent(new Event('visibilitychange'));
      button.click();
    });
    await row('1 · BEACON', watcher).getByText('Finished').waitFor();
    expect(await row('1 · BEACON', watcher).innerText()).toContain('at iteration 20');
  });

  it('keep their best checkpoint, and are renamed and deleted', async () => {
    await setUp(page, {
      'Run/Iterations': 5,
      'Evaluation/Every': 1,
      'Evaluation/Episodes': 50,
      'Optimiser/Learning rate': 0.3,
    });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    const folder = await downloadFolder(page, 'Download');
    const lines = readFileSync(join(folder, 'metrics.jsonl'), 'utf8').trim().split('\n');
    const rates = [readJson(folder, 'summary.json').before, ...lines.map((line) => JSON.parse(line).heldOut)].map(
      ({ success }) => success,
    );
    const best = Math.max(...rates);
    expect(rates.at(-1)).toBeLessThan(best);

    await openView(page, 'Runs');
    await press(page, 'Rename');
    await page.keyboard.type('Too fast\n');
    await row('Too fast').waitFor();
    await press(page, 'Copy the best');
    await row('Too fast, best')
      .getByText(`at iteration ${rates.indexOf(best)}`)
      .waitFor();
    await expectPresentable(page);
    await press(page, 'Delete Too fast');
    await row('Too fast').waitFor({ state: 'detached' });
    await page.reload();
    expect(
      (await gymletJson(['eval', await downloadFolder(page, 'Export'), '--json', '--device', 'cpu'])).success,
    ).toBe(best);
  });

  it('come from the command line with HTML and formulas as plain text, and a bad file changes nothing', async () => {
    const html = '<img src=x onerror=alert(1)>';
    const code = `export const estimator = (group) => group.map((_, i) => i);
      export const environment = { create: () => ({
        reset: () => ({ text: '${html}', actions: ['=1+1', '${html}'] }),
        step: (action) => ({ observation: { text: '@SUM(A1) ${html}' }, done: true, success: action === '=1+1' }) }) };`;
    const plugin = fileWith(code, `=HYPERLINK(1)${html}.ts`);
    const files = [];
    for (const seed of [1, 2]) {
      const [out, file] = [scratchFolder(), join(scratchFolder(), `${html}${seed}.zip`)];
      await gymletJson([
        'train',
        '--config',
        fileWith({ ...MINIMAL, seed }),
        '--plugin',
        plugin,
        '--device',
        'cpu',
        '--out',
        out,
      ]);
      // The second has iterations left to go.
      if (seed === 2) fileWith({ ...readJson(out, 'config.json'), iterations: 6 }, 'config.json', out);
      await gymlet(['export', out, '--out', file]);
      files.push(file);
    }
    await openView(page, 'Runs');
    await chooseFolder(page, 'Import runs', [...files, fileWith(readFileSync(files[0]).subarray(0, 9000), 'cut.zip')]);
    await alertReads(page, 'cut.zip is damaged');
    expect(await page.getByRole('list', { name: 'Stored runs' }).locator('strong').allInnerTexts()).toEqual([
      `${html}2`,
      `${html}1`,
    ]);

    await row(`${html}2`).getByRole('button', { name: 'Open' }).click();
    await press(page, 'Resume');
    await press(page, 'Allow it to run');
    await progressReads(page, 'of 6 · Finished');
    expect(await page.getByRole('list', { name: 'Steps' }).innerText()).toContain(`@SUM(A1) ${html}`);
    await openView(page, 'Runs');
    for (const seed of [1, 2]) await page.getByLabel(`Choose ${html}${seed}`).check();
    await press(page, 'Compare the ticked');
    await page.getByText('2 of 2 runs').waitFor();
    await page.getByRole('rowheader', { name: `=HYPERLINK(1)${html}.ts`, exact: true }).waitFor();
    expect(readFileSync(await downloadFile(page, 'Results CSV'), 'utf8')).toContain(`\n"'=HYPERLINK(1)${html}.ts",1,`);
    expect(readFileSync(await downloadFile(page, 'SVG'), 'utf8')).not.toContain('<img');
    expect(await page.locator('main img').count()).toBe(0);
  });

  it('open from a library of the first released format', async () => {
    await restoreLibrary(page, 1);
    await openView(page, 'Experiments');
    await page.getByRole('rowheader', { name: 'ROSA', exact: true }).waitFor();
    await openView(page, 'Editor');
    await page.getByRole('group', { name: 'my-gigpo.ts', exact: true }).waitFor();
    await page.getByLabel('Episodes from').filter({ visible: true }).selectOption('1 · ROSA');
    await page.getByText('Choose an arm.').filter({ visible: true }).first().waitFor();
    await openView(page, 'Runs');
    await row('1 · ROSA').getByRole('button', { name: 'Open' }).click();
    await press(page, 'Resume');
    // That release rounded otherwise, and had fewer metrics.
    const runs = await resumedAndWhole(page);
    const [resumed, whole] = runs.map((run) => weightsOf(join(run, 'model/model.safetensors')));
    expect(resumed).toBeAllClose(whole, 1e-4);
    const [stored, fresh] = runs.map((run) => rowsIn(run).map(JSON.parse));
    const measures = ({ iteration, success, envSteps, loss, entropy }) => [iteration, success, envSteps, loss, entropy];
    expect(stored.map(measures)).toBeAllClose(fresh.map(measures), 1e-4);
  });
});

describe.runIf(available.chromium)('on a GPU', () => {
  let page;
  withEachPage((opened) => (page = opened), { webgpu: true });

  it('a lost device is replaced, and the run ends on the same weights as one that lost none', async () => {
    await choosePreset(page, 'rosa-bandit');
    await changeSettings(page, {
      'Run/Device': 'gpu',
      'Run/Iterations': 3,
      'Rollouts/Tasks': 4,
      'Warm start/Steps': 1,
      'Evaluation/Episodes': 2,
    });
    await press(page, 'Train');
    await progressReads(page, 'Finished');
    const undisturbed = weightsIn(await downloadFolder(page, 'Download'));

    const trainer = page.workers().find((worker) => worker.url().includes('trainer'));
    await trainer.evaluate(() => {
      const request = GPUAdapter.prototype.requestDevice;
      GPUAdapter.prototype.requestDevice = async function () {
        return (globalThis.lastDevice = await request.call(this));
      };
    });
    await stepTo(page, 1);
    await trainer.evaluate(() => globalThis.lastDevice.destroy());
    await press(page, 'Resume');
    expect(await page.getByTestId('notice').innerText()).toMatch(
      /GPU was lost. Training went on from iteration 1, on WebGPU/,
    );
    await progressReads(page, 'Finished');
    expect(weightsIn(await downloadFolder(page, 'Download'))).toBe(undisturbed);
  });
});
