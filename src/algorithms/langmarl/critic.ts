/** The central critic: one call reads a whole episode, and gives each agent a note and a verdict. */
import { firstThatFits, type Field } from '../../core/chat.ts';
import { scoreOf, type Episode } from '../../core/episode.ts';
import { isRecord } from '../../core/parse.ts';
import { deriveSeed } from '../../core/random.ts';
import { account, accountLengths } from '../instructions/account.ts';
import { COACH_TEMPERATURE, VERDICTS, type Coaching, type WordCredit } from '../instructions/revision.ts';

/** Who is credited under one global critique. */
export const WHOLE_TEAM = 'Team';

const NOTE_TOKENS = 64;
const ALL_NOTES_TOKENS = 640;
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
    const verdict = VERDICTS.find((word) => word === textAt(verdictKey(agent)).toLowerCase());
    return /\p{L}/u.test(note) && verdict ? { agent, verdict, note } : [];
  });
  return notes.length === credited.length ? notes : undefined;
}

/** `credited` is the agents, or the whole team alone. */
export async function creditEpisode(
  { agents, briefing, chatFor }: Coaching,
  episode: Episode,
  { credited, retries, seed }: { credited: readonly string[]; retries: number; seed: number },
): Promise<WordCredit> {
  const fields = credited.flatMap((name): Field[] => [{ name }, { name: verdictKey(name), choices: VERDICTS }]);
  const [first] = credited;
  const question =
    `${first === WHOLE_TEAM ? 'Judge the team as a whole' : `Judge each of ${credited.join(', ')}`}. Reply in JSON. ` +
    `Under "${first}", say in one sentence what ${first} did, and how that changed the score. ` +
    `Under "${verdictKey(first)}", write helped, hurt or neither.${credited.length > 1 ? ' Do the same for the others.' : ''}`;
  const turns = [...episode.steps.keys()];
  const score = scoreOf(episode);

  let reply = '';
  for (let attempt = 0; attempt <= retries; attempt++) {
    reply = await firstThatFits(accountLengths(turns), (count) =>
      chatFor('critic').reply({
        messages: [
          { role: 'system', content: `You judge how a team played. Each player was told: ${briefing}` },
          { role: 'user', content: `${account(episode, agents, turns, count)}\n\n${question}` },
        ],
        fields,
        maxTokens: Math.min(NOTE_TOKENS, Math.floor(ALL_NOTES_TOKENS / credited.length)),
        temperature: COACH_TEMPERATURE,
        seed: deriveSeed(seed, attempt),
      }),
    );
    const notes = readNotes(reply, credited);
    if (notes) return { score, notes };
  }
  return { score, notes: [], failure: reply.slice(0, MAX_FAILURE_LENGTH) };
}
