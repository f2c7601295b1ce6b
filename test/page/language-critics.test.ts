import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { expectAccessible, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';
import { complete, serve, serveTeam } from '../support/servers.ts';

let page;

async function useServer(url) {
  await choosePreset(page, 'langmarl-maths');
  await page.getByLabel(/The policy, critic.*\s+run on/).selectOption('openai');
  await page.getByLabel('Address', { exact: true }).fill(url);
  await changeSettings(page, { 'Run/Iterations': 1, 'Evaluation/Episodes': 2 });
}

async function train() {
  await press(page, 'Train');
  await progressReads(page, 'Finished');
}

describe.runIf(available.chromium)('critics that write, and teams, in the page', () => {
  withEachPage((opened) => (page = opened));

  it('shows a decision of NLAC as a row', async () => {
    await choosePreset(page, 'nlac');
    await changeSettings(page, {
      'Run/Iterations': 1,
      'Algorithm/Critic’s head start': 0,
      'Warm start/Role steps': 10,
      'Evaluation/Episodes': 2,
    });
    await train();
    const row = page.getByRole('list', { name: 'Decisions' }).locator('> li').first();
    expect(await row.innerText()).toMatch(
      /State[^]*Your task[^]*Action[^]*Imagined futures\s+(Won|Lost)[^]*Critique\s+It \w+ wins. Grade \d of 9[^]*Refined action/,
    );
    await expectAccessible(page);
  });

  it('shows LangMARL’s diff beside its credit, stops in mid-call, goes on, and saves and loads policies', async () => {
    const { url, requests } = await serveTeam((count) => count === 10);
    await useServer(url);
    await page.getByLabel('Ada’s instructions').fill('Add them.');
    await page.getByTestId('calls').filter({ hasText: 'about 40 calls' }).waitFor();
    await press(page, 'Train');
    await expect.poll(() => requests.length, { timeout: 60_000 }).toBe(11);
    await press(page, 'Stop');
    await progressReads(page, 'Stopped');
    await train();
    expect(requests[11].body).toEqual(requests[10].body);

    const [ada, ben] = ['Ada', 'Ben'].map((name) => page.getByRole('group', { name, exact: true }));
    expect(await ada.innerText()).toMatch(/helped[^]*unchanged\s+Add them\./);
    expect(await ben.innerText()).toMatch(/hurt\s+<b>Ben made up a number/);
    expect((await ben.locator('ins').allInnerTexts()).join()).toContain('Copy');
    expect(await page.getByTestId('revision').innerText()).toMatch(/^Kept: it scored 1 .* against 0/);

    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save the learned ones')]);
    const saved = readFileSync(await download.path());
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press(page, 'Load policies')]);
    await chooser.setFiles(fileWith(saved));
    await expect.poll(() => page.getByLabel('Ben’s instructions').inputValue()).toBe('Copy the number that you hear.');
    await expectAccessible(page);
  });

  it('gives the critic a model of its own, and shows its failures', async () => {
    await useServer((await serveTeam()).url);
    await page.getByRole('checkbox', { name: 'critic' }).check();
    const { url } = await serve((_, response) => complete(response, 'All was well.'));
    await page.getByLabel('Address', { exact: true }).last().fill(url);
    await train();
    expect(await page.getByText(/gave no credit.*All was well/).count()).toBe(4);
  });

  it.each([
    ['overcooked', 'take onion', 'The kitchen', /Blue: take onion[^]*Green: take onion/],
    ['pistonball', 'up', 'The pistons and the ball', /Piston 1: up[^]*Piston 6: (up|down)/],
  ])('trains, replays and plays %s by hand', async (preset, move, picture, log) => {
    await choosePreset(page, preset);
    await changeSettings(page, { 'Run/Iterations': 1, 'Evaluation/Episodes': 2 });
    await train();
    const drawn = () => page.getByRole('img', { name: picture }).innerHTML();
    const opening = await drawn();
    await page.getByRole('slider').press('End');
    await expect.poll(drawn).not.toBe(opening);

    await openView(page, 'Play by hand');
    await press(page, move);
    await expect.poll(() => page.getByRole('list', { name: 'Steps' }).innerText()).toMatch(log);
    await expectAccessible(page);
  });
});
