import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/core/errors.ts';
import { compactView } from '../../src/envs/alfworld/compact-view.ts';
import { readGameFile } from '../../src/envs/alfworld/game-file.ts';
import { play } from '../support/alfworld.ts';
import { fixture } from '../support/available.ts';

const text = readFileSync(fixture('games/kitchen/game.tw-pddl'), 'utf8');
const kitchen = readGameFile(text, 'kitchen');
const reply = (commands, game = kitchen) => play(game, commands).last.observation.text;

const TAKE_APPLE = ['go to countertop 1', 'take apple 1 from countertop 1'];
const HEAT = ['go to microwave 1', 'heat apple 1 with microwave 1'];
const DELIVER = ['go to fridge 1', 'open fridge 1', 'move apple 1 to fridge 1'];

describe('the rules', () => {
  it('number and list things as ALFWorld does', () => {
    expect(play(kitchen, []).opening.text).toBe(
      '-= Welcome to TextWorld, ALFRED! =-\n\nYou are in the middle of a room. Looking quickly around you, you see a cabinet 2, ' +
        'a cabinet 1, a coffeemachine 1, a countertop 1, a fridge 1, a microwave 1, and a sinkbasin 1.\n\n' +
        'Your task is to: put a hot apple in fridge.',
    );
  });

  it.each([
    [['look'], 'You are in the middle of a room. Looking quickly around you, you see nothing.'],
    [['  go to cabinet 2 '], 'You arrive at cabinet 2. The cabinet 2 is closed.'],
    [['go to cabinet 1'], 'You arrive at cabinet 1. On the cabinet 1, you see nothing.'],
    [['Go to cabinet 1'], 'Nothing happens.'],
    [['go to countertop 1', 'go to coffeemachine 1'], 'Nothing happens.'],
    [
      ['go to countertop 1', 'look'],
      'You are facing the coffeemachine 1, and countertop 1. Next to it, you see nothing.',
    ],
    [
      ['go to coffeemachine 1', 'take mug 1 from countertop 1', 'examine coffeemachine 1'],
      'On the coffeemachine 1, you see a mug 1.',
    ],
    [['go to fridge 1', 'take apple 2 from fridge 1'], 'Nothing happens.'],
    [[...TAKE_APPLE, 'take knife 1 from countertop 1'], 'Nothing happens.'],
    [[...TAKE_APPLE, 'inventory'], 'You are carrying: a apple 1.'],
    [[...TAKE_APPLE, 'go to cabinet 1', 'move apple 1 to cabinet 1'], 'Nothing happens.'],
    [[...TAKE_APPLE, 'put apple 1 in/on countertop 1'], 'Nothing happens.'],
    [
      [...TAKE_APPLE, ...HEAT, 'go to fridge 1', 'cool apple 1 with fridge 1', 'examine apple 1'],
      'This is a cold apple 1.',
    ],
    [
      [...TAKE_APPLE, ...HEAT, 'go to sinkbasin 1', 'clean apple 1 with sinkbasin 1', 'examine apple 1'],
      'This is a hot and clean apple 1.',
    ],
    [
      ['go to countertop 1', 'take knife 1 from countertop 1', 'slice apple 1 with knife 1'],
      'You sliced the apple 1 with the knife 1.',
    ],
  ])('answer %j', (commands, expected) => {
    expect(reply(commands)).toBe(expected);
  });

  it('speak the old dialect', () => {
    const old = readGameFile(text.replace('move {o} to {r}', 'put {o} in/on {r}'), 'old');
    expect(reply(['go to cabinet 2'], old)).toBe('You arrive at loc 2. The cabinet 2 is closed.');
    expect(reply([...TAKE_APPLE, 'put apple 1 in/on countertop 1'], old)).toBe(
      'You put the apple 1 in/on the countertop 1.',
    );
    expect(reply([...TAKE_APPLE, 'move apple 1 to countertop 1'], old)).toBe('Nothing happens.');
    expect(reply(['help'], old)).toBe('Nothing happens.');
  });

  it('pay for the goal alone, and tell a win from the step limit', () => {
    const won = play(kitchen, [...TAKE_APPLE, ...HEAT, ...DELIVER], 7);
    expect(won.steps.map(({ reward }) => reward)).toEqual([0, 0, 0, 0, 0, 0, 1]);
    expect(won.last).toMatchObject({ done: true, truncated: false, success: true });
    expect(play(kitchen, [...TAKE_APPLE, ...DELIVER], 5).last).toMatchObject({
      done: false,
      truncated: true,
      reward: 0,
    });
  });

  it('fire each milestone once, however often it is undone and done again', () => {
    const again = ['go to countertop 1', 'move apple 1 to countertop 1', 'take apple 1 from countertop 1', ...HEAT];
    const { steps } = play(kitchen, [...TAKE_APPLE, ...HEAT, ...again, ...again, ...DELIVER]);
    expect(steps.flatMap(({ milestone }, t) => (milestone ? [[t, milestone]] : []))).toEqual([
      [1, 'picked up'],
      [3, 'heated'],
      [16, 'placed'],
    ]);
  });

  it('keep apart two ways to take one mug in the compact view', () => {
    const { actions } = play(kitchen, ['go to countertop 1']).last.observation;
    expect(compactView.actions(actions)).toEqual(
      expect.arrayContaining(['apple 1', 'mug 1 coffeemachine 1', 'mug 1 countertop 1']),
    );
  });
});

describe('a game file', () => {
  const edited = (key, change) => JSON.stringify({ ...JSON.parse(text), [key]: change(JSON.parse(text)[key]) });

  it('reads the same with CRLF and in any letter case', () => {
    expect(
      readGameFile(
        edited('pddl_problem', (pddl) => pddl.toUpperCase().replaceAll('\n', '\r\n')),
        'f',
      ),
    ).toEqual(kitchen);
  });

  it('is never evaluated', () => {
    const game = readGameFile(
      edited('grammar', (grammar) => grammar.replace('hot apple', '{1+1} ${process.exit(1)}')),
      'f',
    );
    expect(play(game, []).opening.text).toContain('put a {1+1} ${process.exit(1)} in fridge.');
  });

  it.each([
    ['', /f is empty/],
    [text.slice(0, 500), /not valid JSON/],
    ['[]', /lacks the "grammar"/],
    [edited('solvable', () => false), /not solvable/],
    [edited('grammar', () => ''), /no "Your task is to:"/],
    [edited('pddl_problem', (pddl) => pddl.slice(0, -3)), /bracket still open/],
    [edited('pddl_problem', () => '('.repeat(1e6)), /nests deeper than the limit of 64/],
    [edited('pddl_problem', (pddl) => pddl.replace(':goal', ':aim')), /no :goal section/],
    [
      edited('pddl_problem', (pddl) => pddl.replace('(isHot ?o)', '(isHot ?o) (isSliced ?o)')),
      /not one of the six task types/,
    ],
    [edited('pddl_problem', (pddl) => pddl.replace('(isHot ?o)', '(or (isHot ?o))')), /goal uses "or"/],
    [edited('pddl_problem', (pddl) => pddl.replace('(isHot ?o)', '(not)')), /not one of the six task types/],
    [edited('pddl_problem', (pddl) => pddl.replace(/\(atLocation .*/, '')), /where the agent starts/],
    [edited('pddl_problem', (pddl) => pddl.replaceAll('Knife_', '<b>_')), /is not a PDDL name/],
  ])('is refused with its fault named (%#)', (broken, message) => {
    expect(() => readGameFile(broken, 'f')).toThrow(InputError);
    expect(() => readGameFile(broken, 'f')).toThrow(message);
  });
});
