import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { available, scratchFolder } from '../support/available.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';
import { SHOP_FILES } from '../support/shop.ts';

const sets = (...assignments) => assignments.flatMap((assignment) => ['--set', assignment]);
const SHORT = [
  '--device',
  'cpu',
  '--iterations',
  1,
  ...sets('warmStart.steps=1', 'rollout.tasks=1', 'rollout.groupSize=2', 'evaluation.episodes=2'),
];

async function play(args, input) {
  const { code, stdout, stderr } = await gymlet(['play', ...args, '--json'], { input });
  expect(code, stderr).toBe(0);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

it('trains on mapped columns, makes room for them, and goes on without the file', async () => {
  const rows = range(30).map((i) => `${'very '.repeat(60)}${i};${i},5`);
  const [file, out] = [fileWith(`Halves\r\nIn;Out\r\n${rows.join('\r\n')}`, 'halves.csv'), scratchFolder()];
  const flags = ['train', '--preset', 'own-task', ...SHORT, '--out', out, ...sets(`env.tasks=${file}`)];
  await expectRefusal(flags, /plainly the prompt. Choose one \(env.columns.prompt\) of: "In", "Out"/);
  const { code, stderr } = await gymlet([
    ...flags,
    ...sets('env.columns.prompt=in', 'env.columns.answer=2', 'env.rewards=numeric,length'),
  ]);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/halves.csv: \d+ tasks to train on.* title: row 1 .* decimal comma: 30/),
  ]);
  expect(readJson(out, 'config.json')).toMatchObject({
    model: { context: 80 },
    env: { rewards: ['numeric', 'length'] },
  });
  rmSync(file);
  expect((await gymletJson(['train', '--resume', out, '--iterations', 2])).iterations).toBe(2);
});

it('runs a task’s tests only when told to', async () => {
  const file = fileWith(
    range(2).map((i) => ({ prompt: `Write one, please (${i}).`, tests: 'assert.equal(one(), 1)' })),
    'code.json',
  );
  const env = sets(`env.tasks=${file}`, 'env.rewards=tests');
  await expectRefusal(['play', 'own-task', ...env], /test code of code.json would run here.* --allow-tests/);
  await expectRefusal(
    ['compare', '--preset', 'own-task', '--algorithms', 'grpo', ...env, '--out', scratchFolder()],
    /--allow-tests/,
  );
  expect((await play(['own-task', ...env, '--allow-tests'], 'const one = () => 1;\n'))[1]).toMatchObject({
    reward: 1,
    done: true,
  });
  const compared = await gymlet([
    'compare',
    '--preset',
    'own-task',
    '--algorithms',
    'grpo',
    '--seeds',
    1,
    ...env,
    ...SHORT,
    '--allow-tests',
    '--out',
    scratchFolder(),
  ]);
  expect([compared.code, compared.stdout]).toEqual([0, expect.stringContaining('grpo')]);
});

it('plays a folder of WebShop’s files', async () => {
  const folder = scratchFolder();
  for (const [name, contents] of Object.entries({ ...SHOP_FILES, '._items_x_1000.json': '\0', 'notes.json': '?' })) {
    fileWith(contents, name, folder);
  }
  const [, results] = await play(['webshop', '--game', folder], 'search[green tea]\n');
  expect(results.actions).toContain('click[b000000003]');
});

describe.runIf(available.data)('real files', () => {
  const path = (name) => join(available.data.root, name);

  it.each([
    ['gsm8k', 'question', (row) => `So it is $${row.answer.split('#### ')[1]}.00 in all.`],
    ['math500', 'problem', (row) => row.solution.replaceAll('\n', ' ')],
  ])('of %s are played, and evaluated in full', async (name, field, replyTo) => {
    const file = path(`${name}/test.jsonl`);
    const rows = readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const [{ observation }] = await play(['maths', '--game', file], '');
    const row = rows.find((some) => some[field].trim() === observation);
    expect((await play(['maths', '--game', file], `${replyTo(row)}\n`))[1].reward).toBe(1);

    const out = scratchFolder();
    await gymletJson([
      'train',
      '--preset',
      'own-task',
      ...SHORT,
      ...sets('env.name=maths', `env.problems=${file}`, 'model.width=8'),
      '--out',
      out,
    ]);
    expect((await gymletJson(['eval', out, '--games', path(name), '--device', 'cpu', '--json'])).episodes).toBe(
      rows.length,
    );
  });

  it('of τ-bench are played, with the scripted customer’s brief', async () => {
    const [opening, user] = await play(
      ['tau-bench', '--game', path('tau-bench/airline')],
      'get_user_details(user_id="mia_li_3668")\n',
    );
    expect([opening.observation, user.actions]).toEqual([
      expect.stringContaining('New York to Seattle'),
      expect.arrayContaining(['get_reservation_details(reservation_id="NO6JO3")']),
    ]);
    await expectRefusal(['play', 'tau-bench', '--game', path('tau-bench')], /folder of one domain/);
  });
});
