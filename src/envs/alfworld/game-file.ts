/** Reads a `game.tw-pddl` as data. Its domain and grammar are only searched for the dialect and the task sentence. */
import { z } from 'zod';
import { groupBy } from '../../core/arrays.ts';
import { InputError, quote } from '../../core/errors.ts';
import { parseJson } from '../../core/parse.ts';
import { CONDITIONS, TRAITS, type Game } from './game.ts';
import { readGoal, typeName } from './goal-reader.ts';
import { GameFileFault, isFact, parsePddl, section } from './pddl.ts';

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
