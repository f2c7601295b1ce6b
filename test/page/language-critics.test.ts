import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, press, progressReads } from '../support/browser.ts';
import { ablePlayer } from '../support/chat.ts';
import { dropFiles } from '../support/drops.ts';
import { downloadFile, expectAccessible, openView, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';
import { complete, serve, serveTeam } from '../support/servers.ts';

let page;

async function useServer(url) {
  await choosePreset(page, 'langmarl-maths');
  await page.getByLabel(/The policy, critic.*\s+run on/).selectOption('openai');
  await page.getByLabel('Address', { exact: true }).fill(url);
  await changeSettings(page, { 'Run/Iterations': 1, 'Evaluation/Episodes': 2, 'Algorithm/Validation episodes': 8 });
}

async function train() {
  await press(page, 'Train');
  await progressReads(page, 'Finished');
}

describe.runIf(available.chromium)('critics that write, in the page', () => {
  withEachPage((opened) => (page = opened), { expected: /status of 404/ });

  it('shows a decision of NLAC as a row, after a reload too', async () => {
    await choosePreset(page, 'nlac');
    await changeSettings(page, {
      'Run/Iterations': 1,
      'Algorithm/Critic’s head start': 0,
      'Warm start/Role steps': 10,
      'Evaluation/Episodes': 2,
    });
    await train();
    await page.reload();
    const row = page.getByRole('list', { name: 'Decisions' }).locator('> li').first();
    expect(await row.innerText()).toMatch(
      /State[^]*Your task[^]*Action[^]*Imagined futures\s+(Won|Lost)[^]*Critique\s+It \w+ wins\..* Grade \d of 9[^]*Refined action/,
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
    await press(page, 'Resume');
    await progressReads(page, 'Finished');
    expect(requests[11].body).toEqual(requests[10].body);

    const [ada, ben] = ['Ada', 'Ben'].map((name) => page.getByRole('group', { name, exact: true }));
    expect(await ada.innerText()).toMatch(/helped[^]*unchanged\s+Add them\./);
    expect(await ben.innerText()).toMatch(/hurt\s+<b>Ben made up a number/);
    expect((await ben.locator('ins').allInnerTexts()).join()).toContain('Copy');
    expect(await page.getByTestId('revision').innerText()).toMatch(/^Kept: it scored 1 .* against 0/);

    await openView(page, 'New run');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save the learned ones')]);
    const saved = readFileSync(await download.path());
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press(page, 'Load policies')]);
    await chooser.setFiles(fileWith(saved));
    await expect.poll(() => page.getByLabel('Ben’s instructions').inputValue()).toBe('Copy the number that you hear.');
    await expectAccessible(page);
  });

  it('checks a model, after a cancellation too, and then trains a team to say its passphrase', async () => {
    const { url, requests } = await serveTeam((count) => count === 3, ablePlayer);
    await useServer(url);
    await choosePreset(page, 'langmarl-passphrase');
    const check = page.getByRole('group', { name: 'Check of the model' });
    await press(page, 'Check the model');
    await expect.poll(() => requests.length, { timeout: 60_000 }).toBe(4);
    await check.getByRole('button', { name: 'Cancel' }).click();
    await press(page, 'Check the model');
    await check.getByText('The model can play both roles').waitFor();
    expect(await check.innerText()).toMatch(/100% with good instructions[^]*in 10 of 10 games/);
    await expectAccessible(page);

    await train();
    expect(await page.getByRole('group', { name: 'Ben', exact: true }).innerText()).toMatch(/Ben must say the colour/);
    await page.getByRole('list', { name: 'Cards' }).waitFor();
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

  it('never loses a person’s policies, and opens the file that it saves', async () => {
    const [ada, ben] = ['Ada', 'Ben'].map((name) => page.getByLabel(`${name}’s instructions`));
    await dropFiles(page, { 'team.json': '{"format": 1, "policies": {"ben": "Listen."}}' });
    await expect.poll(() => ben.inputValue(), { timeout: 60_000 }).toBe('Listen.');
    await ada.fill('Add them.');
    await page.getByLabel(/The policy.*\s+runs? on/).selectOption('openai');
    await page.getByLabel('Address', { exact: true }).fill('localhost');
    await ben.focus();
    await page.getByText(/^Address: use an address.*the Key field/).waitFor();
    const saved = readFileSync(await downloadFile(page, 'Save these'));
    expect(JSON.parse(saved).policies).toEqual({ Ada: 'Add them.', Ben: 'Listen.' });

    await dropFiles(page, { 'policies (1).json': '{"Ben": "Copy."}' });
    await expect.poll(() => ben.inputValue()).toBe('Copy.');
    expect(await ada.inputValue()).toBe('Add them.');
    await dropFiles(page, { 'policies.json': saved });
    await expect.poll(() => ben.inputValue()).toBe('Listen.');
    await page.reload();
    expect(await ada.inputValue()).toBe('Add them.');
  });

  it('goes on with a failed run after a reload, and repeats no call', async () => {
    let isDown = true;
    const { url, requests } = await serveTeam(
      (count, response) => isDown && count >= 10 && response.writeHead(404).end(),
    );
    await useServer(url);
    await press(page, 'Train');
    await page.getByRole('alert').filter({ hasText: 'Check the address and the model’s name' }).waitFor();
    await progressReads(page, 'Failed');
    const answered = requests.slice(0, 10).map(({ body }) => JSON.stringify(body));
    isDown = false;
    await page.reload();
    await press(page, 'Resume');
    await progressReads(page, 'Finished');
    expect(requests.slice(10).filter(({ body }) => answered.includes(JSON.stringify(body)))).toEqual([]);
  });
});
