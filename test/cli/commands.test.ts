import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { available, fixture, scratchFolder } from '../support/available.ts';
import { expectRefusal, fileWith, gymlet, gymletJson, readJson } from '../support/program.ts';

const KITCHEN = fixture('games/kitchen/game.tw-pddl');
const RUN = fixture('run-format-1');

it('gymlet list names what there is', async () => {
  expect(await gymletJson(['list', '--json'])).toMatchObject({
    envs: expect.arrayContaining(['alfworld', 'twenty-questions', 'bandit', 'maths']),
    algorithms: expect.arrayContaining('grpo drgrpo dapo rloo ppo rft gigpo beacon envrl rosa'.split(' ')),
    presets: expect.arrayContaining(['alfworld-small', 'rosa-bandit', 'twenty-questions']),
  });
});

describe('gymlet play', () => {
  async function play(flags, input) {
    const { stdout } = await gymlet(['play', 'alfworld', '--json', ...flags], { input });
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  it('plays a game file to its end, from lines as Windows writes them', async () => {
    const moves = [
      'go to countertop 1',
      'dance',
      'take apple 1 from countertop 1',
      '',
      'go to microwave 1',
      'heat apple 1 with microwave 1',
      'go to fridge 1',
      'open fridge 1',
      'move apple 1 to fridge 1',
      'look',
    ];
    const lines = await play(['--game', KITCHEN], `\ufeff${moves.join('\r\n')}`);
    expect(lines[0]).toEqual({
      observation: expect.stringMatching(/^-= Welcome/),
      reward: 0,
      done: false,
      actions: expect.arrayContaining(['go to fridge 1', 'help']),
    });
    expect(lines[2].observation).toBe('Nothing happens.');
    expect(lines.map(({ reward, done }) => [reward, done])).toEqual([...Array(8).fill([0, false]), [1, true]]);
  });

  it('gives one room per seed, and ends at the step limit', async () => {
    const [one, again, other] = await Promise.all([3, 3, 4].map((seed) => play(['--seed', seed], 'look\n'.repeat(40))));
    expect(again).toEqual(one);
    expect(other[0]).not.toEqual(one[0]);
    expect([one.length, one.at(-1).done]).toEqual([31, true]);
  });

  it.each(['utf8', 'utf16le'])('reads a game saved as %s with a byte-order mark', async (encoding) => {
    const file = fileWith(Buffer.from(`\ufeff${readFileSync(KITCHEN, 'utf8')}`, encoding));
    expect(await play(['--game', file])).toEqual(await play(['--game', KITCHEN]));
  });

  it('refuses an unknown environment and a file that is no game', async () => {
    await expectRefusal(['play', 'chess'], /no environment "chess". Use one of: alfworld/);
    await expectRefusal(['play', 'alfworld', '--game', fileWith({})], /cannot be played.*game.tw-pddl/);
  });
});

describe('gymlet eval --games', () => {
  it('searches a folder, and leaves out a bad file only when told to', async () => {
    const folder = scratchFolder();
    cpSync(KITCHEN, join(folder, 'a/b/GAME.TW-PDDL'));
    // On Windows only a junction needs no administrator. Other systems ignore the type.
    symlinkSync(folder, join(folder, 'a/loop'), 'junction');
    writeFileSync(join(folder, '._game.tw-pddl'), 'metadata');
    const args = ['eval', RUN, '--games', folder, '--json', '--device', 'cpu'];
    expect(await gymletJson(args)).toEqual({
      episodes: 1,
      success: expect.any(Number),
      byKind: { heat: expect.any(Number) },
    });

    writeFileSync(join(folder, 'bad.tw-pddl'), '{');
    await expectRefusal(args, /bad.tw-pddl is not valid JSON.*--skip-unplayable/);
    const { stdout, stderr } = await gymlet([...args, '--skip-unplayable']);
    expect([JSON.parse(stdout).episodes, stderr]).toEqual([1, expect.stringMatching(/Skipped: .*bad.tw-pddl/)]);
  });

  it('refuses a folder without games, and one without a run', async () => {
    await expectRefusal(['eval', RUN, '--games', scratchFolder()], /no playable .tw-pddl files/);
    await expectRefusal(['eval', scratchFolder()], /has no config.json/);
  });

  it.runIf(available.data)('plays the 137 real games, and the old dialect too', async () => {
    const play = (folder) =>
      gymletJson(['eval', RUN, '--games', join(available.data.games, folder), '--json', '--device', 'cpu']);
    const [all, old] = [await play('new'), await play('old')];
    expect([all.episodes, Object.keys(all.byKind).length, old.episodes]).toEqual([137, 6, 67]);
    expect(Math.min(all.success, old.success)).toBeGreaterThan(0);
  });
});

describe('gymlet advantages', () => {
  const devices = available.gpu ? ['cpu', 'gpu'] : ['cpu'];
  const cases = ['beacon', 'drgrpo', 'rloo', 'gae'].flatMap((algorithm) =>
    devices.map((device) => [algorithm, device]),
  );

  it.each(cases)('prints the reference values of %s on the %s', async (algorithm, device) => {
    const { params, trajectories, expected } = readJson(fixture(`golden/${algorithm}.json`)).cases[2];
    const printed = await gymletJson(['advantages', fileWith({ algorithm, params, trajectories }), '--device', device]);
    expect(printed.map(({ length }) => length)).toEqual(expected.map(({ length }) => length));
    expect(printed).toBeAllClose(expected, 1e-4);
  });

  it.each(devices)('prints ROSA’s gains on the %s, with equal weights unless others are given', async (device) => {
    const trajectories = [{ rewards: [1, 0] }, { rewards: [0, 1], steps: [{}, {}] }, { rewards: [0, 0] }];
    const gains = (params) =>
      gymletJson(['advantages', fileWith({ algorithm: 'rosa', params, trajectories }), '--device', device]);
    expect(await gains({})).toEqual([[0.5], [0.5, 0.5], [0]]);
    expect(await gains({ setFunction: 'Max', weights: [0.75, 0.25] })).toEqual([[0.75], [0.25, 0.25], [0]]);
  });

  const withReward = (reward) => ({ group: 1, steps: [{ reward }] });

  it('gives 0 to an episode with a missing reward', async () => {
    const file = fileWith({ algorithm: 'grpo', params: { epsilon: 1e-4 }, trajectories: [1, 0, null].map(withReward) });
    expect(await gymletJson(['advantages', file])).toBeAllClose([[0.70701], [-0.70701], [0]], 1e-5);
  });

  it.each([
    [{ algorithm: 'imitation', trajectories: [] }, /Use one of: beacon, gigpo, grpo.*gae\./],
    [{ algorithm: 'gae', trajectories: [withReward(1)] }, /trajectories.0.steps.0.value/],
    [{ algorithm: 'rosa', trajectories: [{ group: 'a', rewards: [1] }] }, /"a" has one trajectory/],
    [{ algorithm: 'rosa', trajectories: [{ rewards: [1] }, { rewards: [1, 0] }] }, /trajectories.1.rewards: give 1/],
    [{ algorithm: 'grpo', params: { gama: 1 }, trajectories: [] }, /"gama" is not a setting/],
    [{ algorithm: 'grpo' }, /at trajectories: it is missing/],
    [{ algorithm: 'grpo', trajectories: [withReward('1')] }, /trajectories.0.steps.0.reward: use a number/],
    [{ algorithm: 'gigpo', trajectories: [withReward(1)] }, /trajectories.0.steps.0.stateKey/],
  ])('refuses %j', (file, message) => expectRefusal(['advantages', fileWith(file)], message));
});
