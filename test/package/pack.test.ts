/** Packing builds again, so this cannot run beside the suites that use the build. */
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { join } from 'node:path';
import { build, createServer, preview } from 'vite';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ISOLATION_HEADERS } from '../../src/core/isolation.ts';
import { available, scratchFolder } from '../support/available.ts';
import { expectProgramWorks, installed, ROOT, run, visit } from '../support/package.ts';
import { fileWith, readJson } from '../support/program.ts';
import { serveTeam } from '../support/servers.ts';

describe.runIf(available.chromium)('from npm pack', () => {
  let app;
  beforeAll(async () => {
    const folder = scratchFolder();
    await run(ROOT, 'npm', 'pack', '--pack-destination', folder);
    app = await installed(join(folder, readdirSync(folder)[0]));
    cpSync(join(app, 'node_modules/gymlet/examples'), join(app, 'examples'), { recursive: true });
  });
  const example = async (name, ...args) =>
    JSON.parse(await run(app, process.execPath, `examples/${name}/train.mjs`, ...args));

  it('trains, exports, and serves the page', () => expectProgramWorks(app));

  it('depends on all that its program imports, but for the benchmark’s peers', () => {
    const folder = join(app, 'node_modules/gymlet');
    const { dependencies, optionalDependencies } = readJson(folder, 'package.json');
    const code = readdirSync(join(folder, 'dist/cli'))
      .map((name) => readFileSync(join(folder, 'dist/cli', name), 'utf8'))
      .join('\n');
    const imported = new Set(
      [...code.matchAll(/(?:^import (?:[^;]* from )?|\bimport\()"(?!\.|node:)((?:@[^/"]+\/)?[^/"]+)/gm)].map(
        ([, name]) => name,
      ),
    );
    const peers = ['@jax-js/jax', '@tensorflow/tfjs-core', '@tensorflow/tfjs-backend-webgpu', 'core-js'];
    expect([...imported].filter((name) => !builtinModules.includes(name)).sort()).toEqual(
      [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers].sort(),
    );
  });

  it('runs the three examples', async () => {
    const [estimator, environment] = await Promise.all([example('new-estimator'), example('new-environment')]);
    expect(estimator.own).toBeGreaterThan(estimator.warmStart + 0.15);
    expect(environment.after).toBeGreaterThan(environment.before + 0.3);
    expect(await example('langmarl-team', `${(await serveTeam()).url}/v1`)).toMatchObject({
      Ben: 'Copy the number that you hear.',
    });
  });

  it('has types that check the examples, and refuse a wrong call', async () => {
    fileWith("import { train } from 'gymlet';\n// @ts-expect-error\nawait train({ preset: 1 });", 'wrong.ts', app);
    const files = ['wrong.ts', 'examples/new-estimator/estimator.ts', 'examples/new-environment/environment.ts'];
    expect(
      await run(
        app,
        join(ROOT, 'node_modules/.bin/tsc'),
        '--strict',
        '--noEmit',
        '--module',
        'nodenext',
        '--target',
        'es2022',
        ...files,
      ),
    ).toBe('');
  });

  it('trains on rows, and a built page then classifies as one types, without fetching the trainer', async () => {
    expect((await example('classify-as-you-type')).imitation).toBeGreaterThan(0.9);
    const config = { configFile: false, root: join(app, 'examples/classify-as-you-type'), logLevel: 'error' };
    await build(config);
    const server = await preview({ ...config, preview: { port: 0 } });
    onTestFinished(() => server.close());
    const page = await visit(server.resolvedUrls.local[0]);
    for (const [text, label] of [
      ['It is so cold upstairs', 'heating'],
      ['Play some jazz!', 'music'],
    ]) {
      await page.getByRole('textbox').fill(text);
      await page.getByRole('listitem').first().filter({ hasText: label }).waitFor();
    }
    const fetched = await page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .map(({ name }) => name)
        .join(),
    );
    expect(fetched).toContain('ask.worker');
    expect(fetched).not.toContain('train.worker');
  });

  it.each(['served', 'built'])('trains in the workers of a Vite app that is %s', async (how) => {
    const config = { configFile: false, root: join(app, 'examples/vite-app'), logLevel: 'error' };
    // One has the headers that allow threads, and one has none.
    if (how === 'built') await build(config);
    const server =
      how === 'built'
        ? await preview({ ...config, preview: { port: 0, headers: ISOLATION_HEADERS } })
        : await (await createServer({ ...config, server: { port: 0 } })).listen();
    onTestFinished(() => server.close());
    const page = await visit(server.resolvedUrls.local[0]);
    const result = await page.getByRole('status').filter({ hasText: 'went from' }).innerText();
    const [before, after] = result.match(/[\d.]*\d/g).map(Number);
    expect(after).toBeGreaterThan(before + 0.15);
  });
});
