/** Follows the researcher's tutorial in the built page, typing its code key by key, and times it. */
import { readFileSync } from 'node:fs';
import { duration } from '../src/core/format.ts';
import { press, withSite } from './site.ts';

/** Sixty words a minute. */
const MILLISECONDS_A_KEY = 200;

const [, code] = /```ts\n([^]*?)```/.exec(readFileSync('docs/tutorials/researcher.md', 'utf8'))!;

await withSite(async (open) => {
  const page = await open('#editor');
  const start = performance.now();
  const elapsed = (): string => duration((performance.now() - start) / 1000);
  await page.getByLabel('File name').fill('gspo.ts');
  await page.getByRole('textbox', { name: 'Plugin code' }).click();
  await page.keyboard.press('Control+A');
  await page.keyboard.press('Delete');
  // As text, since the editor would add brackets and indents to those of real keys.
  for (const key of code.match(/\n *|./g)!) {
    await page.keyboard.insertText(key);
    await page.waitForTimeout(MILLISECONDS_A_KEY);
  }
  await page.getByText('It runs. Its types check.').waitFor();
  console.log(`Typed: ${elapsed()}`);

  await press(page, 'Compare with the built-in loss');
  await page.getByLabel('Seeds', { exact: true }).fill('1-5');
  await press(page, 'Queue 10 runs');
  console.log(await page.getByTestId('verdict').innerText());
  console.log(`Answered: ${elapsed()}`);
  for (const name of ['Held-out results', 'Paired differences']) {
    console.log(await page.getByRole('group', { name, exact: true }).innerText());
  }
});
