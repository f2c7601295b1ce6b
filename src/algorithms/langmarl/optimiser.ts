/** Language gradients, and the optimiser that merges them and rewrites each policy. */
import { firstThatFits, halvings } from '../../core/chat.ts';
import { deriveSeed } from '../../core/random.ts';
import { consult, type Coaching, type Policies, type WordCredit } from '../instructions/revision.ts';
import { WHOLE_TEAM } from './critic.ts';

/** By agent, or for the whole team: a piece of advice from each episode. */
type Gradients = Record<string, string[]>;

/** An agent that helped gets none from that episode. */
export async function gradientsOf(
  coaching: Coaching,
  policies: Policies,
  credits: readonly WordCredit[],
  seed: number,
): Promise<Gradients> {
  const gradients: Gradients = {};
  for (const [i, { notes }] of credits.entries()) {
    for (const { agent, note } of notes.filter(({ verdict }) => verdict !== 'helped')) {
      const owners = agent === WHOLE_TEAM ? coaching.agents : [agent];
      const instructions = [...new Set(owners.map((owner) => policies[owner]))];
      const advice = await firstThatFits(halvings(instructions.length).filter(Boolean), (count) =>
        consult(
          coaching,
          'gradient',
          `${agent}'s instructions: ${instructions.slice(0, count).join('\n')}\nA critic's note on one game: ${note}\n\n` +
            `In one sentence, say what ${agent} should do differently in any such game.`,
          { seed: deriveSeed(seed, 'gradient', i, agent) },
        ),
      );
      if (advice) (gradients[agent] ??= []).push(advice);
    }
  }
  return gradients;
}

function merge(coaching: Coaching, agent: string, pieces: readonly string[], seed: number): Promise<string> {
  return firstThatFits(halvings(pieces.length).filter(Boolean), async (count) => {
    if (count === 1) return pieces[0];
    const list = pieces.slice(0, count).map((piece) => `- ${piece}`);
    const request = `Advice for ${agent}, from several games:\n${list.join('\n')}\n\nMerge it into two sentences. Keep what recurs.`;
    return consult(coaching, 'optimizer', request, { seed: deriveSeed(seed, 'merge', agent) });
  });
}

/** An agent with no advice, or whose rewrite is empty, keeps its policy. */
export async function rewritePolicies(
  coaching: Coaching,
  policies: Policies,
  gradients: Gradients,
  { policyTokens, seed }: { policyTokens: number; seed: number },
): Promise<{ advice: Record<string, string>; after: Policies }> {
  const advice: Record<string, string> = {};
  for (const [agent, pieces] of Object.entries(gradients)) advice[agent] = await merge(coaching, agent, pieces, seed);

  const after = { ...policies };
  for (const agent of coaching.agents) {
    const own = advice[agent] ?? advice[WHOLE_TEAM];
    if (!own) continue;
    const request =
      `${agent}'s instructions: ${policies[agent]}\nAdvice: ${own}\n\n` +
      `Rewrite ${agent}'s instructions so that they follow the advice. Keep them short, and write only the instructions.`;
    const options = { maxTokens: policyTokens, seed: deriveSeed(seed, 'rewrite', agent) };
    after[agent] = (await consult(coaching, 'optimizer', request, options)) || policies[agent];
  }
  return { advice, after };
}
