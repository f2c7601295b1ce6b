/** Language gradients, and the optimiser that merges them and rewrites each policy. */
import { halvings } from '../../core/chat.ts';
import { turnsOf, type Episode } from '../../core/episode.ts';
import { accountsOf } from '../instructions/account.ts';
import { consult, rewritePolicy, type Coaching, type Policies, type WordCredit } from '../instructions/revision.ts';
import { WHOLE_TEAM } from './critic.ts';

/** By agent, or for the whole team: a piece of advice from each episode. */
export type Gradients = Record<string, string[]>;

/** Advice to the whole team has as much room as advice to each of its agents. */
const roomFor = ({ agents }: Coaching, agent: string, tokens: number): number =>
  agent === WHOLE_TEAM ? agents.length * tokens : tokens;

/** What came of an agent's turns is the critic's to say. A small model takes others' parts of the ending for its own. */
function partOf(agent: string, episode: Episode, { agents }: Coaching): string[] {
  if (agent === WHOLE_TEAM) return accountsOf(episode, agents);
  return accountsOf(episode, agents, { turns: turnsOf(episode, agents.indexOf(agent)), withEnding: false });
}

/** Adds one episode's advice to `gradients`. */
export async function addGradients(
  coaching: Coaching,
  gradients: Gradients,
  { policies, credit, episode }: { policies: Policies; credit: WordCredit; episode?: Episode },
  adviceTokens: number,
): Promise<void> {
  for (const { agent, note } of credit.notes) {
    const isTeam = agent === WHOLE_TEAM;
    const accounts = episode ? partOf(agent, episode, coaching) : [];
    const instructions = (isTeam ? coaching.agents : [agent]).map((one) => `${one}'s instructions: ${policies[one]}`);
    const question = `By this note, what ${isTeam ? `must ${coaching.agents.join(', ')}` : `should ${agent}`} do in every game? Answer briefly.`;
    const request = (account: string, count = instructions.length): string =>
      `${account}\n\n${instructions.slice(0, count).join('\n')}\nA critic's note: ${note}\n\n${question}`;
    const requests = [
      ...accounts.map((account) => request(account)),
      ...halvings(instructions.length)
        .filter(Boolean)
        .map((count) => request('', count)),
    ];
    const advice = await consult(coaching, 'gradient', requests, roomFor(coaching, agent, adviceTokens));
    if (advice) (gradients[agent] ??= []).push(advice);
  }
}

async function merge(coaching: Coaching, agent: string, pieces: readonly string[], tokens: number): Promise<string> {
  if (new Set(pieces).size === 1) return pieces[0];
  const requests = halvings(pieces.length)
    .filter(Boolean)
    .map((count) => {
      const list = pieces.slice(0, count).map((piece) => `- ${piece}`);
      return `Advice for ${agent}, from several games:\n${list.join('\n')}\n\nMerge it into one brief piece of advice. Keep what recurs.`;
    });
  return consult(coaching, 'optimizer', requests, roomFor(coaching, agent, tokens));
}

/** An agent with no advice keeps its policy. */
export async function rewritePolicies(
  coaching: Coaching,
  policies: Policies,
  gradients: Gradients,
  { adviceTokens, policyTokens }: { adviceTokens: number; policyTokens: number },
): Promise<{ advice: Record<string, string>; after: Policies }> {
  const advice: Record<string, string> = {};
  for (const [agent, pieces] of Object.entries(gradients)) {
    if (pieces.length > 0) advice[agent] = await merge(coaching, agent, pieces, adviceTokens);
  }
  const after = { ...policies };
  for (const agent of coaching.agents) {
    const own = advice[agent] ?? advice[WHOLE_TEAM];
    if (own) {
      after[agent] = await rewritePolicy(coaching, { agent, policy: policies[agent], advice: own }, policyTokens);
    }
  }
  return { advice, after };
}
