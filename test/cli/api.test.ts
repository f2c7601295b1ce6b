/** The built library, by its public names. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { unpackRun } from '../../src/training/files/run-archive.ts';
import { scratchFolder } from '../support/available.ts';
import { gymletJson } from '../support/program.ts';

const ROOT = join(import.meta.dirname, '../..');
const built = (path) => import(join(ROOT, 'dist', path));
const SHORT = { preset: 'alfworld-quick', device: 'cpu', set: { iterations: 2 } };

// A name that is listed here can never go.
it.each([
  ['library', 'gymlet', 'createTeam serverChat train'],
  ['plugin', 'plugin', 'OneStepEnv Random episodeTerm groupBy mean range scoreOf shares stepTerm sum variance'],
])('exports just these names from its %s, under Node, in a browser and in its types', async (file, types, names) => {
  const declared = readFileSync(join(ROOT, `src/api/${types}.d.ts`), 'utf8').match(
    /(?<=^export (function|class) )\w+/gm,
  );
  const found = [Object.keys(await built(`cli/${file}.js`)), Object.keys(await built(`browser/${file}.js`)), declared];
  expect(found.map((some) => some.sort().join(' '))).toEqual([names, names, names]);
});

it('trains as the command line does, and returns the run', async () => {
  const [{ train }, heard] = [await built('cli/library.js'), []];
  const { after, zip } = await train({ ...SHORT, onIteration: ({ iteration }) => heard.push(iteration) });
  const summary = await gymletJson([
    'train',
    '--preset',
    SHORT.preset,
    '--iterations',
    2,
    '--device',
    'cpu',
    '--out',
    scratchFolder(),
  ]);
  expect([heard, after.success]).toEqual([[1, 2], summary.after.success]);
  expect((await unpackRun(new Blob([zip]), 'test')).history.after).toEqual(after);
});

it('stops at its signal', async () => {
  const [{ train }, stop] = [await built('cli/library.js'), new AbortController()];
  await expect(train({ ...SHORT, signal: stop.signal, onIteration: () => stop.abort('Enough') })).rejects.toBe(
    'Enough',
  );
});

it.each([
  [{ iterations: 3 }, /no option iterations/],
  [{ set: { 'loss.kll': 1 } }, /"kll" is not a setting/],
  [{ plugin: Buffer.from('') }, /as the text of its file/],
  [
    { algorithm: 'plugin', set: { 'plugin.code': 'export const estimator = () => [];' } },
    /runs no code but its plugin option/,
  ],
])('refuses %j', async (options, message) => {
  await expect((await built('cli/library.js')).train({ ...SHORT, ...options })).rejects.toThrow(message);
});
