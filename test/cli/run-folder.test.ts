import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { shellWord } from '../../src/cli/output.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { fixture, scratchFolder } from '../support/available.ts';
import { modelFolder } from '../support/pretrained.ts';
import {
  copyOfRun,
  expectRefusal,
  fileWith,
  gymlet,
  gymletJson,
  INTERRUPTED,
  launch,
  readJson,
} from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';
import { choicesIn, complete, serve } from '../support/servers.ts';

const trainArgs = (config, out) => ['train', '--config', fileWith(config), '--device', 'cpu', '--out', out];
const evaluated = (...args) => gymletJson(['eval', ...args, '--json', '--device', 'cpu']);
const metricsOf = (folder) =>
  existsSync(join(folder, 'metrics.jsonl'))
    ? readFileSync(join(folder, 'metrics.jsonl'), 'utf8').split('\n').slice(0, -1).map(JSON.parse)
    : [];
const weightsOf = (folder) => readFileSync(join(folder, 'model/model.safetensors'), 'base64');
const savedIterations = (path) =>
  new RunFolder(path).readCheckpoint(new RunFolder(path).readConfig()).history.metrics.length;
const until = (condition) => vi.waitUntil(condition, { interval: 5, timeout: 120_000 });

function contentsOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'base64')]));
}

describe('a run that gets worse', () => {
  const folder = scratchFolder();
  const config = {
    ...MINIMAL,
    iterations: 6,
    checkpointEvery: 100,
    env: { ...MINIMAL.env, maxSteps: 12 },
    warmStart: { steps: 25, learningRate: 0.02 },
    optimizer: { minibatches: 2, learningRate: 0.2 },
    evaluation: { episodes: 30, every: 1 },
  };
  let rates;
  beforeAll(async () => {
    const { before } = await gymletJson(trainArgs(config, folder));
    rates = [before, ...metricsOf(folder).map(({ heldOut }) => heldOut)].map(({ success }) => success);
    expect(rates.at(-1)).toBeLessThan(Math.max(...rates));
  });

  it('keeps its best checkpoint through an export and a resume', async () => {
    const zip = join(scratchFolder(), "Ada's run.zip");
    expect((await gymlet(['export', folder, '--out', zip])).stderr).toContain(`--resume ${shellWord(zip)}\n`);
    await gymletJson(['train', '--resume', zip]);
    expect((await evaluated(zip.slice(0, -4), '--best')).success).toBe(Math.max(...rates));
    expect((await evaluated(zip.slice(0, -4))).success).toBe(rates.at(-1));
  });

  it('goes on from its best checkpoint, as a zip or as the file itself, to the same end', async () => {
    const zip = join(scratchFolder(), 'best.zip');
    await gymlet(['export', folder, '--best', '--out', zip]);
    const at = rates.indexOf(Math.max(...rates));
    const stopped = await gymletJson(['train', '--resume', zip, '--iterations', at]);
    expect([stopped.iterations, stopped.after.success]).toEqual([at, rates[at]]);
    const out = scratchFolder();
    await gymletJson(['train', '--resume', join(folder, 'best.safetensors'), '--out', out]);
    expect(weightsOf(out)).toBe(weightsOf(folder));
  });

  const replaced = (from, to) => (bytes) => Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1');
  it.each([
    ['zeros', 'checkpoint', (bytes) => bytes.fill(0, bytes.length - 20_000)],
    ['bytes that are no numbers', 'checkpoint', (bytes) => bytes.fill(0xff, bytes.length - 64)],
    ['no copies', 'checkpoint', replaced('[\\"reference\\"]', `[${' '.repeat(13)}]`)],
    ['zeros', 'best', (bytes) => bytes.fill(0, bytes.length - 20_000)],
  ])('is not resumed with %s in %s.safetensors, and nothing is overwritten', async (_, name, damage) => {
    const copy = copyOfRun(folder);
    const path = join(copy, `${name}.safetensors`);
    writeFileSync(path, damage(readFileSync(path)));
    const before = contentsOf(copy);
    await expectRefusal(['train', '--resume', copy, '--iterations', 9], `${path} is damaged: its checksum`);
    expect(contentsOf(copy)).toEqual(before);
  });

  it.each(['checkpoint.safetensors', 'model/model.safetensors'])(
    'is measured rightly with %s damaged',
    async (name) => {
      const copy = copyOfRun(folder);
      const bytes = readFileSync(join(copy, name));
      writeFileSync(join(copy, name), bytes.fill(0, bytes.length - 8000));
      const { stdout, stderr } = await gymlet(['eval', copy, '--json', '--device', 'cpu']);
      expect([JSON.parse(stdout).success, stderr]).toEqual([rates.at(-1), expect.stringContaining(basename(name))]);
    },
  );
});

it('a folder takes one writer at a time, and a stopped run says how to go on', async () => {
  const folder = join(scratchFolder(), 'my run');
  const { stop, ended } = launch(trainArgs({ ...MINIMAL, iterations: 1e6 }, folder));
  await until(() => metricsOf(folder).length > 2);
  await expectRefusal(['train', '--resume', folder], /is in use: process \d+ .* has locked it/);
  stop();
  expect(await ended).toMatchObject({ code: INTERRUPTED, stderr: expect.stringContaining(`--resume '${folder}'\n`) });
  expect(readdirSync(folder).filter((name) => name.startsWith('.'))).toEqual([]);
});

describe('every finished iteration is kept', () => {
  const config = { ...MINIMAL, iterations: 8, checkpointEvery: 100, evaluation: { episodes: 2, every: 0 } };

  /** After `lastIteration` of the run in `folder`, it does `fail`. */
  async function judged(folder, lastIteration, fail) {
    const { url } = await serve(({ body }, response) => {
      if (metricsOf(folder).length >= lastIteration) return fail(response);
      const choices = choicesIn(body);
      complete(response, JSON.stringify({ answer: choices[JSON.stringify(body.messages).length % choices.length] }));
    });
    const chat = { provider: 'openai', url, model: 'judge', retries: 0, thinking: 0 };
    return { ...config, chat, judges: { criteria: ['It is quick.'] } };
  }

  it('when a judge answers 500, and the run goes on with the judge at another address', async () => {
    const [folder, straight] = [scratchFolder(), scratchFolder()];
    const { code, stderr } = await gymlet(
      trainArgs(await judged(folder, 5, (reply) => reply.writeHead(500).end()), folder),
    );
    expect([code, stderr, savedIterations(folder)]).toEqual([
      1,
      expect.stringMatching(/iteration 5[^]*error: .*500/),
      5,
    ]);

    const working = await judged(straight, Infinity);
    await expectRefusal(['train', '--resume', folder, '--set', 'seed=2'], /"seed" is fixed/);
    await gymletJson(['train', '--resume', folder, '--set', `chat.url=${working.chat.url}`]);
    await gymletJson(trainArgs(working, straight));
    expect(weightsOf(folder)).toBe(weightsOf(straight));
  });

  it('at Ctrl-C while a judge never answers', async () => {
    const folder = scratchFolder();
    const started = launch(trainArgs(await judged(folder, 3, () => started.stop()), folder));
    expect([(await started.ended).code, savedIterations(folder)]).toEqual([INTERRUPTED, 3]);
  });

  it('when a plugin throws', async () => {
    const folder = scratchFolder();
    const plugin = fileWith(
      `let groups = 0;
      export function estimator(group) {
        if (++groups > 20) throw new Error('Tired.');
        return group.map((_, i) => i);
      }`,
      'tired.ts',
    );
    const { stderr } = await gymlet([...trainArgs(config, folder), '--plugin', plugin]);
    expect(stderr).toContain('Tired.');
    expect(metricsOf(folder).length).toBeGreaterThan(1);
    expect(savedIterations(folder)).toBe(metricsOf(folder).length);
  });
});

describe('a run with a large task file', () => {
  const folder = scratchFolder();
  const wordOf = (i) => `${i}`.replace(/\d/g, (digit) => 'bcdfghjklm'[digit]).padEnd(300, 'a');
  const tasks = fileWith(
    `prompt,answer\n${Array.from({ length: 5000 }, (_, i) => `${wordOf(i)},${i % 2 ? 'yes' : 'no'}`).join('\n')}`,
    'long.csv',
  );
  const config = {
    ...MINIMAL,
    env: { name: 'own-task', tasks },
    model: { ...MINIMAL.model, context: 512 },
    iterations: 2,
    checkpointEvery: 1,
  };
  let summary;
  beforeAll(async () => void (summary = await gymletJson(trainArgs(config, folder))));

  it('reads the model that it wrote', async () =>
    expect((await evaluated(folder)).success).toBe(summary.after.success));

  it('stores the file once, and notices when it is changed', async () => {
    const row = `${wordOf(4999)}`;
    const text = readFileSync(join(folder, 'config.json'), 'utf8');
    const rowsIn = (name) => readFileSync(join(folder, name), 'latin1').split('prompt').length;
    expect(rowsIn('config.json')).toBeGreaterThan(5000);
    expect(rowsIn('checkpoint.safetensors') + rowsIn('best.safetensors')).toBeLessThan(10);
    const copy = copyOfRun(folder);
    writeFileSync(join(copy, 'config.json'), text.replace(row, 'other'));
    await expectRefusal(['train', '--resume', copy], /config.json is not as it was/);
  });
});

it('a run stored in format 3, whose checkpoint relies on the files beside it, opens and resumes', async () => {
  const folder = copyOfRun(fixture('run-format-3'));
  const stored = metricsOf(folder).slice(0, savedIterations(folder));
  expect(stored.length).toBeGreaterThan(0);
  expect((await evaluated(folder, '--best')).episodes).toBeGreaterThan(0);
  await gymletJson(['train', '--resume', folder, '--iterations', stored.length + 1]);
  expect(metricsOf(folder)).toEqual([...stored, expect.anything()]);

  const damaged = copyOfRun(fixture('run-format-3'));
  writeFileSync(
    join(damaged, 'metrics.jsonl'),
    readFileSync(join(damaged, 'metrics.jsonl'), 'utf8').replace(':1,', ':7,'),
  );
  await expectRefusal(['train', '--resume', damaged], /metrics.jsonl is not as it was/);
});

it('an export holds no path of this machine, and goes on once it is told where its model is', async () => {
  const [model, out] = [join(scratchFolder(), 'ada-lovelace/base'), scratchFolder()];
  cpSync(modelFolder(), model, { recursive: true });
  const settings = [`pretrained.model=${model}`, 'rollout.tasks=1', 'evaluation.episodes=2', 'iterations=0'];
  await gymletJson([
    'train',
    '--preset',
    'smollm-lora',
    ...settings.flatMap((one) => ['--set', one]),
    '--device',
    'cpu',
    '--out',
    out,
  ]);
  const zip = join(dirname(dirname(model)), 'run.zip');
  expect((await gymlet(['export', out, '--out', zip])).stderr).toContain(
    `--set ${shellWord(`pretrained.model=${model}`)}`,
  );
  // Nothing in it is compressed.
  expect(readFileSync(zip, 'latin1')).toContain('"base_model_name_or_path": "base"');
  expect(readFileSync(zip, 'latin1')).not.toContain('ada-lovelace');

  await expectRefusal(['train', '--resume', zip], /"base", is not here.*--set pretrained.model=DIR/);
  await gymletJson(['train', '--resume', zip, '--set', `pretrained.model=${model}`, '--iterations', 1]);
  expect(readJson(zip.slice(0, -4), 'config.json').pretrained.model).toBe(model);

  const flags = [
    '--algorithms',
    'grpo',
    '--seeds',
    '1,2',
    '--iterations',
    1,
    '--device',
    'cpu',
    '--out',
    scratchFolder(),
  ];
  expect((await gymlet(['compare', '--config', join(out, 'config.json'), ...flags])).stderr).toContain('1 at a time');
});

it('a folder that holds another plugin.ts is refused before training, and one that holds the same is not', async () => {
  const out = scratchFolder();
  const plugin = fileWith('export const estimator = (group) => group.map((_, i) => i);', 'mine.ts');
  fileWith('// Notes.', 'plugin.ts', out);
  await expectRefusal([...trainArgs(MINIMAL, out), '--plugin', plugin], /already holds another plugin.ts/);
  expect(readdirSync(out)).toEqual(['plugin.ts']);
  cpSync(plugin, join(out, 'plugin.ts'));
  await gymletJson([...trainArgs(MINIMAL, out), '--plugin', plugin]);
});
