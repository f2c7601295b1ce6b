import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { mean } from '../../src/core/arrays.ts';
import { scratchFolder } from '../support/available.ts';
import { starter } from '../support/plugins.ts';
import { expectRefusal, fileWith, gymlet, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';
import { unzipped } from '../support/zip.ts';

const config = fileWith({
  ...MINIMAL,
  algorithm: 'grpo',
  iterations: 3,
  env: { name: 'bandit' },
  optimizer: { minibatches: 2, learningRate: 0.05 },
  evaluation: { episodes: 50, every: 1, temperature: 1 },
});
const [gspo, cispo] = ['gspo', 'cispo'].map((name) => fileWith(starter(name), `${name}.ts`));
const read = (...path) => readFileSync(join(...path), 'utf8');
const rowsOf = (...path) => Papa.parse(read(...path).trim(), { header: true, dynamicTyping: true }).data;

async function succeeding(...args) {
  const ended = await gymlet([...args, '--device', 'cpu']);
  expect(ended.code, ended.stderr).toBe(0);
  return ended;
}

describe('a plugin’s loss', () => {
  it('trains, logs its metric, says that every ratio is 1, and is refused for TRL by name', async () => {
    const out = scratchFolder();
    const flags = ['--config', config, '--plugin', gspo, '--set', 'optimizer.minibatches=1'];
    expect((await succeeding('train', ...flags, '--out', out)).stderr).toContain('every ratio is 1');
    expect(JSON.parse(read(out, 'metrics.jsonl').split('\n')[0]).clippedActions).toBe(0);
    await expectRefusal(['export', out, '--to', 'trl', '--out', scratchFolder()], /the loss of gspo.ts/);

    const plain = scratchFolder();
    await succeeding('train', '--from', out, '--set', 'plugin.loss=false', '--iterations', 0, '--out', plain);
    expect((await gymlet(['export', plain, '--to', 'trl', '--out', scratchFolder()])).code).toBe(0);
  });

  it('is compared with the built-in one after equal tuning, in a report whose command repeats it', async () => {
    const out = scratchFolder();
    const flags = ['--config', config, '--plugin', gspo, '--plugin', cispo, '--seeds', '1,2'];
    const { stdout } = await succeeding('compare', ...flags, '--tune', 'optimizer.learningRate=0.01,0.1', '--out', out);
    expect(stdout).toMatch(/grpo\+gspo against grpo: In final success/);
    expect(stdout.match(/\| yes/g)).toHaveLength(3);
    const settings = stdout.split('and in no other')[1].match(/^\| [a-z][\w.]+/gm);
    expect(settings.filter((row) => !/plugin\.|learningRate/.test(row))).toEqual([]);
    expect(readJson(out, 'grpo+cispo/trial-2/config.json')).toMatchObject({
      seed: 1000,
      optimizer: { learningRate: 0.1 },
    });

    const successOf = (label) => rowsOf(out, 'results.csv').flatMap((row) => (row.method === label ? row.success : []));
    const differences = rowsOf(out, 'differences.csv');
    expect(differences.map(({ method, baseline }) => `${method} ${baseline}`)).toEqual([
      'grpo+gspo grpo',
      'grpo+cispo grpo',
    ]);
    expect(differences[0].difference).toBeAllClose(mean(successOf('grpo+gspo')) - mean(successOf('grpo')), 1e-9);

    const folder = scratchFolder();
    for (const [name, bytes] of Object.entries(await unzipped(readFileSync(join(out, 'report.zip'))))) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), bytes);
    }
    expect(read(folder, 'results.tex')).toContain('\\toprule');
    const words = read(folder, 'command.txt').trim().split(' ').slice(2);
    await succeeding(...words.map((word) => (/\/|repeated/.test(word) ? join(folder, word) : word)));
    for (const name of ['curves.csv', 'metrics.csv', 'differences.csv']) {
      expect(read(folder, 'repeated', name)).toBe(read(out, name));
    }
  });

  it('gets more seeds by one flag, which the report discloses', async () => {
    const out = scratchFolder();
    const command = ['compare', '--config', config, '--plugin', gspo, '--seeds', '1', '--out', out];
    expect((await succeeding(...command)).stderr).toContain('--add-seeds, the same command would add 2');
    expect((await succeeding(...command, '--add-seeds')).stdout).toContain('Seeds 2, 3 were added after a first look');
    expect(rowsOf(out, 'differences.csv')[0].seeds).toBe(3);
  });

  it.each([
    [['--plugin', gspo, '--plugin', fileWith(starter('reward'), 'bonus.ts')], /only by their losses.*bonus.ts/],
    [['--plugin', gspo, '--algorithms', 'imitation'], /No method uses .*gspo.ts/],
    [['--plugin', gspo, '--tune', 'loss.nothing=1,2'], /grpo has no loss.nothing/],
    [['--plugin', gspo, '--tune', '--seeds', '1000'], /kept for tuning/],
  ])('is not compared under bad flags (%#)', async (flags, message) => {
    const out = join(scratchFolder(), 'out');
    await expectRefusal(['compare', '--config', config, ...flags, '--out', out], message);
    expect(existsSync(out)).toBe(false);
  });
});
