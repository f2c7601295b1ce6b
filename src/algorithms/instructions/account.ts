/** An episode as a critic reads it: only what the agents saw and did, and what the team earned. */
import { groupBy, range } from '../../core/arrays.ts';
import { firstThatFits, halvings } from '../../core/chat.ts';
import { scoreOf, seenBefore, type Episode } from '../../core/episode.ts';

const MOST_STEPS = 48;
/** For all the steps of a short episode, so that a program or a proof is read whole. */
const MOST_CHARACTERS = 12_000;
const STEP_CHARACTERS = 600;
/** The last observation may speak of every agent. */
const ENDING_CHARACTERS = 1600;
const LEAST_REPLY_TOKENS = 64;
const MOST_TALLIED = 4;
/** Its multiples spread evenly over a round of any length, so no agent is always skipped. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

function clipped(text: string, characters = STEP_CHARACTERS): string {
  const line = text.replace(/\s+/g, ' ').trim();
  const half = Math.floor(characters / 2);
  return line.length > characters ? `${line.slice(0, half)} … ${line.slice(-half)}` : line;
}

/** Up to half are steps at which something happened. The rest are spread over the episode. */
function condensed({ steps }: Episode, turns: readonly number[], count: number): number[] {
  const spread = turns.toSorted((a, b) => ((a * GOLDEN) % 1) - ((b * GOLDEN) % 1));
  const eventful = spread.filter((t) => steps[t].milestone || !steps[t].valid).slice(0, Math.floor(count / 2));
  return [...new Set([...eventful, ...spread])].slice(0, count).sort((a, b) => a - b);
}

function tally({ steps }: Episode, turns: readonly number[], agents: readonly string[]): string[] {
  return [...groupBy(turns, (t) => steps[t].agent ?? 0)].map(([agent, own]) => {
    const counts = [...groupBy(own, (t) => steps[t].action)].sort(([, a], [, b]) => b.length - a.length);
    const told = counts.slice(0, MOST_TALLIED).map(([action, { length }]) => `${clipped(action)} ×${length}`);
    return `${agents[agent]}, in all: ${told.join(', ')}`;
  });
}

export const endingOf = (episode: Episode): string =>
  clipped(seenBefore(episode, episode.steps.length), ENDING_CHARACTERS);

/** Ever shorter, to try in turn. `turns` are the steps that may be told. */
export function accountsOf(
  episode: Episode,
  agents: readonly string[],
  { turns = [...episode.steps.keys()], withEnding = true } = {},
): string[] {
  function account(count: number, characters?: number): string {
    const lines = condensed(episode, turns, count).map((t) => {
      const { agent = 0, action, valid, milestone } = episode.steps[t];
      const [seen, done] = [seenBefore(episode, t), action].map((text) => clipped(text, characters));
      const remark = valid ? (milestone ? ` (then: ${milestone})` : '') : ' (not allowed)';
      const step = episode.steps.length > agents.length ? `Step ${t + 1}. ` : '';
      return `${step}${agents[agent]} saw: ${seen}\n${agents[agent]} did: ${done}${remark}`;
    });
    return [
      ...lines,
      ...(count < turns.length
        ? [`[${turns.length - count} steps are left out]`, ...tally(episode, turns, agents)]
        : []),
      ...(withEnding ? [`In the end: ${endingOf(episode)}`] : []),
      `The team scored ${Number(scoreOf(episode).toFixed(2))}.`,
    ].join('\n');
  }
  const counts = halvings(Math.min(turns.length, MOST_STEPS));
  const longest = account(counts[0], Math.max(STEP_CHARACTERS, MOST_CHARACTERS / turns.length));
  return [...new Set([longest, ...counts.map((count) => account(count))])];
}

/** Where the context is short, a text and the room for the reply are cut down together. */
export function askWithLongest(
  texts: readonly string[],
  replyTokens: number,
  ask: (text: string, replyTokens: number) => Promise<string>,
): Promise<string> {
  const rooms = halvings(replyTokens).filter((tokens, i) => i === 0 || tokens >= LEAST_REPLY_TOKENS);
  const at = <T>(items: readonly T[], i: number): T => items[Math.min(i, items.length - 1)];
  return firstThatFits(range(Math.max(texts.length, rooms.length)), (i) => ask(at(texts, i), at(rooms, i)));
}
