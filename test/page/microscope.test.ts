import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { encodeLink } from '../../src/training/config/link.ts';
import { available } from '../support/available.ts';
import { press, progressReads } from '../support/browser.ts';
import { chooseFolder, downloadFile, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';
import { minimalConfig } from '../support/runs.ts';

describe.runIf(available.chromium)('the microscope', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const panel = (name) => page.getByRole('group', { name, exact: true });
  const cells = (name) =>
    panel(name)
      .getByRole('button')
      .evaluateAll((all) => all.map((cell) => cell.ariaLabel));
  const sourceIs = (name) =>
    page.getByLabel('Episodes from').locator('option:checked').filter({ hasText: name }).waitFor({ state: 'attached' });
  const box = (name) => page.getByRole('spinbutton', { name });
  const importLines = (lines, name) =>
    chooseFolder(page, 'Import JSONL', fileWith(lines.map((line) => JSON.stringify(line)).join('\n'), name));

  async function train(iterations, changes) {
    const link = await encodeLink({ preset: 'alfworld-quick', config: minimalConfig({ iterations, ...changes }) });
    await page.goto(new URL(`#dashboard?link=${link}`, page.url()).href);
    await page.getByText(`From the link: ${changes.algorithm.name}`).waitFor();
    await press(page, 'Train');
    await progressReads(page, new RegExp(`of ${iterations}.*Finished`));
  }

  it('opens on a step that the estimators disagree about, with its arithmetic in sight on a phone', async () => {
    await openView(page, 'Microscope');
    expect(await page.getByTestId('what-to-see').innerText()).toMatch(
      /reaches a milestone\s+GRPO \(−.* it down, because [^]*BEACON \(\+[\d.]+\) pushes it up, because/,
    );
    await panel('GRPO').getByText('what the run learned from').waitFor();
    const arithmetic = panel('Arithmetic of BEACON');
    await arithmetic.getByText('Show all').first().click();
    expect(await arithmetic.innerText()).toMatch(/lengths are 10, 10, [^]*(\d, ){78}\d[^]*mean = 39 ÷ 79 = /);
    await expectPresentable(page);

    await page.setViewportSize({ width: 360, height: 640 });
    await panel('GiGPO').getByRole('button').first().click();
    const bottom = () =>
      panel('Arithmetic of GiGPO')
        .getByText(/^A = /)
        .evaluate((total) => total.getBoundingClientRect().bottom);
    await expect.poll(bottom).toBeLessThan(540);
    expect(await bottom()).toBeGreaterThan(0);
  });

  it('shows the credit that a run trained on, works it out, recolours it and follows the selected run', async () => {
    await train(2, {
      algorithm: { name: 'beacon', gamma: 0.995, stepWeight: 0.25 },
      'rollout.groupSize': 8,
      'rollout.tasks': 6,
      'env.maxSteps': 12,
    });
    await page.getByRole('link', { name: 'Examine its credit' }).click();
    await sourceIs('1 · BEACON');
    expect([await box('Discount γ').inputValue(), await box('Step weight λ').inputValue()]).toEqual(['0.995', '0.25']);
    await page.getByRole('checkbox', { name: 'As trained' }).check();
    const latest = await cells('As trained');
    await page.getByRole('slider', { name: /^Iteration/ }).press('Home');
    await expect.poll(() => cells('As trained'), { timeout: 20_000 }).not.toEqual(latest);
    expect(await cells('BEACON')).toEqual(await cells('As trained'));

    await panel('BEACON').getByRole('button').first().click();
    await page.keyboard.press('ArrowDown');
    expect(await page.getByTestId('step').innerText()).toMatch(/^Episode 2, \w+, step 1 of/);
    const [, shown] = /: (\S+?)(,|$)/.exec(
      await panel('BEACON').getByRole('button', { pressed: true }).getAttribute('aria-label'),
    );
    const [, total] = /A = .* \+ 0.25 × .* = (\S+)/.exec(await panel('Arithmetic of BEACON').innerText());
    const number = (text) => Number(text.replace('−', '-'));
    expect(number(total)).toBeAllClose(number(shown), 0.011);

    await press(page, 'Step one update');
    await page.getByText('last checkpoint, of iteration 2').waitFor();
    expect(await panel('Probabilities before and after').innerText()).toMatch(/\d%\s+[▲▼]\s+\d/);

    const [grpo, beacon] = [await cells('GRPO'), await cells('BEACON')];
    await page.getByRole('slider', { name: /Discount/ }).fill('0.3');
    const discounted = await cells('BEACON');
    await box('Step weight λ').fill('0');
    expect(new Set([beacon, discounted, await cells('BEACON')].map(String)).size).toBe(3);
    expect(await cells('GRPO')).toEqual(grpo);

    await chooseFolder(page, 'Import JSONL', await downloadFile(page, 'Export this group'));
    await sourceIs('gymlet-group.jsonl');
    const moves = (labels) => labels.map((label) => label.split(':')[0]);
    expect(moves(await cells('GRPO'))).toEqual(moves(beacon));
    await page.reload();
    await sourceIs('gymlet-group.jsonl');

    await train(1, { algorithm: { name: 'ppo', lambda: 0.25 } });
    await openView(page, 'Microscope');
    await sourceIs('2 · PPO');
    expect(await box('GAE λ').inputValue()).toBe('0.25');
    expect(await panel('Arithmetic of GAE').innerText()).toContain('× 0.25 ×');
  });

  it('gives imported episodes the textbook forms and their names, and keeps them through a reload', async () => {
    const steps = (length) => range(length).map(() => ({ value: 0.5 }));
    const scored = (group_id, ...scores) => scores.map((reward, i) => ({ group_id, reward, steps: steps(i + 2) }));
    await openView(page, 'Microscope');
    await importLines([...scored('doors', 1, 0, 0), ...scored('keys', 0, 1)], 'mine.jsonl');
    await page.getByText('Group 1 of 2: “doors”').waitFor();
    expect((await cells('RLOO'))[0]).toMatch(/\+1.00$/);
    expect(await panel('GRPO').innerText()).toContain('0 contradictory');
    await page.getByLabel('A score counts').selectOption('steps');
    expect((await cells('RLOO'))[0]).toMatch(/\+0.8\d$/);

    await page.getByRole('checkbox', { name: 'GAE' }).check();
    const seen = [await cells('GAE')];
    for (const dial of ['GAE γ', 'GAE λ', 'Discount γ']) {
      await box(dial).fill('0.25');
      seen.push(await cells('GAE'));
    }
    expect(new Set(seen.map(String)).size).toBe(3);
    expect(seen[3]).toEqual(seen[2]);

    await page.getByRole('slider', { name: /^Group/ }).press('End');
    await page.getByText('Group 2 of 2: “keys”').waitFor();
    await page.reload();
    await page.getByText('Group 2 of 2: “keys”').waitFor();
  });

  it('shows imported episodes as plain text, and keeps them when the next file is bad', async () => {
    const html = '<img src=x onerror=alert(1)>';
    const lines = [1, 0, null].map((reward) => ({
      group: html,
      intro: html,
      steps: [{ action: `=${reward}${html}`, observation: html, reward, milestone: html }],
    }));
    await openView(page, 'Microscope');
    await importLines(lines, `${html}.jsonl`);
    await panel('GRPO')
      .getByRole('button', { name: `=null${html}` })
      .click();
    expect(await panel('Arithmetic of GRPO').innerText()).toContain('is missing');
    await press(page, 'Step one update');
    await page.getByText('an untrained tiny model stands in').waitFor();
    await expectPresentable(page);
    await importLines([lines[0], { steps: [{}] }], 'bad.jsonl');
    expect(await page.getByRole('alert').innerText()).toMatch(/bad.jsonl, line 2: step 1 has no "reward"/);
    expect(await page.getByTestId('step').innerText()).toContain(html);
    expect(await page.locator('main img').filter({ visible: true }).count()).toBe(0);
  });
});
