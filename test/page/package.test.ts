/** The package's browser build, in a page of its own. */
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { available } from '../support/available.ts';
import { openSite } from '../support/browser.ts';
import { MINIMAL_OPTIONS } from '../support/runs.ts';

const BUILD = join(import.meta.dirname, '../../dist/browser');

describe.runIf(available.chromium)('the package in a browser', () => {
  let site, page;
  beforeAll(async () => {
    site = await openSite({ webgpu: false });
    ({ page } = await site.visit());
    await page.context().route('**/package/*', (route) => {
      const path = join(BUILD, route.request().url().split('/').at(-1));
      return route.fulfill({ path });
    });
    // As text, because Vitest rewrites an import.
    await page.evaluate(`import('${site.url}package/library.js').then(({ train }) => void (window.train = train))`);
  });
  afterAll(() => site?.close());

  it.each(['a stop', 'a failure'])('hands over the run after %s, and resumes it to the same end', async (how) => {
    const { reason, kept, resumed, straight } = await page.evaluate(
      async ([options, how]) => {
        const stop = new AbortController();
        let unfinished;
        const reason = await window
          .train({
            ...options,
            signal: stop.signal,
            onIteration() {
              if (how === 'a failure') throw new Error('Enough');
              stop.abort('Enough');
            },
            onUnfinished: (run) => (unfinished = run),
          })
          .catch((error) => error.message ?? error);
        const resumed = await window.train({ resume: unfinished.zip });
        const straight = await window.train(options);
        return { reason, kept: unfinished.metrics.length, resumed: resumed.metrics, straight: straight.metrics };
      },
      [MINIMAL_OPTIONS, how],
    );
    expect([reason, kept, straight.length]).toEqual(['Enough', 1, 4]);
    expect(resumed).toEqual(straight);
  });

  it.each([true, false])('stops in a warm start that has no end (onUnfinished: %s)', async (wantsRun) => {
    const reason = await page.evaluate(
      ([options, wantsRun]) =>
        window
          .train({
            ...options,
            set: { ...options.set, 'warmStart.steps': 100_000 },
            signal: AbortSignal.timeout(2000),
            onUnfinished: wantsRun ? () => undefined : undefined,
          })
          .catch((error) => error.name),
      [MINIMAL_OPTIONS, wantsRun],
    );
    expect(reason).toBe('TimeoutError');
  });
});
