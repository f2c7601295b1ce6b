import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { train } from '../../src/cli/api.ts';
import { printable, shellWord } from '../../src/cli/output.ts';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { scratchFolder } from '../support/available.ts';
import { expectRefusal, fileWith, gymlet, launch, PROGRAM, readJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const CONTROL_CODE = /[^\P{Cc}\n\t]/u;
const isPosix = process.platform !== 'win32';
const config = fileWith(MINIMAL);

describe('control codes', () => {
  it('are escaped in a way that JSON reads back', () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.nat(0xb0).map((code) => String.fromCharCode(code)) }), (text) => {
        expect(printable(text).replaceAll('\r\n', '')).not.toMatch(CONTROL_CODE);
        expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
      }),
    );
  });

  it('in a file or an argument do not reach the terminal', async () => {
    const code = '\x1b]0;title\x07\x9b2J';
    const rows = Array.from({ length: 10 }, (_, i) => ({ prompt: `${code} ${i}`, answer: `a${i % 2}`, topic: code }));
    const tasks = fileWith(rows);
    const out = scratchFolder();
    const settings = [`env.tasks=${tasks}`, 'warmStart.steps=1'].flatMap((setting) => ['--set', setting]);
    const commands = [
      ['train', '--preset', 'own-task', ...settings, '--iterations', 0, '--device', 'cpu', '--out', out],
      ['eval', out, '--device', 'cpu'],
      ['play', 'own-task', '--game', tasks],
      [`--${code}`],
    ];
    for (const command of commands) {
      const { stdout, stderr } = await gymlet(command);
      expect(stdout + stderr).not.toMatch(CONTROL_CODE);
      expect(stdout + stderr).toContain('\\u001b]0;title');
    }
    const { stdout } = await gymlet(['play', 'own-task', '--game', tasks, '--json']);
    expect(stdout).not.toMatch(CONTROL_CODE);
    expect(JSON.parse(stdout).observation).toContain(code);
  });
});

describe('a word of a hint', () => {
  it.runIf(isPosix)('reaches a command as it is', () => {
    const words = fc.sample(fc.string({ minLength: 1 }), 200);
    const script = `printf '%s\\n' ${words.map((word) => shellWord(word)).join(' ')}`;
    expect(execFileSync('sh', ['-c', script], { encoding: 'utf8' })).toBe(`${words.join('\n')}\n`);
  });

  it('is quoted for PowerShell on Windows', () => {
    expect(['runs\\a', "Ada's $runs"].map((word) => shellWord(word, 'win32'))).toEqual(['runs\\a', "'Ada''s $runs'"]);
  });
});

describe('training goes on to its end', () => {
  const args = (out) => ['train', '--config', config, '--device', 'cpu', '--out', out];

  it('when its reader has left', async () => {
    const out = scratchFolder();
    const { child, ended } = launch(args(out));
    child.stderr.once('data', () => [child.stdout, child.stderr].forEach((stream) => stream.destroy()));
    expect([(await ended).code, readJson(out, 'summary.json').iterations]).toEqual([0, 4]);
  });

  it.runIf(existsSync('/dev/full')).each([
    ['stderr', 0, /^$/],
    ['stdout', 1, /error: Cannot print the result: the disk is full. Free some space.\n$/],
  ])('when %s is full', async (stream, code, stderr) => {
    const [out, full] = [scratchFolder(), openSync('/dev/full', 'w')];
    expect(await gymlet(args(out), { [stream]: full })).toMatchObject({ code, stderr: expect.stringMatching(stderr) });
    closeSync(full);
    expect(readJson(out, 'summary.json').iterations).toBe(4);
  });
});

// Node cannot open a terminal of its own.
it.runIf(isPosix && spawnSync('python3', ['-c', 'import pty']).status === 0)('a closed terminal saves the run', () => {
  const script = `import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
shown = b''
while b'Iteration' not in shown: shown += os.read(terminal, 999)
os.close(terminal)
sys.exit(os.waitpid(pid, 0)[1] >> 8)`;
  const folder = new RunFolder(scratchFolder());
  const flags = [
    '--set',
    'checkpointEvery=1000000',
    '--iterations',
    '1000000',
    '--device',
    'cpu',
    '--out',
    folder.path,
  ];
  const command = [process.execPath, PROGRAM, 'train', '--config', config, ...flags];
  expect(spawnSync('python3', ['-c', script, ...command]).status).toBe(129);
  const lines = Buffer.from(folder.read('metrics.jsonl')).toString().trim().split('\n');
  expect(folder.readCheckpoint(folder.readConfig()).history.metrics).toHaveLength(lines.length);
});

describe('arguments', () => {
  it.each([
    ['train', '--plugin', 'a.ts', '--plugin', 'b.ts'],
    ['eval', 'run', '--games=a.ts', '--games=b.ts'],
  ])('that name one file are refused with two: %s', (...args) =>
    expectRefusal(args, /takes one value, and was given "a.ts" and "b.ts"/),
  );

  it('make a list also as PowerShell passes it on', async () => {
    const args = ['compare', '--config', config, '--out', scratchFolder()];
    await expectRefusal([...args, '--algorithms', 'grpo GRPO'], /"grpo" is named twice/);
    await expectRefusal([...args, '--algorithms', 'grpo', '--seeds', 7, 7], /"seed 7" is named twice/);
  });

  it.runIf(isPosix)('may name a pipe, which is read only up to the limit', () => {
    // The writer never ends by itself.
    const script = 'yes | "$@" train --config /dev/stdin --out never';
    const { status, stderr } = spawnSync('sh', ['-c', script, 'sh', process.execPath, PROGRAM], { encoding: 'utf8' });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/larger than the limit of 400 MB/)]);
  });

  it.each([
    [['--preset', 'own-task'], /env\.instructions=[^]*env\.choose=/],
    [['--config', fileWith({ env: 'bandit' }), '--algorithm', 'ppo'], /algorithm\.lambda=[^]*env\.emptyArms=/],
  ])('choose the settings that --help lists (%#)', async (flags, listed) => {
    const { stdout } = await gymlet(['train', ...flags, '--help']);
    expect(stdout).toMatch(listed);
    expect(stdout).not.toContain('env.kinds');
  });

  it.each([undefined, null, 'alfworld-quick', { preset: 'alfworld-quick', signal: true }, { onIteration: 1 }])(
    'of the library’s train are refused clearly: %j',
    (options) => expect(train(options)).rejects.toMatchObject({ name: 'InputError' }),
  );
});
