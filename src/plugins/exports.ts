/** What Gymlet makes of the names that a plugin exports. */
import { quote } from '../core/errors.ts';
import { PARTS, type Part } from './settings.ts';

/** By name: `function`, `object`, `list`, `number` and so on. */
type Kinds = Record<string, string>;

export interface Exported {
  kinds: Kinds;
  /** Of its `environment`. */
  members: Kinds;
}

interface Mistake {
  name: string;
  problem: string;
}

const EXPORTS: Kinds = {
  estimator: 'function',
  termWeights: 'function',
  setFunction: 'function',
  reward: 'function',
  loss: 'function',
  environment: 'object',
  settings: 'object',
};

const MEMBERS: Kinds = {
  create: 'function',
  task: 'function',
  scriptedPlayer: 'function',
  briefing: 'function',
  scoring: 'function',
  words: 'list',
};

export const partsOf = ({ kinds }: Exported): Part[] => PARTS.filter((part) => kinds[part] === EXPORTS[part]);

const withArticle = (kind: string): string => `${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}`;
const lettersOf = (name: string): string => name.toLowerCase().replace(/[^a-z]|fn$|func(tion)?$/g, '');

/** A known name with the wrong kind of value, or a misspelling of one that is missing. */
async function mistakeIn(given: Kinds, known: Kinds): Promise<Mistake | undefined> {
  for (const [name, kind] of Object.entries(given)) {
    if (Object.hasOwn(known, name)) {
      if (kind === known[name] || kind === 'undefined') continue;
      return { name, problem: `${name} is ${withArticle(kind)}. Make it ${withArticle(known[name])}, or rename it.` };
    }
    const { distance } = await import('fuzzball/ultra_lite');
    const meant = Object.keys(known).find(
      (other) =>
        !Object.hasOwn(given, other) &&
        known[other] === kind &&
        distance(lettersOf(name), lettersOf(other)) <= (lettersOf(other).length > 5 ? 2 : 1),
    );
    if (meant) {
      const remedy = `Rename it to ${meant}, or if it is a helper, give it a name less like that.`;
      return { name, problem: `Gymlet would not use ${quote(name)}. ${remedy}` };
    }
  }
}

export async function reviewExports({ kinds, members }: Exported): Promise<{ mistake?: Mistake; unused: string[] }> {
  const isUsed = (name: string): boolean =>
    Object.hasOwn(EXPORTS, name) && (name !== 'termWeights' || 'estimator' in kinds);
  const unusedMembers = Object.keys(members).filter((name) => !Object.hasOwn(MEMBERS, name));
  return {
    mistake: (await mistakeIn(kinds, EXPORTS)) ?? (await mistakeIn(members, MEMBERS)),
    unused: [
      ...Object.keys(kinds).filter((name) => !isUsed(name)),
      ...unusedMembers.map((name) => `environment.${name}`),
    ],
  };
}
