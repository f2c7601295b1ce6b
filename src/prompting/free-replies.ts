/** How a language model writes a decision in its own words, and how that is read. */
import type { Decision } from '../core/episode.ts';

const REPLY_FORM = 'Think briefly. Then write a last line "Action: " with your action.';

const LABEL = /(?:\baction\**\s*:|<action>)/gi;

export function systemPrompt(briefing: string, actions: 'constrained' | 'free'): string {
  return actions === 'free' ? `${briefing} ${REPLY_FORM}` : briefing;
}

export function writeDecision({ action, thought }: Decision): string {
  return `${thought ? `${thought}\n` : ''}Action: ${action}`;
}

export const listActions = (actions: readonly string[]): string => `You can: ${actions.join('; ')}`;

const bare = (text: string): string => text.replace(/^[\s"'`*>]+|[\s"'`*.]+$/g, '');

/** The action follows the last label, or without one is the last line. It is matched to `actions` in any letter case. */
export function readDecision(text: string, actions: readonly string[]): Decision {
  const reply = text.trim();
  const label = [...reply.matchAll(LABEL)].at(-1);
  const start = label?.index ?? reply.lastIndexOf('\n') + 1;
  const written = bare(bare(reply.slice(start + (label?.[0].length ?? 0))).split(/\n|<\/action>/i)[0]);
  const action = actions.find((known) => bare(known).toLowerCase() === written.toLowerCase()) ?? written;
  return { action, thought: reply.slice(0, start).replace(/[\s*]+$/, '') || undefined };
}

/** All that follows the last label, where an action may have several lines. A fence around it is dropped. */
export function readOpenAction(text: string): string {
  return text
    .split(LABEL)
    .at(-1)!
    .replace(/```\w*|<\/action>/gi, '')
    .replace(/^[\s*`]+|[\s`]+$/g, '');
}
