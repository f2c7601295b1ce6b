/** Asking, watching and playing by hand. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { range, sum } from '../../src/core/arrays.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { encodeLink } from '../../src/training/config/link.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { available, fixture, scratchFolder } from '../support/available.ts';
import { press, progressReads, statusReads } from '../support/browser.ts';
import { chooseFolder, downloadFolder, expectPresentable, openView, withEachPage } from '../support/page-checks.ts';
import { starter } from '../support/plugins.ts';
import { fileWith, gymletJson } from '../support/program.ts';
import { serveChat } from '../support/servers.ts';
import { SHOP_FILES } from '../support/shop.ts';

const KITCHEN = fixture('games/kitchen/game.tw-pddl');
const BRIEFLY = { iterations: 1, 'warmStart.steps': 2, 'rollout.tasks': 2, 'evaluation.episodes': 4 };

describe.runIf(available.chromium)('Try', () => {
  let page;
  withEachPage((opened) => (page = opened));

  const open = (view) => openView(page, view);
  const reads = (locator, text) => locator.filter({ hasText: text }).waitFor();
  const shows = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const steps = () => page.getByRole('list', { name: 'Steps' });
  const score = () => page.getByRole('heading', { name: /^Won/ }).innerText();
  const choose = (name) => page.getByRole('radio', { name }).check();

  async function draft(preset, changes = {}) {
    const config = parseConfig(withSettings(presetConfig(preset), Object.entries(changes)), 'test');
    await page.goto(`${page.url().split('#')[0]}#train?link=${await encodeLink({ preset, config })}`);
    await shows(new RegExp(`From the link.*${preset}`));
  }

  async function train(preset, changes) {
    if (preset) await draft(preset, { ...BRIEFLY, ...changes });
    await press(page, 'Train');
    await page.waitForURL(/#run$/);
    await progressReads(page, 'Finished');
  }

  async function enter(preset, changes) {
    await draft(preset, changes);
    await open('Play by hand');
  }

  async function move(text, field = 'Your move') {
    await page.getByLabel(field, { exact: true }).fill(text);
    await press(page, 'Send');
  }

  async function drop(path, beforeRelease = () => undefined) {
    const session = await page.context().newCDPSession(page);
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    const send = (type) => session.send('Input.dispatchDragEvent', { type, x: 400, y: 300, data });
    await send('dragEnter');
    await send('dragOver');
    await beforeRelease();
    await send('drop');
  }

  it('asks a tiny model that was trained on a file, after a reload too, and lists its failures', async () => {
    const labels = { refund: 'billing', crash: 'bug', parcel: 'delivery' };
    const rows = range(60).map((i) => {
      const [word, answer] = Object.entries(labels)[i % 3];
      return { row: i + 1, kind: answer, prompt: `my ${word} ${i}`, answer };
    });
    const tasks = { source: 'mail.csv', notes: [], train: rows.slice(0, 54), heldOut: rows.slice(54) };
    await open('Ask');
    await shows('Ask the agent of any run');
    await train('own-task', { 'env.tasks': tasks, 'warmStart.steps': 60 });
    await page.getByRole('link', { name: 'Try its agent' }).click();
    await page.getByLabel('Your question').fill('my crash <b>');
    await page.reload();
    await press(page, 'Ask');
    expect(await page.getByTestId('reply').innerText()).toBe('bug');
    const shares = await page.getByRole('list', { name: 'Probabilities' }).locator('b').allInnerTexts();
    expect(shares).toHaveLength(3);
    expect(sum(shares.map((text) => parseFloat(text.replace(/[<>]/, ''))))).toBeAllClose(100, 0.31);
    expect(await page.getByText('It never met some of these words').count()).toBe(0);
    await expectPresentable(page);

    await open('Watch');
    expect(await score()).toMatch(/^Won \d of 6$/);
    await shows('The file’s answer');

    await train('rosa-lengths', { 'evaluation.samples': 1 });
    await open('Watch');
    await page.getByLabel('Only its failures').check();
    const lost = await page.getByLabel('Episodes', { exact: true }).getByRole('option').allInnerTexts();
    expect(lost.filter((line) => line.includes('lost')).length).toBe(100 - Number((await score()).split(' ')[1]));
    await shows('That is wrong');
    await expectPresentable(page);

    await open('Play by hand');
    const total = async () =>
      sum((await page.getByRole('heading', { name: /^What is/ }).innerText()).match(/\d+/g).map(Number));
    await move(String(await total()));
    await shows('You won.');
    await press(page, 'Start again');
    await press(page, `it is ${await total()}`);
    await shows('You won.');

    await page.getByLabel('Selected run').selectOption({ index: 1 });
    await open('Ask');
    await reads(page.getByRole('list', { name: 'Answers' }), 'my crash <b>');
  });

  it('keeps real games apart from generated rooms and across a reload, and lets a person win one', async () => {
    await train('alfworld-quick');
    await open('Ask');
    await page
      .getByRole('list', { name: 'Probabilities' })
      .getByRole('button', { name: /^go to/ })
      .first()
      .click();
    await reads(steps(), 'You arrive');
    await expectPresentable(page);
    await open('Watch');
    expect(await score()).toMatch(/of 24$/);

    const folder = scratchFolder();
    mkdirSync(join(folder, 'nested'));
    const game = readFileSync(KITCHEN, 'utf8').replace('hot apple', '<img src=x> hot apple');
    writeFileSync(join(folder, 'nested/game.tw-pddl'), game);
    writeFileSync(join(folder, 'broken.tw-pddl'), '{');
    await drop(folder);
    await page.getByRole('option', { name: 'put a <img src=x> hot apple in fridge' }).waitFor();
    await reads(page.getByRole('alert'), 'broken.tw-pddl is not valid JSON');
    expect(await score()).toBe('Won 0 of 1');
    await shows('It never saw a room of more than 5 receptacles');
    await choose(/^The ready-made agent/);
    await page.reload();
    await shows('Played by the ready-made agent, on real games.');
    expect(await score()).toBe('Won 1 of 1');
    await expectPresentable(page);

    await page.getByRole('link', { name: 'Play it yourself' }).click();
    const pressed = [
      'go to countertop 1',
      'take apple 1 from countertop 1',
      'go to microwave 1',
      'heat apple 1 with microwave 1',
    ];
    for (const command of pressed) await press(page, command);
    await page.reload();
    for (const command of ['fly', 'GO TO FRIDGE 1', 'open  fridge 1', 'move apple 1 to fridge 1']) {
      await move(command, 'Command');
    }
    await shows('You won in 8 steps.');
    await expectPresentable(page);

    await enter('alfworld-full');
    await shows('0 of 10 steps');
    await choose(/^The environment of the next run/);
    await shows('0 of 50 steps');
    const room = page.getByRole('img', { name: 'The room' });
    expect(await room.locator('text').count()).toBe(await room.locator('rect').count());
    await expectPresentable(page);
  });

  it.runIf(available.data)(
    'has the agent play the 137 real games, and win those that it wins on the command line',
    async () => {
      const games = join(available.data.games, 'new');
      await draft('alfworld-quick', { iterations: 3 });
      await train();
      const run = await downloadFolder(page, 'Download');
      const { success } = await gymletJson(['eval', run, '--games', games, '--json', '--device', 'cpu']);
      await open('Watch');
      await choose(/^Real games/);
      await chooseFolder(page, 'Choose a folder', games);
      expect(await score()).toBe(`Won ${Math.round(137 * success)} of 137`);
    },
  );

  it('takes a file that is let go just as a view appears under it', async () => {
    const held = new Promise((resolve) => void page.route('**/YourTable-*.js', resolve));
    await open('Your table');
    await drop(fileWith('name,Is it alive?\ncat,yes\ncup,no', 'things.csv'), async () => {
      await (await held).continue();
      await shows('The built-in table');
    });
    await reads(page.getByTestId('table-size'), '2 objects × 1 questions');
  });

  it('trains on a person’s table, shows its text as text, and guesses their object', async () => {
    await draft('twenty-questions', { ...BRIEFLY, 'warmStart.steps': 60, 'env.maxSteps': 6 });
    await open('Your table');
    const input = page.getByRole('region', { name: /table|\.csv|\.xlsx/ }).locator('input[accept*=".csv"]');
    const sheet = [
      ['Object', 'Can it fly?', 'Remarks'],
      ['duck', true, 'a bird'],
      ['cat', false],
    ];
    await drop(fileWith(await writeWorkbook(sheet).toBuffer(), 'animals.xlsx'));
    await statusReads(page, 'Columns not used: "Remarks".');
    expect(await page.getByTestId('table-size').innerText()).toBe('2 objects × 1 questions');
    const rows = ['name;Is it alive?;Is it big?', 'cat;yes;no', 'cow;yes;yes', '<b>cup;no;no', 'bus;no;yes'];
    await input.setInputFiles(fileWith(rows.join('\r\n'), 'things.csv'));
    await reads(page.getByTestId('table-size'), '4 objects × 2 questions');
    await input.setInputFiles(fileWith(`${rows[0]}\ncat;yes;perhaps\ncow;yes;yes`, 'bad.csv'));
    expect(await page.getByRole('alert').innerText()).toMatch(/bad.csv, row 2 \("cat"\) has "perhaps"/);
    expect(await page.getByTestId('table-size').innerText()).toBe('4 objects × 2 questions');

    await press(page, 'Use it in a run');
    await train();
    await open('Ask');
    await page.reload();
    const question = (number) =>
      shows(`Question ${number} of 6`).then(() => page.getByTestId('question').filter({ hasText: '?' }).innerText());
    const candidates = page.getByRole('list', { name: 'Candidates' }).getByRole('listitem');
    await question(1);
    expect(await candidates.allInnerTexts()).toEqual(['cat', 'cow', '<b>cup', 'bus']);
    for (let asked = 1, text = ''; !text.includes('cup'); asked++) {
      text = await question(asked);
      await press(page, text === 'Is it the <b>cup?' ? 'Yes' : 'No');
    }
    await reads(page.getByTestId('question'), /^\s*Got it, in [1-4] q/);
    expect(await candidates.allInnerTexts()).toEqual(['<b>cup']);
    await expectPresentable(page);

    await press(page, 'New game');
    await question(1);
    await page.getByRole('button', { name: 'No', exact: true }).dblclick({ delay: 150 });
    expect(await steps().getByRole('listitem').count()).toBe(1);
    for (const asked of range(5)) {
      await question(asked + 2);
      await press(page, 'No');
    }
    expect(await page.getByLabel('What was it?').locator(':checked').innerText()).toBe('Choose an object');
    expect(await page.getByText(/The table answers otherwise|All your answers/).count()).toBe(0);

    await open('Play by hand');
    await move('Is it a thing?');
    await reads(page.getByRole('alert'), 'The table cannot answer that');
    await shows('0 of 6 steps');
    await press(page, 'Is it big?');
    await shows('1 of 6 steps');
  });

  it('lets a person play the three worlds, and shows their step limits and endings', async () => {
    await enter('scienceworld');
    await move('Teleport  to bathroom');
    await reads(page.getByRole('group', { name: 'In the bathroom' }), 'toilet');
    await move('focus on toilet');
    await shows('You lost.');
    await expectPresentable(page);

    await enter('tau-bench', { 'env.maxSteps': 2 });
    await move('What is your email?');
    await reads(page.getByRole('list', { name: 'The conversation' }), '@example.com');
    await shows('1 of 2 steps');
    await expectPresentable(page);
    await move('What is your email?');
    await shows(/^You lost: all 2 steps are used\.$/);

    await draft('webshop');
    const folder = scratchFolder();
    const files = Object.entries(SHOP_FILES).map(([name, json]) => fileWith(json, name, folder));
    await chooseFolder(page, 'Load WebShop’s items files', files);
    await reads(page.getByRole('region', { name: 'Tasks' }), '3 products');
    await open('Play by hand');
    await move('rustic shelf');
    await reads(steps(), 'search[rustic shelf]');
    await press(page, 'Back to Search');
    await page.getByLabel('Search the shop').fill('hiking');
    await press(page, 'Search');
    for (const label of ['Trailo Hiking Boots', 'navy blue']) await press(page, label);
    await expectPresentable(page);
    await press(page, 'Buy Now');
    await reads(page.getByRole('group', { name: 'The shop’s page' }), 'Bought, for a score of');
    expect(await page.getByRole('main').innerText()).not.toContain('[SEP]');
  });

  it.each([
    ['overcooked', 'take onion', 'The kitchen', /Blue: take onion[^]*Green: take onion/],
    ['pistonball', 'up', 'The pistons and the ball', /Piston 1: up[^]*Piston 6: (up|down)/],
  ])('trains, replays, asks and plays %s, and refuses a move that is not one', async (preset, action, picture, log) => {
    await train(preset);
    const drawn = () => page.getByRole('img', { name: picture }).innerHTML();
    const opening = await drawn();
    await page.getByRole('slider').press('End');
    await expect.poll(drawn).not.toBe(opening);

    await open('Ask');
    await press(page, 'Make its move');
    await shows(/What would (Green|Piston 2) do here/);

    await open('Play by hand');
    await move('dance');
    await reads(page.getByRole('alert'), 'not a possible move');
    await press(page, action);
    await expect.poll(() => steps().innerText()).toMatch(log);
    await expectPresentable(page);
  });

  it('asks and watches a plugin’s environment, and a chat policy while another run trains', async () => {
    const plugin = { name: 'mine.ts', code: starter('key-and-door') };
    await draft('alfworld-quick', { ...BRIEFLY, env: { name: 'plugin' }, plugin });
    await press(page, 'Allow it to run');
    await train();
    await open('Ask');
    await press(page, 'read note');
    await reads(steps(), 'try ');
    await open('Watch');
    await press(page, 'Play 6 held-out tasks');
    expect(await score()).toMatch(/of 6$/);
    await open('Play by hand');
    await press(page, 'read note');
    await reads(steps(), 'try ');

    const { url, requests } = await serveChat('<b>Hm.');
    await train('webllm-policy', { env: { name: 'sorting' }, chat: { provider: 'openai', url } });
    await draft('rosa-bandit', { iterations: 100_000 });
    await press(page, 'Train');
    await statusReads(page, /^Iteration/);
    await page.getByLabel('Selected run').selectOption({ index: 1 });
    await open('Ask');
    await page.getByLabel(/^Key for/).fill('sk-mine');
    await press(page, 'Use a held-out task');
    await press(page, 'Ask');
    await reads(page.getByRole('list', { name: 'Answers' }), /Sort the word[^]*<b>Hm/);
    expect(requests.at(-1).headers.authorization).toBe('Bearer sk-mine');
  });
});
