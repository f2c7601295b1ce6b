import { describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { choosePreset, changeSettings, openSite, press, progressReads } from '../support/browser.ts';

const percentIn = async (page, id) => parseInt(await page.getByTestId(id).innerText());

describe.runIf(available.chromium)('pressing Train improves the policy', () => {
  it.each([
    ['on WebGPU', true, 'gpu', /^WebGPU/],
    ['with no adapter', false, 'auto', /^CPU \(Wasm SIMD\).*no hardware GPU/],
  ])('%s', { timeout: 600_000 }, async (_, webgpu, device, description) => {
    const site = await openSite({ webgpu });
    try {
      const { page, errors } = await site.visit();
      expect(await page.evaluate(async () => Boolean(await navigator.gpu?.requestAdapter()))).toBe(webgpu);
      await choosePreset(page, 'alfworld-quick');
      await changeSettings(page, {
        'Run/Device': device,
        'Run/Iterations': 25,
        'Warm start/Steps': 2,
        'Evaluation/Every': 0,
      });
      await press(page, 'Train');
      await progressReads(page, /Finished|Failed/);

      expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
      expect(await page.getByRole('status').innerText()).toBe('Iteration 25');
      expect(await page.getByTestId('device').innerText()).toMatch(description);
      expect(await percentIn(page, 'success')).toBeGreaterThan((await percentIn(page, 'success-before')) + 15);
      const gap = page.getByRole('group', { name: 'Log-probability gap' }).locator('b');
      expect(Number(await gap.innerText())).toBeLessThan(1e-3);
      expect(errors).toEqual([]);
    } finally {
      await site.close();
    }
  });
});
