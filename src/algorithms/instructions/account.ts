/** An episode as a critic reads it: only what the agents saw and did, and what the team earned. */
import { groupBy } from '../../core/arrays.ts';
import { halvings } from '../../core/chat.ts';
import { scoreOf, seenBefore, type Episode } from '../../core/episode.ts';

const MOST_STEPS = 48;
const MOST_CHARACTERS = 600;
const MOST_TALLIED = 4;
/** Its multiples spread evenly over a round of any length, so no agent is always skipped. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

function clipped(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  const half = MOST_CHARACTERS / 2;
  return line.length > MOST_CHARACTERS ? `${line.slice(0, half)} … ${line.slice(-half)}` : line;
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

/** Ever shorter, to try in turn. `turns` are the steps that may be told. */
export const accountLengths = (turns: readonly number[]): number[] => halvings(Math.min(turns.length, MOST_STEPS));

export function account(episode: Episode, agents: readonly string[], turns: readonly number[], count: number): string {
  const { steps } = episode;
  const lines = condensed(episode, turns, count).map((t) => {
    const { agent = 0, action, valid, milestone } = steps[t];
    const remark = valid ? (milestone ? ` (then: ${milestone})` : '') : ' (not allowed)';
    return `Step ${t + 1}. ${agents[agent]} saw: ${clipped(seenBefore(episode, t))}\n${agents[agent]} did: ${clipped(action)}${remark}`;
  });
  return [
    ...lines,
    ...(count < turns.length ? [`[${turns.length - count} steps are left out]`, ...tally(episode, turns, agents)] : []),
    ...(turns.at(-1) === steps.length - 1 ? [`In the end: ${clipped(seenBefore(episode, steps.length))}`] : []),
    `The team scored ${Number(scoreOf(episode).toFixed(2))}.`,
  ].join('\n');
}
