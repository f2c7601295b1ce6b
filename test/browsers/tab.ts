/** The built site in a browser, and what a person does with it. */
import { join } from 'node:path';
import { By, error } from 'selenium-webdriver';
import { preview } from 'vite';
import { afterAll, beforeAll } from 'vitest';

const PATIENCE = Number(process.env.GYMLET_PATIENCE ?? 120_000);
const POLL_MILLISECONDS = 100;

class Tab {
  /** `requests` is every address that the site's server has been asked for. */
  constructor(browser, url, requests) {
    this.requests = requests;
    this.browser = browser;
    this.url = url;
  }

  /** A page that is being drawn or reloaded refuses commands for a moment. A wait that fails shows what the page says. */
  async until(what, attempt) {
    let refusal = '';
    const tried = () => attempt().catch((cause) => void (refusal = cause.message));
    try {
      return await this.browser.wait(tried, PATIENCE, undefined, POLL_MILLISECONDS);
    } catch (cause) {
      if (!(cause instanceof error.TimeoutError)) throw cause;
      throw new Error(`Waited in vain for ${what}. ${refusal}\nThe page says:\n${await this.text('body')}`, { cause });
    }
  }

  text(selector) {
    return this.browser.executeScript(
      (selector) =>
        [...document.querySelectorAll(selector)]
          .filter((element) => element.checkVisibility())
          .map((element) => element.innerText)
          .join('\n'),
      selector,
    );
  }

  /** An alert that was not expected ends the wait at once, with its words: a shader's error, say. */
  async reads(selector, pattern) {
    const text = await this.until(`${pattern} in ${selector}`, async () => {
      const shown = await this.text(selector);
      return pattern.test(shown) ? shown : selector !== ALERT && this.text(ALERT);
    });
    if (!pattern.test(text)) throw new Error(`The page alerts: ${text}`);
    return text;
  }

  /** Views that were visited stay in the page, hidden. */
  async find(xpath) {
    for (const element of await this.browser.findElements(By.xpath(xpath))) {
      if (await element.isDisplayed()) return element;
    }
  }

  click(xpath) {
    return this.until(xpath, async () => (await (await this.find(xpath)).click(), true));
  }

  press(name) {
    return this.click(`//button[normalize-space()="${name}"][not(@disabled or @aria-disabled="true")]`);
  }

  go(place) {
    return this.browser.executeScript((place) => (location.hash = place), place);
  }
}

export const ALERT = '[role="alert"]';

/** Gives `take` the site on its first visit. As on a static host, it gets its isolation from its service worker. */
export function withTab(start, take) {
  let server, browser;
  beforeAll(async () => {
    const requests = [];
    const listen = ({ middlewares }) =>
      void middlewares.use((request, _, next) => (requests.push(request.url), next()));
    server = await preview({
      configFile: false,
      base: '/some/sub-path/',
      build: { outDir: join(import.meta.dirname, '../../dist/site') },
      preview: { host: '127.0.0.1', port: 0 },
      appType: 'mpa',
      plugins: [{ name: 'test', configurePreviewServer: listen }],
    });
    browser = await start();
    await browser.manage().setTimeouts({ script: PATIENCE });
    await browser.manage().window().setRect({ width: 1440, height: 1000 });
    const tab = new Tab(browser, server.resolvedUrls.local[0], requests);
    await browser.get(tab.url);
    await tab.until('isolation', () => browser.executeScript(() => crossOriginIsolated));
    take(tab);
  });
  afterAll(async () => {
    await browser?.quit();
    await server?.close();
  });
}
