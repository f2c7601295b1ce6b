/** The package, installed outside the checkout. This needs the npm registry, and packing builds again. */
import { execFile, spawn } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { build, createServer, preview } from 'vite';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { QUIET_FLAGS } from '../../scripts/find-chromium.ts';
import { ISOLATION_HEADERS } from '../../src/core/isolation.ts';
import { available, scratchFolder } from '../support/available.ts';
import { changeSettings, LOOPBACK_ONLY, press, progressReads } from '../support/browser.ts';
import { fileWith, readJson } from '../support/program.ts';
import { serveTeam } from '../support/servers.ts';
import { addressOf } from '../support/serving.ts';

const ROOT = join(import.meta.dirname, '../..');
/** As in a person's shell, and not within `npm run`. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache))|INIT_CWD|NODE_ENV|VITEST)/.test(name),
  ),
);
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 24 })).stdout;

async function installed(spec) {
  const app = scratchFolder();
  fileWith({ private: true, type: 'module' }, 'package.json', app);
  await run(app, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', spec);
  return app;
}

async function visit(url) {
  const browser = await chromium.launch({
    executablePath: available.chromium,
    args: [...QUIET_FLAGS, LOOPBACK_ONLY, '--disable-gpu'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ reducedMotion: 'reduce' });
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return page;
}

async function expectProgramWorks(app) {
  const program = join(app, 'node_modules/.bin/gymlet');
  const summary = JSON.parse(
    await run(
      app,
      program,
      'train',
      '--preset',
      'alfworld-quick',
      '--iterations',
      '2',
      '--device',
      'cpu',
      '--out',
      'run',
    ),
  );
  expect(summary.iterations).toBe(2);
  await run(app, program, 'export', 'run', '--to', 'trl', '--out', 'trl');
  expect(existsSync(join(app, 'trl/gymlet/train_trl.py'))).toBe(true);

  const page = await visit(await addressOf(spawn(program, ['ui', '--port', '0'], { cwd: app })));
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
  await page.getByLabel('Preset').selectOption('alfworld-quick');
  await changeSettings(page, { 'Run/Iterations': 2 });
  await press(page, 'Train');
  await progressReads(page, 'Finished');
}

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

it.runIf(available.chromium)(
  'installs from a git URL alike, as of the last commit',
  async () => {
    await expectProgramWorks(await installed(`git+file://${ROOT}`));
  },
  600_000,
);
