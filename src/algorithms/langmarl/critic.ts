/** The central critic: one call reads a whole episode, and gives each agent a note and a verdict. */
import type { Field } from '../../core/chat.ts';
import { scoreOf, type Episode } from '../../core/episode.ts';
import { isRecord } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { accountsOf, askWithLongest, endingOf } from '../instructions/account.ts';
import { coachingMessages, VERDICTS, type Coaching, type WordCredit } from '../instructions/revision.ts';

/** Who is credited under one global critique. */
export const WHOLE_TEAM = 'Team';

/** A note's schema then stays under the 2,000 repetitions that llama.cpp's grammars allow. */
export const MAX_NOTE_TOKENS = 480;
/** The critic's words for the verdicts. Offered "helped", "hurt" or "neither", small models contradict their own notes. */
const ASKED_VERDICTS = ['right', 'wrong'];
const RETRY_TEMPERATURE = 0.7;
const MAX_FAILURE_LENGTH = 500;

const verdictKey = (agent: string): string => `${agent} verdict`;

/** Undefined unless everyone has both a note and a verdict. Words around the JSON, and letter case, do not matter. */
export function readNotes(reply: string, credited: readonly string[]): WordCredit['notes'] | undefined {
  let json: unknown;
  try {
    json = JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1));
  } catch {
    return undefined;
  }
  const entries = isRecord(json) ? Object.entries(json) : [];
  function textAt(key: string): string {
    const value = entries.find(([own]) => own.trim().toLowerCase() === key.toLowerCase())?.[1];
    return typeof value === 'string' ? value.trim() : '';
  }
  const notes = credited.flatMap((agent) => {
    const note = textAt(agent);
    const said = textAt(verdictKey(agent)).toLowerCase();
    const verdict = VERDICTS.find((word, i) => said === word || said === ASKED_VERDICTS[i]);
    return /\p{L}/u.test(note) && verdict ? { agent, verdict, note } : [];
  });
  return notes.length === credited.length ? notes : undefined;
}

function questionFor(credited: readonly string[]): string {
  const [first] = credited;
  const [whom, note] =
    first === WHOLE_TEAM
      ? ['the team as a whole', 'write a sentence on how the team played, and then say what each player must do']
      : [`each of ${credited.join(', ')}`, `say in one sentence whether ${first} was right, and what ${first} must do`];
  return (
    `Judge ${whom}. Reply in JSON. Under "${first}", ${note}. ` +
    `Under "${verdictKey(first)}", write right or wrong.${credited.length > 1 ? ' Do the same for the others.' : ''}`
  );
}

/** One global critique has as much room as all the agents' notes, up to a limit. */
export async function creditEpisode(
  coaching: Coaching,
  episode: Episode,
  { isGlobal, retries, noteTokens }: { isGlobal?: boolean; retries: number; noteTokens: number },
  seed: number,
): Promise<WordCredit> {
  const { agents, chatFor } = coaching;
  const credited = isGlobal ? [WHOLE_TEAM] : agents;
  const fields = credited.flatMap((name): Field[] => [{ name }, { name: verdictKey(name), choices: ASKED_VERDICTS }]);
  const tokens = isGlobal ? Math.min(MAX_NOTE_TOKENS, agents.length * noteTokens) : noteTokens;
  const accounts = accountsOf(episode, agents);
  const outcome = { score: scoreOf(episode), ending: endingOf(episode) };

  let reply = '';
  for (let attempt = 0; attempt <= retries; attempt++) {
    reply = await askWithLongest(accounts, tokens, (account, maxTokens) =>
      chatFor('critic').reply({
        messages: coachingMessages(coaching, `${account}\n\n${questionFor(credited)}`),
        fields,
        maxTokens,
        temperature: attempt === 0 ? 0 : RETRY_TEMPERATURE,
        seed: deriveSeed(seed, attempt),
      }),
    );
    const notes = readNotes(reply, credited);
    if (notes) return { ...outcome, notes };
  }
  return { ...outcome, notes: [], failure: reply.slice(0, MAX_FAILURE_LENGTH) };
}
