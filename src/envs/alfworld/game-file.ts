/** Reads a `game.tw-pddl` as data. Its domain and grammar are only searched for the dialect and the task sentence. */
import { z } from 'zod';
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { parseJson } from '../../core/parse.ts';
import { CONDITIONS, TRAITS, type Game, type TaskKind } from './game.ts';

export type Expression = string | Expression[];

const MAX_DEPTH = 64;

/** A fault in a game file, worded to follow "FILE cannot be played:". */
export class GameFileFault extends Error {}

/** Reads PDDL as nested lists of lower-case words. */
export function parsePddl(text: string): Expression[] {
  const open: Expression[][] = [[]];
  for (const [token] of text.toLowerCase().matchAll(/;[^\n]*|[()]|[^\s();]+/g)) {
    if (token === '(') {
      const list: Expression[] = [];
      open[open.length - 1].push(list);
      if (open.push(list) > MAX_DEPTH) throw new GameFileFault(`its PDDL nests deeper than the limit of ${MAX_DEPTH}`);
    } else if (token === ')') {
      if (open.length === 1) throw new GameFileFault('its PDDL closes a bracket that was never opened');
      open.pop();
    } else if (token[0] !== ';') {
      open[open.length - 1].push(token);
    }
  }
  if (open.length > 1) throw new GameFileFault('its PDDL ends with a bracket still open');
  return open[0];
}

export function isFact(expression: Expression): expression is string[] {
  return Array.isArray(expression) && expression.every((part) => typeof part === 'string');
}

/** The body of `(define … (NAME …))`. */
export function section(problem: readonly Expression[], name: string): Expression[] {
  const found = problem.flat().find((part) => Array.isArray(part) && part[0] === name);
  if (!Array.isArray(found)) throw new GameFileFault(`its PDDL problem has no ${name} section`);
  return found.slice(1);
}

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
  const item = typeOf('?o', '?o1');
  const target = typeOf('?r', '?ot');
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

/** The largest real game has 54 receptacles and under 100 objects. */
const MAX_THINGS = 1000;

const fileSchema = z.object({ grammar: z.string(), pddl_problem: z.string(), solvable: z.boolean().nullish() });

/** ALFWorld's numbering: among the ids of one base name in sorted order, the first has the highest number. */
function displayNames(ids: Iterable<string>): Map<string, string> {
  const baseOf = (id: string): string => id.split('_bar_')[0] + (/_bar_.*basin/.test(id) ? 'basin' : '');
  const families = groupBy([...new Set(ids)].sort(), baseOf);
  return new Map(
    [...families].flatMap(([base, family]) => family.map((id, i) => [id, `${base} ${family.length - i}`])),
  );
}

/** The facts of a problem's `:init` section. */
class Facts {
  readonly all: string[][];
  readonly #bySubject: Map<string, string[][]>;

  constructor(problem: ReturnType<typeof parsePddl>) {
    this.all = section(problem, ':init').filter(isFact);
    this.#bySubject = groupBy(this.all, ([predicate, subject]) => `${predicate} ${subject}`);
  }

  /** The arguments of each fact of two arguments with this predicate. */
  pairs(predicate: string): string[][] {
    return this.all.filter((fact) => fact[0] === predicate && fact.length === 3).map((fact) => fact.slice(1));
  }

  has(predicate: string, subject: string): boolean {
    return this.#bySubject.has(`${predicate} ${subject}`);
  }

  values(predicate: string, subject: string): string[] {
    return (this.#bySubject.get(`${predicate} ${subject}`) ?? []).flatMap((fact) => fact.slice(2, 3));
  }

  subjects(predicate: string): string[] {
    const subjects = [...new Set(this.pairs(predicate).map(([subject]) => subject))].sort();
    if (subjects.length > MAX_THINGS) throw new GameFileFault(`it has more than ${MAX_THINGS} ${predicate} facts`);
    return subjects;
  }
}

function readRoom(facts: Facts): Pick<Game, 'receptacles' | 'items' | 'fits' | 'location'> {
  const ids = facts.all.flatMap((fact) => fact.slice(1));
  const odd = ids.find((id) => !/^[\w.-]{1,200}$/.test(id));
  if (odd) throw new GameFileFault(`${quote(odd)} is not a PDDL name`);
  const names = displayNames(ids);
  const nameOf = (id: string): string => names.get(id)!;
  const receptacleIds = facts.subjects('receptacletype');
  const placeOf = new Map(receptacleIds.map((id, index) => [id, index]));
  const contents = groupBy(facts.pairs('inreceptacleobject').sort(), ([, outer]) => outer);
  const start = facts.pairs('atlocation')[0];
  if (!start) throw new GameFileFault('it does not say where the agent starts');

  const receptacles = receptacleIds.map((id) => {
    const [location] = facts.values('receptacleatlocation', id);
    if (!location) throw new GameFileFault(`${nameOf(id)} has no location`);
    return {
      name: nameOf(id),
      type: typeName(facts.values('receptacletype', id)[0]),
      location: nameOf(location),
      openable: facts.has('openable', id),
      open: facts.has('opened', id),
    };
  });
  const items = facts.subjects('objecttype').map((id) => ({
    name: nameOf(id),
    type: typeName(facts.values('objecttype', id)[0]),
    traits: TRAITS.filter((trait) => facts.has(trait === 'container' ? 'isreceptacleobject' : trait, id)),
    conditions: CONDITIONS.filter((condition) => facts.has(`is${condition}`, id)),
    places: [...new Set(facts.values('inreceptacle', id))].flatMap((place) => placeOf.get(place) ?? []),
    locations: facts.values('objectatlocation', id).map(nameOf),
    contents: (contents.get(id) ?? []).map(([inner]) => nameOf(inner)),
  }));
  const fits = [...new Set(facts.pairs('cancontain').map((types) => types.map(typeName).join('/')))];
  return { receptacles, items, fits, location: nameOf(start[1]) };
}

function readGame(json: unknown): Game {
  const file = fileSchema.safeParse(json);
  if (!file.success) throw new GameFileFault('it lacks the "grammar" and "pddl_problem" texts of a game');
  const { grammar, pddl_problem: problemText, solvable } = file.data;
  if (solvable === false) throw new GameFileFault('it is marked as not solvable');
  const sentence = /Your task is to: ([^"\p{Cc}]{1,300}?)\.?"/u.exec(grammar)?.[1];
  if (!sentence) throw new GameFileFault('its grammar has no "Your task is to:" sentence');

  const problem = parsePddl(problemText);
  const dialect = grammar.includes('move {o} to {r}') ? 'new' : 'old';
  return { ...readGoal(section(problem, ':goal')), dialect, sentence, ...readRoom(new Facts(problem)) };
}

export function readGameFile(text: string, source: string): Game {
  try {
    return readGame(parseJson(text, source));
  } catch (error) {
    if (!(error instanceof GameFileFault)) throw error;
    throw new InputError(`${source} cannot be played: ${error.message}. Use a playable game.tw-pddl from ALFWorld.`);
  }
}
