import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { encodeLink } from '../../src/training/config/link.ts';
import { packRun } from '../../src/training/files/run-archive.ts';
import { available, fixture } from '../support/available.ts';
import { press, progressReads, statusReads } from '../support/browser.ts';
import { chooseFolder, downloadFolder, openView, restoreLibrary, withEachPage } from '../support/page-checks.ts';
import { fileWith } from '../support/program.ts';
import { minimalConfig } from '../support/runs.ts';
import { choicesIn, complete, serve } from '../support/servers.ts';

function runIn(path) {
  const folder = new RunFolder(path);
  const last = folder.readCheckpoint(folder.readConfig());
  return { last, best: folder.requireBest(last) };
}

describe.runIf(available.chromium)('the page’s saves', () => {
  let page;
  withEachPage((opened) => (page = opened), { expected: /status of 500/ });

  it('take in a folder with its best checkpoint, give both back, and ask the browser to keep them', async () => {
    await page.evaluate(() => void (navigator.storage.persist = async () => (window.wasAsked = true)));
    await openView(page, 'Runs');
    await chooseFolder(page, 'Import runs', fixture('run-format-3/checkpoint.safetensors'));
    await page.getByRole('alert').filter({ hasText: 'needs the files beside it' }).waitFor();
    await chooseFolder(page, 'Import a folder', fixture('run-format-3'));
    expect(runIn(await downloadFolder(page, 'Export'))).toEqual(runIn(fixture('run-format-3')));
    await page.waitForFunction(() => window.wasAsked);

    const manifest = await page.evaluate(async () =>
      (await fetch(document.querySelector('[rel=manifest]').href)).json(),
    );
    expect(manifest).toMatchObject({ name: 'Gymlet', display: 'standalone', start_url: './' });
  });

  it('open from a library of layout 2', async () => {
    await restoreLibrary(page, 2);
    await openView(page, 'Runs');
    expect(runIn(await downloadFolder(page, 'Export'))).toEqual(runIn(fixture('run-format-3')));
  });

  it('write as much at iteration 50,000 as at 500', async () => {
    const folder = new RunFolder(fixture('run-format-1'));
    const stored = folder.readCheckpoint(folder.readConfig());
    const written = [];
    await openView(page, 'Runs');
    for (const count of [500, 50_000]) {
      const metrics = Array.from({ length: count }, (_, i) => ({ ...stored.history.metrics[0], iteration: i + 1 }));
      const config = { ...stored.config, iterations: count + 2 };
      const zip = await packRun({ ...stored, config, history: { ...stored.history, metrics, after: undefined } });
      await chooseFolder(page, 'Import runs', fileWith(Buffer.from(await zip.arrayBuffer()), `at ${count}.zip`));
      await page
        .getByRole('listitem', { name: `at ${count}`, exact: true })
        .getByRole('button', { name: 'Open' })
        .click();
      await press(page, 'Step');
      await progressReads(page, 'Paused');
      await press(page, 'Stop');
      await progressReads(page, 'Stopped');
      const trainer = await vi.waitUntil(() => page.workers().find((worker) => worker.url().includes('trainer')));
      await trainer.evaluate(() => {
        const put = (globalThis.plainPut ??= IDBObjectStore.prototype.put);
        globalThis.written = 0;
        IDBObjectStore.prototype.put = function (value, key) {
          if (this.name !== 'groups') globalThis.written += value.byteLength ?? JSON.stringify(value).length;
          return put.call(this, value, key);
        };
      });
      await press(page, 'Resume');
      await progressReads(page, 'Finished');
      written.push(await trainer.evaluate(() => globalThis.written));
      await openView(page, 'Runs');
    }
    expect(written[0]).toBeGreaterThan(stored.weights.byteLength);
    expect(written[1] / written[0]).toBeLessThan(1.05);
  });

  it('keep every finished iteration when a judge fails', async () => {
    let isDown = false;
    const { url } = await serve(({ body }, response) =>
      isDown ? response.writeHead(500).end() : complete(response, JSON.stringify({ answer: choicesIn(body)[3] })),
    );
    const config = minimalConfig({
      iterations: 1000,
      checkpointEvery: 1000,
      'evaluation.every': 0,
      'judges.criteria': ['It is quick.'],
      chat: { provider: 'openai', url, model: 'judge', retries: 0, thinking: 0 },
    });
    await page.goto(`${page.url()}#dashboard?link=${await encodeLink({ preset: 'alfworld-quick', config })}`);
    await page.getByText('From the link').waitFor();
    await press(page, 'Train');
    await statusReads(page, /Iteration ([5-9]|\d\d)/);
    isDown = true;
    await progressReads(page, 'Failed');
    const [, finished] = /Iteration (\d+)/.exec(await page.getByRole('status').innerText());

    await page.reload();
    await openView(page, 'Runs');
    const lines = readFileSync(join(await downloadFolder(page, 'Export'), 'metrics.jsonl'), 'utf8')
      .trim()
      .split('\n');
    expect(lines).toHaveLength(Number(finished));
  });
});
