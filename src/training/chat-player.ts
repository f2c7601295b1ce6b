/** A chat model as the player of any environment: `react`'s policy, and a teacher. */
import { firstThatFits, halvings, type Message } from '../core/chat.ts';
import type { Observation } from '../core/env.ts';
import type { Episode } from '../core/episode.ts';
import type { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { Config } from './config.ts';
import { deliberate, type Counsel } from './deliberation.ts';
import { listActions, readDecision } from './free-replies.ts';
import type { Decision } from './prompter.ts';
import { playTogether, type Assignment, type OnDecision, type Stage } from './rollouts.ts';

const ACTION_TOKENS = 48;

export interface Manner extends Pick<Config['rollout'], 'actions' | 'temperature'> {
  briefing: string;
}

/** There is one text more than there are actions. Where the context is short, old steps go, and then the list. */
export async function decideByChat(
  counsel: Counsel,
  { briefing, actions: mode, temperature }: Manner,
  past: { texts: readonly string[]; actions: readonly string[] },
  { actions }: Pick<Observation, 'actions'>,
  random: Random,
): Promise<Decision> {
  const [task, ...replies] = past.texts;
  const seed = random.between(0, 2 ** 23) * 2;
  const forms = [true, false].flatMap((lists) =>
    halvings(replies.length).map((kept) => ({ lists, kept: Math.max(1, kept) })),
  );
  const { thought, answer } = await firstThatFits(forms, ({ lists, kept }) => {
    const turns = past.actions.map((action, t): Message[] => [
      { role: 'assistant', content: action },
      { role: 'user', content: replies[t] },
    ]);
    const history: Message[] = [
      { role: 'system', content: briefing },
      { role: 'user', content: task },
      ...turns.slice(-kept).flat(),
    ];
    return deliberate(counsel, {
      history: history.slice(0, -1),
      situation: history.at(-1)!.content + (lists ? `\n${listActions(actions)}` : ''),
      think: 'In one or two sentences, think about what to do next.',
      answer: 'Give your next action, and nothing else.',
      choices: mode === 'constrained' ? actions : undefined,
      maxTokens: ACTION_TOKENS,
      temperature,
      seed,
    });
  });
  const action = mode === 'constrained' ? answer : readDecision(answer, actions).action;
  counsel.report?.({ text: `${thought ? `${thought} ` : ''}→ ${action}` });
  return { action, thought };
}

/** One episode after another, because a chat model's cache holds one conversation. */
export async function playChat(
  stage: Stage,
  counsel: Counsel,
  sampling: Omit<Manner, 'briefing'>,
  assignments: readonly Assignment[],
  onDecision?: OnDecision,
): Promise<Episode[]> {
  const manner = { ...sampling, briefing: environmentNamed(stage.settings.name).briefing(stage.settings) };
  const episodes: Episode[] = [];
  for (const [slot, assignment] of assignments.entries()) {
    const past = { texts: [] as string[], actions: [] as string[] };
    const played = await playTogether(stage, [assignment], async ([{ observation }]) => {
      past.texts.push(observation.text);
      const decision = await decideByChat(counsel, manner, past, observation, assignment.random);
      past.actions.push(decision.action);
      onDecision?.({ slot, observation }, decision);
      return [decision];
    });
    episodes.push(...played);
  }
  return episodes;
}
