import { beforeAll, describe, expect, it, vi } from 'vitest';
import { pause } from '../../src/core/progress.ts';
import { GpuFailure } from '../../src/kernels/recovery.ts';
import { Driver } from '../../src/training/drive.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';
import { choicesIn, complete, serve } from '../support/servers.ts';

/** Such as `warmStart 2`, or `learning 0` once the warm start is measured. */
function momentOf({ history: { warmSteps, before, metrics, after } }) {
  if (after) return 'finished';
  return before ? `learning ${metrics.length}` : `warmStart ${warmSteps}`;
}

const resultOf = ({ weights, history }) => ({ weights, metrics: history.metrics, after: history.after });

/** `onStep` hears each moment. `beforeReset` hears the latest whenever episodes begin, and may fail or stall them. */
function driven({ onStep, beforeReset, onPause, isBest = () => false, ...job } = {}) {
  const stop = new AbortController();
  const seen = { saves: [], plans: [], notes: [], closed: 0 };
  const driver = new Driver({
    config: minimalConfig(),
    device: 'auto',
    platform: { signal: stop.signal, note: (text) => seen.notes.push(text) },
    async withResources(plan, work) {
      seen.plans.push(plan);
      const local = new LocalEnvBatch();
      const envs = {
        async reset(...args) {
          if (driver.run) await beforeReset?.(momentOf(driver.run));
          return local.reset(...args);
        },
        step: (moves) => local.step(moves),
      };
      return work({ device: await open('cpu'), envs }).finally(() => seen.closed++);
    },
    store: {
      isBest: (run) => isBest(momentOf(run)),
      save: (checkpoint, isClosing) => void seen.saves.push(`${momentOf(checkpoint)}${isClosing ? ', closing' : ''}`),
    },
    listener: { onStep: (run) => onStep?.(momentOf(run)), onPause },
    ...job,
  });
  return Object.assign(seen, { driver, stop: () => stop.abort() });
}

/** Fails the step after each of these moments, once for each time that it is listed. */
const failingAfter = (moments, error) => (moment) => {
  if (moment !== moments[0]) return;
  moments.shift();
  throw error;
};

let straight;
beforeAll(async () => {
  const run = startRun(await open('cpu'), minimalConfig());
  await finish(run);
  straight = resultOf(await run.checkpoint());
});

it('ends as a bare loop does, and saves on schedule, at a best and on request', async () => {
  const { driver, saves } = driven({
    isBest: (moment) => moment === 'learning 3',
    onStep: (moment) => moment === 'warmStart 1' && driver.requestSave(),
  });
  expect(resultOf(await driver.complete())).toEqual(straight);
  expect(saves).toEqual(['warmStart 1', 'learning 0', 'learning 2', 'learning 3', 'learning 4', 'finished, closing']);
});

describe('a stop', () => {
  it.each(['warmStart 2', 'learning 1', 'learning 2'])('at %s saves once, and goes on to the same end', async (at) => {
    const { driver, saves, stop } = driven({ onStep: (moment) => moment === at && stop() });
    const checkpoint = await driver.complete();
    expect(saves.filter((save) => save.startsWith(at))).toEqual([`${at}, closing`]);
    expect(resultOf(await driven({ checkpoint }).driver.complete())).toEqual(straight);
  });

  it('waits for a step that cannot be dropped', async () => {
    const { driver, saves, stop } = driven({
      async beforeReset(moment) {
        if (moment !== 'learning 0') return;
        stop();
        await pause(700);
      },
    });
    await driver.complete();
    expect(saves.at(-1)).toBe('learning 1, closing');
  });

  it('does not wait for a load that never ends', async () => {
    const { driver, saves, stop } = driven({ withResources: () => new Promise(() => stop()) });
    expect([await driver.complete(), saves]).toEqual([undefined, []]);
  });

  it('ends a rest', async () => {
    const { driver, saves, stop } = driven({ effort: 1e-5, onStep: () => void setTimeout(stop, 10) });
    await driver.complete();
    expect(saves).toEqual(['warmStart 1, closing']);
  });
});

describe('a step that can be dropped', () => {
  async function judgedConfig() {
    const { url } = await serve(({ body }, reply) => complete(reply, JSON.stringify({ answer: choicesIn(body)[0] })));
    const chat = { provider: 'openai', url, model: 'judge', retries: 0, thinking: 0 };
    return minimalConfig({ 'judges.criteria': ['It is quick.'], chat });
  }

  it('is dropped after a stop if it never ends, and its resources are closed', async () => {
    const seen = driven({
      config: await judgedConfig(),
      beforeReset: (moment) => moment === 'learning 1' && new Promise(() => seen.stop()),
    });
    expect(momentOf(await seen.driver.complete())).toBe('learning 1');
    expect([seen.saves.at(-1), seen.closed]).toEqual(['learning 1, closing', 1]);
  });

  it.each(['warmStart 2', 'learning 1'])('fails with %s saved', async (at) => {
    const error = new Error('The server has gone.');
    const { driver, saves } = driven({ config: await judgedConfig(), beforeReset: failingAfter([at], error) });
    await expect(driver.complete()).rejects.toBe(error);
    expect(saves.at(-1)).toBe(`${at}, closing`);
  });
});

it('saves nothing of a failed step that cannot be dropped', async () => {
  const error = new Error('Broken.');
  const { driver, saves } = driven({ beforeReset: failingAfter(['learning 3'], error) });
  await expect(driver.complete()).rejects.toBe(error);
  expect(saves.at(-1)).toBe('learning 2');
});

it('saves the finished step when the listener fails', async () => {
  const error = new Error('Broken.');
  const { driver, saves } = driven({ onStep: failingAfter(['learning 1'], error) });
  await expect(driver.complete()).rejects.toBe(error);
  expect(saves.at(-1)).toBe('learning 1, closing');
});

it('pauses with a save, steps to the end of an iteration, and goes on to the same end', async () => {
  const pauses = [];
  const { driver, saves } = driven({
    onStep: (moment) => moment === 'warmStart 1' && driver.setPace('pause'),
    onPause: () => void pauses.push(saves.at(-1)),
  });
  const completed = driver.complete();
  await vi.waitUntil(() => pauses.length === 1, { timeout: 60_000 });
  expect(momentOf(driver.run)).toBe('warmStart 1');
  driver.setPace('step');
  await vi.waitUntil(() => pauses.length === 2, { timeout: 60_000 });
  driver.setPace('run');
  expect(resultOf(await completed)).toEqual(straight);
  expect(pauses).toEqual(['warmStart 1', 'learning 1']);
});

describe('a lost GPU', () => {
  const lost = new GpuFailure('reset', 2 ** 30);

  it.each([
    ['warmStart 2', 0],
    ['learning 3', 2],
  ])('after %s is replaced, and the run ends the same', async (at, iteration) => {
    const { driver, plans, notes } = driven({ device: 'gpu', beforeReset: failingAfter([at], lost) });
    expect(resultOf(await driver.complete())).toEqual(straight);
    expect(plans).toEqual([{ choice: 'gpu' }, { choice: 'gpu', submissionWork: 2 ** 29 }]);
    expect(notes).toEqual([`The GPU was lost (reset). Going on from iteration ${iteration}.`]);
  });

  it('is given up at the third loss in a row, for the CPU if the device is auto', async () => {
    const thrice = () => failingAfter(Array(3).fill('learning 1'), lost);
    await expect(driven({ device: 'gpu', beforeReset: thrice() }).driver.complete()).rejects.toBe(lost);
    const { driver, plans } = driven({ beforeReset: thrice() });
    await driver.complete();
    expect(plans.at(-1)).toEqual({ choice: 'auto', gpuFailure: 'reset' });
  });

  it('is tried afresh once a further step is saved, in the warm start too', async () => {
    const { driver } = driven({
      device: 'gpu',
      onStep: () => driver.requestSave(),
      beforeReset: failingAfter(['warmStart 1', 'warmStart 1', 'warmStart 2', 'warmStart 2'], lost),
    });
    expect(resultOf(await driver.complete())).toEqual(straight);
  });
});

it.each([
  ['cpu', 'auto', false, 'cpu'],
  ['gpu', 'auto', false, 'auto'],
  ['gpu', 'auto', true, 'gpu'],
  ['gpu', 'cpu', true, 'cpu'],
])('resumes a run of the %s, given %s and insistsOnGpu %s, on %s', async (stored, device, insistsOnGpu, choice) => {
  const checkpoint = { ...(await startRun(await open('cpu'), minimalConfig()).checkpoint()), device: stored };
  const { driver, plans, stop } = driven({ checkpoint, device, insistsOnGpu, onStep: () => stop() });
  await driver.complete();
  // With a demand, timing could move it to the other device.
  expect(plans).toEqual([{ choice, demand: undefined }]);
});
