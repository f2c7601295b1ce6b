/** The built library, by its public names. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { findDawn } from '../../src/cli/dawn.ts';
import { pause } from '../../src/core/progress.ts';
import { unpackRun } from '../../src/training/files/run-archive.ts';
import { available, scratchFolder } from '../support/available.ts';
import { fileWith, gymletJson } from '../support/program.ts';
import { MINIMAL, MINIMAL_OPTIONS } from '../support/runs.ts';

const ROOT = join(import.meta.dirname, '../..');
const built = (path) => import(join(ROOT, 'dist', path));
const SHORT = { preset: 'alfworld-quick', device: 'cpu', set: { iterations: 2 } };

// A name that is listed here can never go.
it.each([
  ['library', 'gymlet', 'createTeam load serverChat train'],
  ['plugin', 'plugin', 'OneStepEnv Random episodeTerm groupBy mean range scoreOf shares stack stepTerm sum variance'],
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

describe('a run that does not finish', () => {
  const train = async (options) => (await built('cli/library.js')).train(options);
  const minimal = (set) => ({ ...MINIMAL_OPTIONS, set: { ...MINIMAL, ...set } });
  const runIn = ({ zip }) => unpackRun(new Blob([zip]), 'test');

  /** What `train` rejects with, and the run that it hands over. */
  async function cutShort(options) {
    let run;
    const reason = await train({ ...options, onUnfinished: (given) => (run = given) }).catch((error) => error);
    return { reason, ...run };
  }

  function stopAt(last) {
    const stop = new AbortController();
    return { signal: stop.signal, onIteration: ({ iteration }) => iteration === last && stop.abort('Enough') };
  }

  it('is handed over at a stop, and the package and the program take it to the same end and best', async () => {
    const { reason, metrics, zip } = await cutShort({ ...MINIMAL_OPTIONS, ...stopAt(1) });
    expect([reason, metrics.length]).toEqual(['Enough', 1]);
    const straight = await runIn(await train(MINIMAL_OPTIONS));
    const resumed = await runIn(await train({ resume: zip }));
    expect([resumed.weights, resumed.best.weights]).toEqual([straight.weights, straight.best.weights]);
    expect(resumed.best.history.metrics).toEqual(straight.best.history.metrics);

    const out = scratchFolder();
    await gymletJson(['train', '--resume', fileWith(Buffer.from(zip), 'run.zip'), '--out', out]);
    const lines = readFileSync(join(out, 'metrics.jsonl'), 'utf8').trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual(straight.history.metrics);
  });

  it('is handed over at a stop in the warm start', async () => {
    let stopped = {};
    // A stop that comes while it loads leaves no run.
    for (let patience = 200; !stopped.zip; patience *= 2) {
      stopped = await cutShort({ ...minimal({ 'warmStart.steps': 100_000 }), signal: AbortSignal.timeout(patience) });
    }
    const { history } = await runIn(stopped);
    expect([stopped.reason.name, history.warmSteps > 0, history.before]).toEqual(['TimeoutError', true, undefined]);
  });

  it('is handed over with every finished iteration when a plugin throws, and needs that plugin again', async () => {
    const plugin = `let groups = 0;
      export function estimator(group) {
        if (++groups > 20) throw new Error('Tired.');
        return group.map((_, i) => i);
      }`;
    const heard = [];
    const options = minimal({ iterations: 20, checkpointEvery: 100 });
    const { reason, metrics, zip } = await cutShort({ ...options, plugin, onIteration: (row) => heard.push(row) });
    expect([reason.message, heard.length > 0, metrics]).toEqual([expect.stringContaining('Tired.'), true, heard]);
    await expect(train({ resume: zip })).rejects.toThrow(/runs no code but its plugin option/);
    const iterations = heard.length + 1;
    expect((await train({ resume: zip, plugin, set: { iterations } })).metrics).toHaveLength(iterations);
  });

  it('is handed over as of its last checkpoint when it diverges', async () => {
    const failed = await cutShort(minimal({ 'optimizer.learningRate': 1e38 }));
    expect(failed.reason.message).toMatch(/not finite/);
    expect((await runIn(failed)).history).toMatchObject({ warmSteps: 3, metrics: [] });
  });

  it('pauses while onIteration’s promise is pending, and can be stopped there', async () => {
    const stop = new AbortController();
    const onIteration = () => new Promise(() => void pause(200).then(() => stop.abort('Enough')));
    const { reason, metrics } = await cutShort({ ...MINIMAL_OPTIONS, signal: stop.signal, onIteration });
    expect([reason, metrics.length]).toEqual(['Enough', 1]);
  });

  it('is not resumed with other settings, or from other bytes', async () => {
    const { zip: resume } = await cutShort({ ...MINIMAL_OPTIONS, ...stopAt(2) });
    await expect(train({ resume, set: { seed: 2 } })).rejects.toThrow(/"seed" is fixed/);
    await expect(train({ resume, set: { iterations: 1 } })).rejects.toThrow(/already run 2 iterations/);
    await expect(train({ resume, preset: 'alfworld-quick' })).rejects.toThrow(/Leave out preset/);
    await expect(train({ resume: 'run.zip' })).rejects.toThrow(/Pass a Uint8Array/);
    await expect(train({ resume: resume.slice(0, 500) })).rejects.toMatchObject({ name: 'InputError' });
  });

  it.runIf(available.gpu)('is handed over without a long step on the GPU, which ends quietly', async () => {
    const plugin = 'export const estimator = (group) => group.map((_, i) => i);';
    const stop = new AbortController();
    const { reason, metrics } = await cutShort({
      ...minimal({ 'rollout.tasks': 64, 'optimizer.minibatches': 16, 'optimizer.epochs': 4 }),
      plugin,
      device: 'gpu',
      signal: stop.signal,
      onIteration: () => void setTimeout(() => stop.abort('Enough'), 50),
    });
    // Vitest fails the run if the dropped step leaves a rejection unhandled.
    await pause(500);
    expect([reason, metrics.length < MINIMAL.iterations]).toEqual(['Enough', true]);
  });

  it.runIf(available.gpu)('goes on after its GPU is lost, to the same weights', async () => {
    const options = { ...MINIMAL_OPTIONS, device: 'gpu' };
    const whole = await runIn(await train(options));
    await findDawn();
    onTestFinished((await import('../support/faulty-gpu.js')).breakGpu('loss:55:software'));
    const printed = vi.spyOn(console, 'error').mockImplementation(() => undefined);
    onTestFinished(() => printed.mockRestore());
    expect((await runIn(await train(options))).weights).toEqual(whole.weights);
    expect(printed).toHaveBeenCalledWith(expect.stringMatching(/The GPU was lost .* Going on from iteration/));
  });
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
