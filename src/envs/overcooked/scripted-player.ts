/** Works from the text and the floor plan. Both chefs reason alike, which is all the coordination they have. */
import type { Player } from '../../core/env.ts';
import { POT_SIZE, type Kitchen } from './kitchen.ts';
import { planMoves } from './planner.ts';
import type { Soup, State } from './rules.ts';
import { inReach, usableSkills, type Skill } from './skills.ts';
import { readState } from './wording.ts';

function chooseSkill(kitchen: Kitchen, state: State, chef: number): Skill {
  const usable = usableSkills(kitchen, state, chef);
  const first = (...wanted: (Skill | false)[]): Skill =>
    wanted.find((skill) => skill && usable.includes(skill)) || 'wait';
  const pots = kitchen.cellsOf('pot');
  const soups = pots.flatMap((pot) => (state.items.get(pot) as Soup | undefined) ?? []);
  const started = soups.filter(({ left }) => left !== undefined).length;
  const room = POT_SIZE * pots.length - soups.flatMap(({ ingredients }) => ingredients).length;
  const [held, otherHeld] = [chef, 1 - chef].map((who) => state.chefs[who].holding?.name);
  const count = (name: string, inHand?: string): number =>
    Number(inHand === name) + [...state.items.values()].filter((item) => item.name === name).length;

  if (inReach(kitchen, state, chef, pots).length === 0) {
    // It can only pass things over the counter.
    if (held) return first('put on counter');
    const wantsDish = count('dish', otherHeld) < started;
    return first(wantsDish && 'take dish', count('onion') < 2 && 'take onion');
  }
  if (held) return first('deliver soup', 'fill dish', 'put onion in pot', 'put on counter');
  const isFull = soups.some(({ ingredients, left }) => ingredients.length === POT_SIZE && left === undefined);
  return first(
    isFull && 'start pot',
    'take soup',
    started > Number(otherHeld === 'dish') && 'take dish',
    room > Number(otherHeld === 'onion') && 'take onion',
  );
}

export function scriptedChef(kitchen: Kitchen, byMoves: boolean): Player {
  return ({ text }) => {
    const { state, reader } = readState(kitchen, text);
    const skills = [0, 1].map((chef) => chooseSkill(kitchen, state, chef));
    return (byMoves ? planMoves(kitchen, state, skills) : skills)[reader];
  };
}
