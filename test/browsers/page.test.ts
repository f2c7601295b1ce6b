/** The built page in the engines that the other page tests do not use. Each test goes on in the same visit. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { By } from 'selenium-webdriver';
import { describe, expect, it } from 'vitest';
import { encodeLink } from '../../src/training/config/link.ts';
import { available, scratchFolder } from '../support/available.ts';
import { minimalConfig } from '../support/runs.ts';
import { unzipped } from '../support/zip.ts';
import { startFirefox, startWebKit } from './engines.ts';
import { ALERT, withTab } from './tab.ts';

const BROWSERS = [
  { name: 'Firefox', isFound: available.firefox, start: startFirefox, device: 'gpu', badge: /^WebGPU/ },
  { name: 'WebKit', isFound: available.webkit, start: startWebKit, device: 'auto', badge: /^CPU/ },
];

const part = (name) => `[data-testid="${name}"]`;
const CONTROLS = '[aria-label="Run controls"]';
const STATUS = '[role="status"]';

describe.for(BROWSERS)('the page in $name', ({ isFound, start, device, badge }) => {
  const test = it.runIf(isFound);
  let tab;
  withTab(start, (opened) => (tab = opened));

  async function draft(seed, choice = device) {
    await tab.go(`train?link=${await encodeLink({ preset: 'alfworld-quick', config: minimalConfig({ seed }) })}`);
    await tab.reads(part('link-message'), new RegExp(`seed ${seed}`));
    await tab.press('Settings');
    await tab.click(`//select[@id=//label[normalize-space()="Device"]/@for]/option[.="${choice}"]`);
    await tab.press('Settings');
  }

  /** The files of the zip that Download would save. */
  async function finishedRun(mark) {
    await tab.reads(CONTROLS, new RegExp(`${mark}[^]*Finished`));
    await tab.browser.executeScript(() => {
      window.saved = undefined;
      HTMLAnchorElement.prototype.click = async function () {
        window.saved = [...new Uint8Array(await (await fetch(this.href)).arrayBuffer())];
      };
    });
    await tab.press('Download');
    const files = await unzipped(await tab.until('a download', () => tab.browser.executeScript(() => window.saved)));
    return Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes)]));
  }

  async function openPlugin(code) {
    const path = join(scratchFolder(), 'mine.ts');
    writeFileSync(path, code);
    await tab.go('editor');
    const input = await tab.until('the Editor', () =>
      tab.browser.findElement(By.css('[aria-label="Editor"] [accept]')),
    );
    await input.sendKeys(path);
  }

  test('trains, and goes on after a reload to the weights of an unbroken run', async () => {
    await draft(11);
    await tab.press('Train one iteration');
    await tab.reads(part('progress'), /Paused/);
    await tab.reads(STATUS, /^Iteration 1/);
    // While a run is live, this is what its worker opened.
    expect(await tab.text(part('device'))).toMatch(badge);

    await tab.browser.navigate().refresh();
    await tab.reads(STATUS, /^Iteration 1/);
    await tab.press('Resume');
    const resumed = await finishedRun('^1 · ');

    await tab.go('train');
    await tab.press('Train');
    const unbroken = await finishedRun('^2 · ');
    expect(String(resumed['metrics.jsonl']).trim().split('\n')).toHaveLength(4);
    expect(String(resumed['metrics.jsonl'])).toBe(String(unbroken['metrics.jsonl']));
    expect(resumed['model/model.safetensors'].equals(unbroken['model/model.safetensors'])).toBe(true);
  });

  test('trains on the CPU, and shows every view without an error', async () => {
    await tab.browser.executeScript(() => {
      window.errors = [];
      addEventListener('error', ({ message }) => window.errors.push(message));
      addEventListener('unhandledrejection', ({ reason }) => window.errors.push(String(reason)));
    });
    await draft(13, 'cpu');
    await tab.press('Train');
    await tab.reads(CONTROLS, /seed 13[^]*Finished/);
    const linksIn = (navigation) => `//nav[@aria-label="${navigation}"]/a`;
    const labelsIn = async (navigation) => (await tab.text(`nav[aria-label="${navigation}"] a`)).match(/.+/g) ?? [];
    const seen = new Set();
    async function follow(navigation, label) {
      await tab.click(`${linksIn(navigation)}[.="${label}"]`);
      await tab.reads(`nav[aria-label="${navigation}"] [aria-current]`, new RegExp(label));
      await tab.reads('main', /\w/);
      seen.add(await tab.browser.getTitle());
    }
    for (const place of await labelsIn('Places')) {
      await follow('Places', place);
      for (const view of await labelsIn('Views')) await follow('Views', view);
    }
    expect(seen.size).toBeGreaterThan(10);
    expect([await tab.browser.executeScript(() => window.errors), await tab.text(ALERT)]).toEqual([[], '']);
  });

  test('trains with a plugin', async () => {
    await draft(12);
    await openPlugin("export const estimator = (group) => (console.log('größe #%'), group.map((_, i) => i % 2));");
    await tab.reads('[role="log"]', /größe #%/);
    await tab.press('Train with it');
    const files = await finishedRun('seed 12');
    expect(JSON.parse(files['config.json']).algorithm.name).toBe('plugin');
    expect(String(files['plugin.ts'])).toContain('i % 2');
  });

  test('gives a plugin no network, no storage and no window', async () => {
    await openPlugin(`
      const url = '${tab.url}probe';
      const attempts = {
        request() { const request = new XMLHttpRequest(); request.open('GET', url, false); request.send(); },
        script: () => importScripts(url),
        evaluation: () => (0, eval)('1'),
        runs: () => indexedDB.open('gymlet'),
        page: () => parent.document,
      };
      fetch(url, { mode: 'no-cors' }).catch(() => {});
      for (const open of [() => new WebSocket(url.replace('http', 'ws')), () => new EventSource(url)]) try { open(); } catch {}
      for (const [name, attempt] of Object.entries(attempts)) try { attempt(); console.log(name, 'worked'); } catch { console.log(name, 'refused'); }
      console.log(origin);
      export const estimator = (group) => { for (const end = Date.now() + 300; Date.now() < end; ); return group.map(() => 0); };`);
    expect((await tab.reads('[role="log"]', /request/)).split('\n')).toEqual([
      ...['request', 'script', 'evaluation', 'runs', 'page'].map((name) => `${name} refused`),
      'null',
    ]);
    const probes = () => tab.requests.filter((url) => url.includes('probe'));
    expect(probes()).toEqual([]);
    // The page itself is heard, so the silence above means something.
    await tab.browser.executeScript(() => fetch('probe').then(() => null));
    expect(probes()).toHaveLength(1);
  });

  test('points at the line of a plugin’s fault, and stops its loop', async () => {
    const faults = [
      ['export function estimator(group: any[]) {\n  const best = 1;\n  return group.at(99).steps;\n}', /line 3: /],
      ['export const estimator = (group) => group.reverse().map(() => 0);', /cannot be changed/],
      [
        'export function estimator(group) {\n  Promise.reject(new Error("no luck"));\n  return group.map(() => 0);\n}',
        /line 2: A promise was rejected/,
      ],
      ['export const estimator = () => { while (true) {} };', /ran for over 5 seconds/],
    ];
    for (const [code, message] of faults) {
      await openPlugin(code);
      await tab.reads(ALERT, message);
    }
    await openPlugin("export const estimator = (group) => (console.log('again'), group.map(() => 0));");
    await tab.until('a plugin to run again', async () => /again/.test(await tab.text('[role="log"]')));
  });
});
