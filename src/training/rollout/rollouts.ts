import { chunk, range } from '../../core/arrays.ts';
import { agentsOf, type EnvSettings, type Observation, type Task } from '../../core/env.ts';
import type { Decision, Episode, Rollout, Step } from '../../core/episode.ts';
import type { Reply } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Actor, Question } from '../../prompting/prompter.ts';
import type { Transcript } from '../../prompting/transcript.ts';
import type { EnvBatch } from './env-batch.ts';

/** An episode to be played. It draws from its own generator, so it does not depend on which others share its batch. */
export interface Assignment {
  task: Task;
  group: string;
  random: Random;
}

export interface EnvSetup {
  envs: EnvBatch;
  settings: EnvSettings;
}

export interface Turn {
  slot: number;
  step: number;
  /** Who acts: 0, unless it is a team. */
  agent: number;
  observation: Observation;
}

/** How much longer than any so far a later wave's sequences may be, and still fit the cache. */
const LENGTH_MARGIN = 2;
/** Fewer episodes make passes too small for other threads to take. */
const LEAST_TO_HALVE = 32;

const teamSize = ({ settings }: EnvSetup): number => agentsOf(environmentNamed(settings.name), settings).length;

/** One for each agent of each episode, so that no agent reads what another saw. */
export function perAgent<T>(
  setup: EnvSetup,
  assignments: readonly Assignment[],
  make: (assignment: Assignment) => T,
): T[][] {
  const agents = range(teamSize(setup));
  return assignments.map((assignment) => agents.map(() => make(assignment)));
}

export const sequencesOf = (team: readonly Transcript[]): Rollout['sequences'] =>
  team.flatMap(({ sequences }) => sequences);

/** Steps all the episodes at once, until each has ended. `inHalves` steps each half while the other is being decided. */
export async function playTogether(
  { envs, settings }: EnvSetup,
  assignments: readonly Omit<Assignment, 'random'>[],
  decide: (turns: Turn[]) => Decision[] | Promise<Decision[]>,
  inHalves = false,
): Promise<Episode[]> {
  if (assignments.length > (envs.capacity ?? Infinity)) {
    const played: Episode[] = [];
    for (const some of chunk(assignments, envs.capacity!)) {
      const placed = (turn: Turn): Turn => ({ ...turn, slot: played.length + turn.slot });
      played.push(...(await playTogether({ envs, settings }, some, (turns) => decide(turns.map(placed)))));
    }
    return played;
  }
  const openings = await envs.reset(
    settings,
    assignments.map(({ task }) => task),
  );
  const episodes = assignments.map(({ task, group }, slot): Episode => ({
    task: openings[slot].kind ? { ...task, kind: openings[slot].kind } : task,
    group,
    intro: openings[slot].text,
    steps: [],
    success: false,
  }));

  function turnAt(observation: Observation, slot: number): Turn {
    return { slot, step: episodes[slot].steps.length, agent: observation.agent ?? 0, observation };
  }

  async function stepOnce(turns: Turn[]): Promise<Turn[]> {
    const decisions = await decide(turns);
    const results = await envs.step(turns.map(({ slot }, i) => ({ slot, action: decisions[i].action })));
    return turns.flatMap(({ slot, observation: { stateKey, agent } }, i) => {
      const { observation, reward, rewards, valid, milestone, mode, success, done, truncated } = results[i];
      const step: Step = {
        stateKey,
        action: decisions[i].action,
        observation: observation.text,
        reward,
        valid,
        milestone,
      };
      if (agent !== undefined) step.agent = agent;
      if (decisions[i].thought !== undefined) step.thought = decisions[i].thought;
      const episode = episodes[slot];
      episode.steps.push(step);
      episode.success = success;
      if (rewards) episode.rewards = rewards.map((paid, k) => paid + (episode.rewards?.[k] ?? 0));
      if (mode) episode.mode = mode;
      if (truncated && !done) episode.truncated = true;
      return done || truncated ? [] : [turnAt(observation, slot)];
    });
  }

  async function playOut(turns: Turn[]): Promise<void> {
    while (turns.length > 0) turns = await stepOnce(turns);
  }

  const turns = openings.map(turnAt);
  const cut = inHalves && envs.overlaps ? leadingGroups(assignments, Math.ceil(turns.length / 2)).length : turns.length;
  const halves = [turns.slice(0, cut), turns.slice(cut)].map(playOut);
  // Neither half may still be using the model when the other's error is thrown.
  await Promise.allSettled(halves);
  await Promise.all(halves);
  return episodes;
}

/** Up to `size` assignments from the front. Where a group fits it stays whole, so that its prompt is computed once. */
function leadingGroups<T extends { group: string }>(waiting: readonly T[], size: number): T[] {
  let end = size;
  while (end < waiting.length && end > 0 && waiting[end].group === waiting[end - 1].group) end--;
  return waiting.slice(0, end || size);
}

const wasCut = ({ reply }: Question, { tokens }: Reply): boolean =>
  'stop' in reply && !reply.stop.includes(tokens.at(-1)!);

/** The model plays. A group's assignments must be side by side. */
export async function playPolicy(
  setup: EnvSetup,
  { learner, prompter }: Actor,
  assignments: readonly Assignment[],
  temperature: number,
): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  const agents = teamSize(setup);
  const slots = Math.min(learner.maxSlots, agents * assignments.length);
  // One sampler for all waves, which keeps what every prompt starts with.
  const sampler = learner.sampler(slots);
  /** Of any sequence so far, in tokens. */
  let longest = 0;
  try {
    while (rollouts.length < assignments.length) {
      // The first wave must allow for whole contexts. A later one that outgrows the cache only computes some keys again.
      const expected = longest ? Math.min(learner.context, LENGTH_MARGIN * longest) : learner.context;
      const size = Math.max(1, Math.floor((slots * learner.context) / (agents * expected)));
      const wave = leadingGroups(assignments.slice(rollouts.length), size);
      const transcripts = perAgent(setup, wave, () => prompter.begin(learner.context));
      const offered = wave.map((): string[][] => []);
      const cutReplies = wave.map(() => 0);
      const decide = async (turns: Turn[]): Promise<Decision[]> => {
        const questions = turns.map(({ slot, agent, observation }) =>
          prompter.ask(transcripts[slot][agent], observation),
        );
        const requests = turns.map(({ slot, agent }, i) => ({
          slot: slot * agents + agent,
          prompt: questions[i].prompt,
          reply: questions[i].reply,
          random: wave[slot].random,
        }));
        return (await sampler.sample(requests, temperature)).map((reply, i) => {
          const { slot, agent, step, observation } = turns[i];
          transcripts[slot][agent].answer(reply, step);
          offered[slot].push(observation.actions);
          if (wasCut(questions[i], reply)) cutReplies[slot]++;
          return questions[i].decisionOf(reply);
        });
      };
      const inHalves = sampler.overlaps && wave.length >= LEAST_TO_HALVE && agents * wave.length <= slots;
      const episodes = await playTogether(setup, wave, decide, inHalves);
      rollouts.push(
        ...episodes.map((episode, slot) => ({
          episode: cutReplies[slot] > 0 ? { ...episode, truncated: true } : episode,
          sequences: sequencesOf(transcripts[slot]),
          offered: offered[slot],
          cutReplies: cutReplies[slot],
        })),
      );
      for (const { tokens } of transcripts.flatMap(sequencesOf)) longest = Math.max(longest, tokens.length);
    }
  } finally {
    sampler.close();
  }
  return rollouts;
}

export type OnDecision = (turn: Turn, decision: Decision) => void;
