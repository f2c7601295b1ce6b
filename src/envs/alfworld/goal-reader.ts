import { quote } from '../../core/errors.ts';
import type { Game, TaskKind } from './game.ts';
import { GameFileFault, isFact, type Expression } from './pddl.ts';

export const typeName = (constant: string): string => constant.replace(/type$/, '');

/** The facts that a goal made of `and` and `exists` asks for. "(not (= a b))" becomes "differs a b". */
function requirements(goal: Expression): string[][] {
  if (isFact(goal)) return [goal];
  const [operator, ...parts] = goal;
  if (operator === 'and') return parts.flatMap(requirements);
  if (operator === 'exists') return parts.slice(1).flatMap(requirements);
  if (operator === 'not' && isFact(parts[0]) && parts[0][0] === '=') return [['differs', ...parts[0].slice(1)]];
  throw new GameFileFault(`its goal uses ${quote(String(operator))}, which none of the six task types does`);
}

/** The facts of each kind of goal. ITEM and TARGET stand for the two types. */
const PLACED = ['objecttype ?o ITEM', 'receptacletype ?r TARGET', 'inreceptacle ?o ?r'];
const SHAPES: Record<TaskKind, string[]> = {
  pick: PLACED,
  clean: [...PLACED, 'cleanable ?o', 'isclean ?o'],
  heat: [...PLACED, 'heatable ?o', 'ishot ?o'],
  cool: [...PLACED, 'coolable ?o', 'iscool ?o'],
  'pick-two': [
    ...['objecttype ?o1 ITEM', 'objecttype ?o2 ITEM', 'differs ?o1 ?o2'],
    ...['receptacletype ?r TARGET', 'inreceptacle ?o1 ?r', 'inreceptacle ?o2 ?r'],
  ],
  look: [
    ...['objecttype ?o ITEM', 'holds ?a ?o', 'objecttype ?ot TARGET', 'toggleable ?ot', 'istoggled ?ot'],
    ...['inreceptacle ?ot ?r', 'receptacleatlocation ?r ?l', 'atlocation ?a ?l'],
  ],
};

/** Matches the whole goal, so that one which asks for more than a known kind is refused, and not won too early. */
export function readGoal(goal: readonly Expression[]): Pick<Game, 'kind' | 'goal'> {
  const facts = goal.flatMap(requirements);
  const typeOf = (...variables: string[]): string | undefined =>
    facts.find(([predicate, variable]) => /^\w+type$/.test(predicate) && variables.includes(variable))?.[2];
  const [item, target] = [typeOf('?o', '?o1'), typeOf('?r', '?ot')];
  const asked = new Set(facts.map((fact) => fact.join(' ')));

  for (const [kind, shape] of Object.entries(SHAPES) as [TaskKind, string[]][]) {
    if (!item || !target || shape.length !== asked.size) continue;
    if (shape.every((fact) => asked.has(fact.replace(/ITEM|TARGET/, (slot) => (slot === 'ITEM' ? item : target))))) {
      return { kind, goal: { item: typeName(item), target: typeName(target) } };
    }
  }
  throw new GameFileFault(
    'its goal is not one of the six task types (ALFWorld itself skips sliced and movable-receptacle tasks)',
  );
}
