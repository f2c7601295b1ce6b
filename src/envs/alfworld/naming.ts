/** How generated things and tasks are named. */
import { groupBy } from '../../core/arrays.ts';
import { TREATMENTS, type Game, type TaskKind } from './game.ts';

export function sentences(kind: TaskKind, { item, target }: Game['goal']): string[] {
  if (kind === 'pick') return [`put a ${item} in ${target}`, `put some ${item} on ${target}`];
  if (kind === 'look') return [`look at ${item} under the ${target}`, `examine the ${item} with the ${target}`];
  if (kind === 'pick-two') return [`put two ${item} in ${target}`, `find two ${item} and put them in ${target}`];
  return [`put a ${TREATMENTS[kind].gives} ${item} in ${target}`, `${kind} some ${item} and put it in ${target}`];
}

/** Sorts by type and numbers downwards, as the real games print things. */
export function numbered<T extends { type: string }>(things: readonly T[]): (T & { name: string })[] {
  return [...groupBy(things, ({ type }) => type)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([type, family]) => family.map((thing, i) => ({ ...thing, name: `${type} ${family.length - i}` })));
}
