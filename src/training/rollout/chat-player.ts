/** A chat model as the player of any environment: a policy, or a teacher. */
import type { Policies } from '../../algorithms/instructions/revision.ts';
import { firstThatFits, halvings, type Message } from '../../core/chat.ts';
import { agentsOf, type EnvSettings, type Observation } from '../../core/env.ts';
import type { Decision, Episode } from '../../core/episode.ts';
import type { Random } from '../../core/random.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { deliberate, type ChatClient } from '../../prompting/deliberation.ts';
import { listActions, readDecision, readOpenAction } from '../../prompting/free-replies.ts';
import type { Config } from '../config/config.ts';
import { playTogether, type Assignment, type OnDecision, type EnvSetup } from './rollouts.ts';

const ACTION_TOKENS = 48;
/** For a tool call, a message or a whole answer. */
const OPEN_TOKENS = 512;

interface Manner extends Pick<Config['rollout'], 'actions' | 'temperature'> {
  briefing: string;
}

/** For each agent: the rules, its name in a team, and its own policy. */
export function briefingsOf(settings: EnvSettings, policies: Policies = {}): string[] {
  const environment = environmentNamed(settings.name);
  return agentsOf(environment, settings).map((agent, _, { length }) =>
    [environment.briefing(settings), length > 1 && `You are ${agent}.`, policies[agent]].filter(Boolean).join('\n'),
  );
}

/** Ever fewer of the latest steps. Cut rarely, they start at a multiple of a power of two, and not halfway. */
function stepsToKeep(steps: number, { cutsRarely }: ChatClient): number[] {
  if (!cutsRarely || steps === 0) return halvings(steps).map((kept) => Math.max(1, kept));
  return halvings(2 ** Math.floor(Math.log2(steps)))
    .filter(Boolean)
    .map((block) => block + (steps % block));
}

/** There is one text more than there are actions. Where the context is short, old steps go, and then the list. */
export async function decideByChat(
  client: ChatClient,
  { briefing, actions: mode, temperature }: Manner,
  past: { texts: readonly string[]; actions: readonly string[] },
  { actions, open, agent }: Pick<Observation, 'actions' | 'open' | 'agent'>,
  random: Random,
): Promise<Decision> {
  const [task, ...replies] = past.texts;
  const seed = random.between(0, 2 ** 23) * 2;
  const writes = actions.length === 0;
  // Where any text is a team's action, the reasoning is the action, and the others hear it.
  const speaks = open && agent !== undefined && (client.thinking > 0 || writes);
  const chooses = mode === 'constrained' && !speaks && !writes;
  const isLong = writes || (open && agent === undefined);
  const needsNoList = speaks || writes || past.texts.at(-1)!.includes(`: ${actions.join(', ')}.`);
  const forms = (needsNoList ? [false] : [true, false]).flatMap((lists) =>
    stepsToKeep(replies.length, client).map((kept) => ({ lists, kept })),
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
    return deliberate(speaks ? { ...client, thinking: 0 } : client, {
      history: history.slice(0, -1),
      situation: history.at(-1)!.content + (lists ? `\n${listActions(actions)}` : ''),
      think: client.thinkingPrompt ?? 'In one or two sentences, think about what to do next.',
      // How long a speech is, and what it is for, is up to the agent's policy.
      answer: speaks
        ? (client.thinkingPrompt ?? 'Follow your instructions.')
        : `Give your ${needsNoList ? 'answer' : 'next action'}, and nothing else.`,
      choices: chooses ? actions : undefined,
      maxTokens: speaks ? client.thinking + (writes ? OPEN_TOKENS : 0) : isLong ? OPEN_TOKENS : ACTION_TOKENS,
      temperature,
      seed,
    });
  });
  const action =
    chooses || speaks || writes
      ? answer.trim()
      : isLong
        ? readOpenAction(answer)
        : readDecision(answer, actions).action;
  client.report?.({ text: `${thought ? `${thought} ` : ''}→ ${action}` });
  return { action, thought };
}

/** One episode after another, so that each prompt starts as its agent's last did. An agent reads only its own turns. */
export async function playChat(
  setup: EnvSetup,
  client: ChatClient,
  { policies, ...sampling }: Omit<Manner, 'briefing'> & { policies?: Policies },
  assignments: readonly Assignment[],
  onDecision?: OnDecision,
): Promise<Episode[]> {
  const briefings = briefingsOf(setup.settings, policies);
  const episodes: Episode[] = [];
  for (const [slot, assignment] of assignments.entries()) {
    const pasts = briefings.map(() => ({ texts: [] as string[], actions: [] as string[] }));
    const played = await playTogether(setup, [assignment], async ([turn]) => {
      const { agent, observation } = turn;
      const past = pasts[agent];
      const manner = { ...sampling, briefing: briefings[agent] };
      past.texts.push(observation.text);
      const decision = await decideByChat(client, manner, past, observation, assignment.random);
      past.actions.push(decision.action);
      onDecision?.({ ...turn, slot }, decision);
      return [decision];
    });
    episodes.push(...played);
  }
  return episodes;
}
