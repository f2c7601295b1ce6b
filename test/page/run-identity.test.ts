/** The screen, the worker and the store always mean the same run. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../src/core/random.ts';
import { encodeLink } from '../../src/training/config/link.ts';
import { available, fixture } from '../support/available.ts';
import { changeSettings, choosePreset, newTab, press, progressReads, statusReads } from '../support/browser.ts';
import { chooseFolder, downloadFile, downloadFolder, openView, withEachPage } from '../support/page-checks.ts';
import { readJson } from '../support/program.ts';
import { minimalConfig } from '../support/runs.ts';

const PATIENCE = { timeout: Number(process.env.GYMLET_PATIENCE ?? 200_000), interval: 25 };
const LONG = { iterations: 100_000, checkpointEvery: 50, 'evaluation.every': 0 };

/** The run that the screen shows, those that workers hold the locks of, and those in storage. */
const observe = (page) =>
  page.evaluate(async () => {
    const settled = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const exists = (await indexedDB.databases()).some(({ name }) => name === 'gymlet');
    const database = exists && (await settled(indexedDB.open('gymlet')));
    const entries = database ? await settled(database.transaction('runs').objectStore('runs').getAll()) : [];
    if (database) database.close();
    const textOf = (selector) => document.querySelector(selector)?.textContent.trim();
    const { held } = await navigator.locks.query();
    return {
      selected: document.querySelector('[aria-label="Selected run"]')?.value || undefined,
      status: textOf('[data-testid=run-status]'),
      title: textOf('[aria-label="Run controls"] h2'),
      headline: textOf('[aria-label="Run controls"] [role=status]'),
      locked: held.flatMap(({ name }) => /^gymlet-runs\/(.*)/.exec(name)?.[1] ?? []),
      stored: Object.fromEntries(entries.filter(({ deleted }) => !deleted).map((entry) => [entry.id, entry])),
    };
  });

async function openLink(page, changes) {
  const link = await encodeLink({ preset: 'alfworld-quick', config: minimalConfig(changes) });
  await page.evaluate((text) => (location.hash = `dashboard?link=${text}`), link);
  await page.getByText(new RegExp(`From the link.*seed ${changes.seed}\\b`)).waitFor();
}

describe.runIf(available.chromium)('a run’s identity', () => {
  let page;
  withEachPage((opened) => {
    page = opened;
    page.on('dialog', (dialog) => dialog.accept());
  });

  const row = (name) => page.getByRole('listitem', { name, exact: true });

  it('holds through 300 random commands', { timeout: 900_000 }, async () => {
    const random = new Random('run identity');
    /** What should be true, kept apart from the page. */
    const runs = new Map();
    let selected, draft;
    let seed = 1;
    const isLive = (run) => ['Training', 'Paused'].includes(run?.status);
    const active = () => [...runs.values()].find(isLive);
    const canGoOn = () => selected && (selected.status === 'Paused' || (!active() && selected.status !== 'Finished'));
    const inRunView = () => page.evaluate(() => void (location.hash = 'run'));

    async function start(button, status) {
      await press(page, button);
      await expect.poll(async () => Object.keys((await observe(page)).stored).length, PATIENCE).toBe(runs.size + 1);
      const { id, name } = Object.values((await observe(page)).stored).find((entry) => !runs.has(entry.id));
      selected = { id, name, env: draft.env, length: draft.length, status };
      runs.set(id, selected);
      if (status === 'Paused') selected.iteration = 1;
      else run(selected);
    }
    function run(some) {
      some.status = some.length < 10 ? 'Finished' : 'Training';
      some.iteration = some.length < 10 ? some.length : undefined;
    }

    // Each is [weight, whether it can be given now, what it does].
    const commands = {
      train: [2, () => !active() && runs.size < 6 && !draft.isPreset, () => start('Train', 'Training')],
      'train one': [2, () => !active() && runs.size < 6, () => start('Train one iteration', 'Paused')],
      step: [
        5,
        // A run in its warm start has no iteration to count from.
        () => canGoOn() && selected.iteration > 0,
        async () => {
          await press(page, 'Step');
          selected.status = ++selected.iteration === selected.length ? 'Finished' : 'Paused';
        },
      ],
      resume: [3, () => canGoOn() && selected.length !== 250, () => press(page, 'Resume').then(() => run(selected))],
      pause: [
        4,
        () => selected?.status === 'Training',
        () => press(page, 'Pause').then(() => (selected.status = 'Paused')),
      ],
      stop: [4, () => isLive(selected), () => press(page, 'Stop').then(() => (selected.status = 'Stopped'))],
      'go further': [
        2,
        () => selected?.status === 'Finished' && selected.length < 5 && !active(),
        async () => {
          await press(page, 'Train it further');
          await press(page, 'Go on');
          selected.length *= 2;
          run(selected);
        },
      ],
      'change the draft': [
        2,
        () => true,
        async () => {
          draft = { env: random.pick(['alfworld', 'bandit']), length: random.pick([2, LONG.iterations]) };
          const env = draft.env === 'bandit' && { env: { name: 'bandit' } };
          await openLink(page, { ...LONG, ...env, iterations: draft.length, seed: ++seed });
        },
      ],
      'change the preset': [
        1,
        () => true,
        async () => {
          await choosePreset(page, 'rosa-bandit');
          draft = { env: 'bandit', length: 250, isPreset: true };
        },
      ],
      open: [
        4,
        () => runs.size > 0,
        async () => {
          selected = random.pick([...runs.values()]);
          if (random.chance(0.7)) return page.getByLabel('Selected run').selectOption(selected.id);
          await openView(page, 'Runs');
          await row(selected.name).getByRole('button', { name: 'Open' }).click();
          await page.getByRole('region', { name: 'Run controls' }).waitFor();
        },
      ],
      delete: [
        2,
        () => runs.size > 0,
        async () => {
          const victim = random.pick([...runs.values()]);
          await openView(page, 'Runs');
          await press(page, `Delete ${victim.name}`);
          const message = page.getByRole('region', { name: 'Messages' });
          await message.getByText(`${victim.name} is ${isLive(victim) ? 'training' : 'deleted'}`).waitFor();
          const isUndone = !isLive(victim) && random.chance(0.3);
          await message
            .getByRole('button', { name: isUndone ? 'Undo' : 'Dismiss' })
            .last()
            .click();
          if (isLive(victim) || isUndone) return;
          runs.delete(victim.id);
          if (victim === selected) selected = undefined;
        },
      ],
      reload: [
        1,
        () => true,
        async () => {
          await page.reload();
          if (active()) active().status = 'Interrupted';
        },
      ],
    };

    async function expectAgreement(command) {
      let seen;
      async function compared() {
        seen = await observe(page);
        const { stored, headline, ...rest } = seen;
        const saved = stored[rest.selected]?.last.iteration;
        return {
          ...rest,
          stored: Object.values(stored)
            .map(({ id, name, env }) => `${id} ${name} ${env}`)
            .sort(),
          showsSaved: !selected || selected.status === 'Training' || headline === `Iteration ${saved}` || saved === 0,
          iterations: [...runs.values()].map(({ id, iteration }) =>
            iteration === undefined ? undefined : stored[id]?.last.iteration,
          ),
        };
      }
      await expect.poll(compared, { ...PATIENCE, message: command }).toEqual({
        selected: selected?.id,
        title: selected?.name,
        status: selected?.status,
        locked: active() ? [active().id] : [],
        stored: [...runs.values()].map(({ id, name, env }) => `${id} ${name} ${env}`).sort(),
        showsSaved: true,
        iterations: [...runs.values()].map(({ iteration }) => iteration),
      });
      // From here on, a run at rest must stay where it is until a command names it.
      for (const some of runs.values()) {
        if (some.status !== 'Training') some.iteration = seen.stored[some.id].last.iteration;
      }
    }

    const given = new Set();
    await commands['change the draft'][2]();
    for (let count = 0; count < 300; count++) {
      const possible = Object.keys(commands).filter((name) => commands[name][1]());
      const name = random.weighted(possible, (some) => commands[some][0]);
      given.add(name);
      await commands[name][2]();
      await inRunView();
      await expectAgreement(`command ${count + 1}, ${name}`);
    }
    expect([...given].sort()).toEqual(Object.keys(commands).sort());
  });

  it('keeps a run that a reload cut short in its warm start, the theme, and the iteration of each figure', async () => {
    await press(page, 'Dark theme');
    await openLink(page, { seed: 2, 'warmStart.steps': 1e6 });
    await press(page, 'Train');
    await statusReads(page, /Warm start ([2-9]|\d\d)/);
    await page.reload();
    await page.getByText(/was interrupted. Resume goes on from step \d+ of the warm start/).waitFor();
    await page.getByRole('button', { name: 'Light theme' }).waitFor();

    await openLink(page, { seed: 3, iterations: 9, 'evaluation.every': 2 });
    await press(page, 'Train one iteration');
    for (const iteration of [1, 2, 3]) {
      await statusReads(page, `Iteration ${iteration}`);
      await progressReads(page, 'Paused');
      if (iteration < 3) await press(page, 'Step');
    }
    await openView(page, 'Runs');
    await row('2 · BEACON').getByText('Saved at iteration 3').waitFor();
    expect(await row('2 · BEACON').innerText()).toMatch(/Paused[^]*% at iteration 2/);
  });

  it('keeps the microscope’s dials and what was typed in Chat through a reload', async () => {
    const dial = page.getByRole('spinbutton', { name: 'Discount γ' });
    await openView(page, 'Microscope');
    await dial.fill('0.55');
    await openView(page, 'Chat');
    const fields = ['System message', 'Message'].map((name) => page.getByRole('textbox', { name, exact: true }));
    for (const field of fields) await field.fill('Be brief.');
    await page.reload();
    for (const field of fields) await expect.poll(() => field.inputValue(), PATIENCE).toBe('Be brief.');
    await openView(page, 'Microscope');
    await expect.poll(() => dial.inputValue(), PATIENCE).toBe('0.55');
  });

  it('gives a run more iterations in place of a budget, and copies its settings without one', async () => {
    await openLink(page, { seed: 2, iterations: 1e6, 'budget.episodes': 24 });
    await press(page, 'Train');
    await progressReads(page, 'of 2 · Finished');
    await changeSettings(page, { 'Optimiser/Learning rate': 0.5 });
    await press(page, 'Train it further');
    await page.getByLabel('Iterations in all').fill('1');
    await page.getByRole('alert').getByText('Ask for 3 or more').waitFor();
    await press(page, 'Copy its settings');
    await changeSettings(page, { 'Run/Iterations': 3 });
    await press(page, 'Train');
    await progressReads(page, 'of 3 · Finished');

    await press(page, 'Select run 1 · BEACON');
    await press(page, 'Train it further');
    await page.getByLabel('Iterations in all').fill('5');
    await press(page, 'Go on');
    await progressReads(page, 'of 5 · Finished');
    const config = readJson(await downloadFolder(page, 'Download'), 'config.json');
    expect(config).toMatchObject({ iterations: 5, budget: { episodes: 0 }, optimizer: { learningRate: 1e-3 } });
  });

  it('exports all runs, and opens them again with their names, presets and episodes', async () => {
    for (const seed of [2, 3]) {
      await openLink(page, { seed, iterations: seed });
      await press(page, 'Train');
      await progressReads(page, `of ${seed} · Finished`);
    }
    const before = Object.values((await observe(page)).stored).sort((a, b) => a.created - b.created);
    const tab = await newTab(page);
    await progressReads(tab, 'of 3 · Finished');
    await openView(page, 'Runs');
    const archive = await downloadFile(page, 'Export all');
    // The second click lands on the next row's button.
    await page.getByRole('button', { name: 'Delete 2 · BEACON' }).dblclick({ delay: 150 });
    await row('2 · BEACON').waitFor({ state: 'detached' });
    await tab.getByRole('region', { name: 'Run controls' }).waitFor({ state: 'detached' });
    await press(page, 'Delete 1 · BEACON');
    await page.getByText('No runs yet').waitFor();

    await chooseFolder(page, 'Import runs', archive);
    await row('2 · BEACON').getByRole('button', { name: 'Open' }).click();
    await page.getByRole('heading', { name: 'Episode from iteration 3' }).waitFor();
    const gist = ({ name, detail, preset, last, best, bytes }) => ({
      name,
      detail,
      preset,
      last,
      best,
      groups: bytes.groups,
    });
    const again = Object.values((await observe(page)).stored).sort((a, b) => a.created - b.created);
    expect(again.map(gist)).toEqual(before.map(gist));
  });

  it('opens an archive of all runs in format 1', async () => {
    await openView(page, 'Runs');
    await chooseFolder(page, 'Import runs', fixture('all-runs-format-1.zip'));
    await row('2 · BEACON').getByRole('button', { name: 'Open' }).click();
    await page.getByRole('heading', { name: 'Episode from iteration 3' }).waitFor();
  });
});
