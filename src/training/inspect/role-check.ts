/** Whether a chat model can play the roles of a team that learns in text, tried on a small game of Passphrase. */
import type { Coaching, Policies, WordCredit } from '../../algorithms/instructions/revision.ts';
import type { PromptMethod } from '../../algorithms/method.ts';
import { algorithmNamed } from '../../algorithms/registry.ts';
import { agentsOf } from '../../core/env.ts';
import type { Episode } from '../../core/episode.ts';
import { percent } from '../../core/format.ts';
import { environmentNamed, scriptedPlayerOf } from '../../envs/registry.ts';
import { ChatAgent } from '../agent.ts';
import type { Config } from '../config/config.ts';
import { startingPolicies, wellWrittenPolicies } from '../files/text-policies.ts';
import { chatClientOf, type Resources } from '../resources.ts';
import { trainingBatch } from '../rollout/batches.ts';
import { playTogether, type Assignment } from '../rollout/rollouts.ts';

const GAMES = 10;
/** Three points in ten for the actor, and four culprits in five for the critic. */
const LEAST = { furtherWins: 3, found: 8 };

export interface RoleCheck {
  games: number;
  /** The share of the games won with the fixed prompt, and with well-written instructions. */
  actor: { passed: boolean; fixed: number; instructed: number };
  critic: { passed: boolean; found: number; misses: { culprit: string; credit: WordCredit }[] };
}

async function checkActor(resources: Resources, config: Config, games: Assignment[]): Promise<RoleCheck['actor']> {
  async function winsWith(policies: Policies, label: string): Promise<number> {
    const agent = new ChatAgent({ ...resources, report: undefined }, config, policies);
    let wins = 0;
    for (const [i, game] of games.entries()) {
      resources.report?.({ text: `The team plays game ${i + 1} of ${GAMES} with ${label}` });
      const [{ episode }] = await agent.play([game], config.evaluation.temperature);
      wins += Number(episode.success);
    }
    return wins;
  }
  const fixed = await winsWith(startingPolicies(config), 'the fixed prompt');
  const instructed = await winsWith(wellWrittenPolicies(config.env)!, 'good instructions');
  return { passed: instructed - fixed >= LEAST.furtherWins, fixed: fixed / GAMES, instructed: instructed / GAMES };
}

/** Everybody plays by the script, except the culprit. */
async function planted({ envs }: Resources, { env }: Config, game: Assignment, culprit: number): Promise<Episode> {
  const script = scriptedPlayerOf(env, game.random);
  const [episode] = await playTogether({ envs, settings: env }, [game], (turns) =>
    turns.map(({ agent, observation }) => {
      const right = script(observation);
      return {
        action: agent === culprit ? game.random.pick(observation.actions.filter((one) => one !== right)) : right,
      };
    }),
  );
  return episode;
}

/** A culprit is found only if nobody else is blamed. */
async function checkCritic(resources: Resources, config: Config, games: Assignment[]): Promise<RoleCheck['critic']> {
  const { algorithm, env, seed } = config;
  const environment = environmentNamed(env.name);
  const coaching: Coaching = {
    agents: agentsOf(environment, env),
    briefing: environment.briefing(env),
    chatFor: (role) => chatClientOf(resources, config, role).chat,
  };
  const method = algorithmNamed(algorithm.name) as PromptMethod;
  const misses: RoleCheck['critic']['misses'] = [];
  for (const [i, game] of games.entries()) {
    resources.report?.({ text: `The critic reads game ${i + 1} of ${GAMES}` });
    const at = i % coaching.agents.length;
    const credit = await method.critique!(coaching, await planted(resources, config, game, at), algorithm, seed + i);
    const blamed = credit.notes.filter(({ verdict }) => verdict === 'hurt').map(({ agent }) => agent);
    if (String(blamed) !== coaching.agents[at]) misses.push({ culprit: coaching.agents[at], credit });
  }
  return { passed: GAMES - misses.length >= LEAST.found, found: GAMES - misses.length, misses };
}

export async function checkRoles(resources: Resources, config: Config): Promise<RoleCheck> {
  const games = trainingBatch(config, 'check', 0, { tasks: GAMES, groupSize: 1 });
  return {
    games: GAMES,
    actor: await checkActor(resources, config, games),
    critic: await checkCritic(resources, config, games),
  };
}

/** In sentences. */
export interface CheckReport {
  actor: string;
  critic: string;
  misses: string[];
  advice: string;
}

export function describeCheck({ games, actor, critic }: RoleCheck): CheckReport {
  const result = (passed: boolean): string => (passed ? 'passes' : 'fails');
  const failed = [!actor.passed && 'policy', !critic.passed && 'critic'].filter(Boolean);
  return {
    actor:
      `The actor ${result(actor.passed)}. It wins ${percent(actor.fixed)} of ${games} games with the fixed prompt, and ` +
      `${percent(actor.instructed)} with good instructions. They must gain ${(100 * LEAST.furtherWins) / games} points.`,
    critic:
      `The critic ${result(critic.passed)}. It blames the planted culprit, and nobody else, in ${critic.found} of ${games} ` +
      `games. It must do so in ${LEAST.found}.`,
    misses: critic.misses.map(({ culprit, credit: { notes, failure } }) => {
      const written = failure ?? notes.map(({ agent, verdict, note }) => `${agent} ${verdict}: ${note}`).join(' | ');
      return `${culprit} erred, and the critic wrote: ${written}`.replace(/[\s\p{Cc}]+/gu, ' ');
    }),
    advice:
      failed.length > 0
        ? `A run would say little about the method. Give the ${failed.join(' and the ')} a stronger model.`
        : 'The model can play both roles in this small game. A harder task may need a stronger one.',
  };
}
