import { cpSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { decodeCheckpoint } from '../../src/training/files/checkpoint.ts';
import { untrainedPolicy } from '../../src/training/policy.ts';
import { weightsOf } from '../support/weights.ts';
import { available, fixture, scratchFolder } from '../support/available.ts';
import {
  copyOfRun,
  expectRefusal,
  fileWith,
  gymlet,
  gymletJson,
  INTERRUPTED,
  launch,
  POLITE_STOPS,
  readJson,
} from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const config = fileWith({ ...MINIMAL, checkpointEvery: 7 });
const trainArgs = (out, ...flags) => ['train', '--config', config, '--device', 'cpu', '--out', out, ...flags];

const metricsOf = (folder) =>
  existsSync(join(folder, 'metrics.jsonl'))
    ? readFileSync(join(folder, 'metrics.jsonl'), 'utf8').split('\n').slice(0, -1)
    : [];
const resultOf = (folder) => [metricsOf(folder), readFileSync(join(folder, 'model/model.safetensors'))];
const checkpointOf = (folder) => decodeCheckpoint(readFileSync(join(folder, 'checkpoint.safetensors')), folder);
const until = (condition) => vi.waitUntil(condition, { interval: 5, timeout: 120_000 });

describe('gymlet train', () => {
  const whole = scratchFolder();
  let summary;
  beforeAll(
    async () =>
      void (summary = await gymletJson(trainArgs(whole, '--iterations', 60, '--algorithm', 'gigpo', '--seed', 5))),
  );

  it.each([
    [0, 'before training'],
    [1, 'after the warm start'],
  ])('with %i steps of warm start, calls its first success the one %s', async (steps, when) => {
    const { stderr } = await gymlet(trainArgs(scratchFolder(), '--iterations', 1, '--set', `warmStart.steps=${steps}`));
    expect(stderr.match(/(?<=Held-out success )[^:]*/g)).toEqual([when, 'after training']);
  });

  it('writes the config, the metrics, the model and the summary', () => {
    const outcome = { success: expect.any(Number), byKind: { look: expect.any(Number), pick: expect.any(Number) } };
    expect(summary).toEqual(readJson(whole, 'summary.json'));
    expect(summary).toMatchObject({ format: 1, device: 'cpu', before: outcome, after: outcome });
    expect(summary.parameters).toBe(8 * readJson(whole, 'model/config.json').vocab_size + 2 * (192 + 192 + 16) + 8);
    expect(summary.seconds).toBeGreaterThan(0);
    expect(summary.maxLogprobGap).toBeLessThan(1e-4);
    expect(readJson(whole, 'config.json')).toMatchObject({ format: 1, seed: 5, algorithm: { name: 'gigpo' } });
    expect(metricsOf(whole).map((line) => JSON.parse(line).iteration)).toEqual([...Array(60).keys()].map((i) => i + 1));
  });

  it('gives the same run again from its config.json', async () => {
    const again = scratchFolder();
    await gymletJson(['train', '--config', join(whole, 'config.json'), '--device', 'cpu', '--out', again]);
    expect(resultOf(again)).toEqual(resultOf(whole));
  });

  it('is measured by gymlet eval as its summary says', async () => {
    expect(await gymletJson(['eval', whole, '--json', '--device', 'cpu'])).toEqual({ episodes: 6, ...summary.after });
  });

  it.each([...POLITE_STOPS, ['SIGKILL', null]])('ends the same when resumed after %s', async (signal, expected) => {
    const folder = scratchFolder();
    const { stop, ended } = launch(trainArgs(folder, '--iterations', 100000, '--algorithm', 'gigpo', '--seed', 5), {
      ipc: signal === 'disconnect',
    });
    await until(() => metricsOf(folder).length >= 9);
    stop(signal);
    expect((await ended).code).toBe(expected);
    if (expected) expect(checkpointOf(folder).history.metrics).toHaveLength(metricsOf(folder).length);
    // As if the kill had come in the middle of a line.
    writeFileSync(join(folder, 'metrics.jsonl'), '{"iter', { flag: 'a' });
    await gymletJson(['train', '--resume', folder, '--iterations', 60]);
    expect(resultOf(folder)).toEqual(resultOf(whole));
  });

  it('is saved when it is stopped in the warm start', async () => {
    const folder = scratchFolder();
    const { stop, ended } = launch(trainArgs(folder, '--set', 'warmStart.steps=100000'));
    await until(() => existsSync(join(folder, 'config.json')));
    stop();
    expect(await ended).toMatchObject({ code: INTERRUPTED, stderr: expect.stringContaining('Saved at iteration 0') });
    const { history } = checkpointOf(folder);
    expect([history.warmSteps > 0, history.before]).toEqual([true, undefined]);
  });

  it('starts again when it was killed before its first checkpoint', async () => {
    const folder = scratchFolder();
    cpSync(join(whole, 'config.json'), join(folder, 'config.json'));
    await gymletJson(['train', '--resume', folder, '--device', 'cpu']);
    expect(resultOf(folder)).toEqual(resultOf(whole));
  });

  it.each([
    [1e38, 2],
    [1e38, 1],
    [1e300, 1],
  ])('keeps a good checkpoint when a rate of %d diverges in %i minibatches', async (rate, minibatches) => {
    const folder = scratchFolder();
    const settings = [`optimizer.learningRate=${rate}`, `optimizer.minibatches=${minibatches}`, 'checkpointEvery=1'];
    const { code, stderr } = await gymlet(trainArgs(folder, ...settings.flatMap((setting) => ['--set', setting])));
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/not finite.*lower learning rate.*checkpoint .* is intact/),
    ]);
    expect(checkpointOf(folder).weights.every(Number.isFinite)).toBe(true);
    expect((await gymletJson(['eval', folder, '--json', '--device', 'cpu'])).episodes).toBe(6);
  });

  it('overwrites no run, and resumes none that is damaged or edited', async () => {
    const before = resultOf(whole);
    await expectRefusal(trainArgs(whole), /already holds config.json.*--resume/);
    await expectRefusal(['train', '--resume', whole, '--iterations', 3], /already run 60 iterations/);
    expect(resultOf(whole)).toEqual(before);

    const [cut, edited, bare] = [copyOfRun(whole), copyOfRun(whole), copyOfRun(whole)];
    truncateSync(join(cut, 'checkpoint.safetensors'), 30000);
    writeFileSync(join(edited, 'config.json'), JSON.stringify({ ...readJson(whole, 'config.json'), seed: 6 }));
    rmSync(join(bare, 'checkpoint.safetensors'));
    await expectRefusal(['train', '--resume', cut], /cut short/);
    await expectRefusal(['train', '--resume', edited], /"seed" in .* differs from the checkpoint's/);
    await expectRefusal(['train', '--resume', bare], /checkpoint.safetensors is missing/);
    for (const folder of [cut, edited, bare]) expect(resultOf(folder)).toEqual(before);
  });

  it.runIf(available.gpu)('trains on WebGPU, and stays there when it is resumed', async () => {
    const [straight, halved] = [scratchFolder(), scratchFolder()];
    const onGpu = ['train', '--config', config, '--device', 'gpu'];
    await gymletJson([...onGpu, '--out', straight, '--iterations', 2]);
    await gymletJson([...onGpu, '--out', halved, '--iterations', 1]);
    expect((await gymletJson(['train', '--resume', halved, '--iterations', 2])).device).toBe('gpu');
    expect(resultOf(halved)).toEqual(resultOf(straight));
  });

  it('resumes a stored run to the weights that the released engine reached, up to rounding', async () => {
    const folder = copyOfRun(fixture('run-format-1'));
    await gymletJson(['train', '--resume', folder, '--iterations', 6, '--device', 'cpu']);
    const reached = weightsOf(fixture('resumed-by-0.1.0.safetensors'));
    expect(weightsOf(join(folder, 'model/model.safetensors'))).toBeAllClose(reached, 1e-5);
    expect(weightsOf(fixture('run-format-1/model/model.safetensors'))).not.toBeAllClose(reached, 1e-3);
  });

  it('opens, plays and resumes a run stored in format 1', async () => {
    const folder = copyOfRun(fixture('run-format-1'));
    const stored = { summary: readJson(folder, 'summary.json'), result: resultOf(folder) };
    expect(await gymletJson(['eval', folder, '--json', '--device', 'cpu'])).toMatchObject(stored.summary.after);
    expect(await gymletJson(['train', '--resume', folder])).toEqual(stored.summary);
    expect(resultOf(folder)).toEqual(stored.result);

    await gymletJson(['train', '--resume', folder, '--iterations', stored.summary.iterations + 1]);
    expect(metricsOf(folder)).toEqual([...stored.result[0], expect.any(String)]);
  });

  it.each([
    'twenty-questions',
    'bandit',
    'maths',
    'problems',
    'webshop',
    'catalogue',
    'scienceworld',
    'tau-bench',
    'tau-files',
    'own-task',
  ])('opens and resumes a stored run of %s, in the same words', async (env) => {
    const folder = copyOfRun(fixture(`${env}-format-1`));
    const stored = { summary: readJson(folder, 'summary.json'), result: resultOf(folder) };
    const { config, vocabulary } = checkpointOf(folder);
    expect(untrainedPolicy(config).vocabulary).toEqual(vocabulary);
    expect(await gymletJson(['eval', folder, '--json', '--device', 'cpu'])).toMatchObject(stored.summary.after);
    // Some of these runs learned nothing, which a summary now says.
    expect({ ...(await gymletJson(['train', '--resume', folder])), warning: undefined }).toEqual(stored.summary);
    expect(resultOf(folder)).toEqual(stored.result);
    expect((await gymletJson(['train', '--resume', folder, '--iterations', 3])).iterations).toBe(3);
  });

  it('refuses a checkpoint from a later release', async () => {
    const folder = copyOfRun(whole);
    const path = join(folder, 'checkpoint.safetensors');
    writeFileSync(path, readFileSync(path, 'latin1').replace('\\"format\\":3', '\\"format\\":4'), 'latin1');
    await expectRefusal(['train', '--resume', folder], /has format 4.*Update Gymlet/);
  });
});

describe('gymlet train refuses, and writes nothing', () => {
  const preset = ['--preset', 'alfworld-quick'];
  const oversized = fileWith('');
  truncateSync(oversized, 400 * 2 ** 20 + 1);

  it.each([
    [[], /--preset NAME, --config FILE, --from RUN or --resume DIR/],
    [['--preset', 'nope'], /no preset "nope". Use one of: .*alfworld-small/],
    [[...preset, '--algorithm', 'nope'], /no algorithm "nope".*beacon/],
    [[...preset, '--iterations', '1.5'], /whole number/],
    [[...preset, '--device', 'tpu'], /auto, gpu, cpu/],
    [[...preset, '--iteration', '3'], /Did you mean --iterations/],
    [[...preset, '--set', 'loss.kl'], /not path=value/],
    [[...preset, '--set', 'rollout.groupSize=1'], /rollout.groupSize: use a whole number from 2/],
    [[...preset, '--config', config], /cannot be used with/],
    [['--config', 'missing.json'], /missing.json: it does not exist/],
    [['--config', fileWith('{"seed": 1,}')], /not valid JSON/],
    [['--config', oversized], /larger than the limit of 400 MB/],
  ])('bad input (%#)', async (flags, message) => {
    const out = join(scratchFolder(), 'run');
    await expectRefusal(['train', ...flags, '--out', out], message);
    expect(existsSync(out)).toBe(false);
  });

  // Elsewhere the adapter does not come through Vulkan, and cannot be hidden.
  it.runIf(process.platform === 'linux')('a GPU that is not there', async () => {
    const out = join(scratchFolder(), 'run');
    const env = { VK_ICD_FILENAMES: join(out, 'none.json'), LD_LIBRARY_PATH: '' };
    await expectRefusal(['train', ...preset, '--device', 'gpu', '--out', out], /No WebGPU adapter.*"cpu"/, { env });
    expect(existsSync(out)).toBe(false);
  });
});
