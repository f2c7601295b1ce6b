import { chunk, groupBy } from '../core/arrays.ts';
import type { EnvSettings, Observation, Task } from '../core/env.ts';
import type { Episode, Rollout } from '../core/episode.ts';
import type { Learner } from '../core/learner.ts';
import type { Random } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { EnvBatch } from './env-batch.ts';
import type { Decision, Prompter } from './prompter.ts';

/** An episode to be played. It draws from its own generator, so it does not depend on which others share its batch. */
export interface Assignment {
  task: Task;
  group: string;
  random: Random;
}

export interface Stage {
  envs: EnvBatch;
  settings: EnvSettings;
}

/** A model that reads and writes tokens. */
export interface Speaker {
  learner: Learner;
  prompter: Prompter;
}

export interface Turn {
  slot: number;
  observation: Observation;
}

/** Steps all the episodes at once, until each has ended. */
export async function playTogether(
  { envs, settings }: Stage,
  assignments: readonly Omit<Assignment, 'random'>[],
  decide: (turns: Turn[]) => Decision[] | Promise<Decision[]>,
): Promise<Episode[]> {
  const openings = await envs.reset(
    settings,
    assignments.map(({ task }) => task),
  );
  const episodes = assignments.map(({ task, group }, slot): Episode => ({
    task,
    group,
    intro: openings[slot].text,
    steps: [],
    success: false,
  }));

  let turns = openings.map((observation, slot) => ({ slot, observation }));
  while (turns.length > 0) {
    const decisions = await decide(turns);
    const results = await envs.step(turns.map(({ slot }, i) => ({ slot, action: decisions[i].action })));
    turns = turns.flatMap(({ slot, observation: { stateKey } }, i) => {
      const { observation, reward, rewards, valid, milestone, mode, success, done, truncated } = results[i];
      episodes[slot].steps.push({
        stateKey,
        ...decisions[i],
        observation: observation.text,
        reward,
        valid,
        milestone,
      });
      const episode = episodes[slot];
      episode.success = success;
      if (rewards) episode.rewards = rewards.map((paid, k) => paid + (episode.rewards?.[k] ?? 0));
      if (mode) episode.mode = mode;
      return done || truncated ? [] : [{ slot, observation }];
    });
  }
  return episodes;
}

/** As large as the KV cache allows. Where a group fits it stays whole, so that its prompt is computed once. */
function wavesOf(assignments: readonly Assignment[], maxSlots: number): Assignment[][] {
  const parts = [...groupBy(assignments, ({ group }) => group).values()].flatMap((group) => chunk(group, maxSlots));
  return chunk(parts, maxSlots, ({ length }) => length).map((wave) => wave.flat());
}

/** The model plays. A group's assignments must be side by side. */
export async function playPolicy(
  stage: Stage,
  { learner, prompter }: Speaker,
  assignments: readonly Assignment[],
  temperature: number,
): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  const waves = wavesOf(assignments, learner.maxSlots);
  // One sampler for all waves, whose slots keep what every prompt starts with.
  const sampler = learner.sampler(Math.max(0, ...waves.map(({ length }) => length)));
  try {
    for (const wave of waves) {
      const transcripts = wave.map(() => prompter.begin(learner.context));
      const episodes = await playTogether(stage, wave, async (turns) => {
        const questions = turns.map(({ slot, observation }) => prompter.ask(transcripts[slot], observation));
        const requests = turns.map(({ slot }, i) => ({
          slot,
          prompt: questions[i].prompt,
          reply: questions[i].reply,
          random: wave[slot].random,
        }));
        return (await sampler.sample(requests, temperature)).map((reply, i) => {
          transcripts[turns[i].slot].answer(reply);
          return questions[i].decisionOf(reply);
        });
      });
      rollouts.push(...episodes.map((episode, slot) => ({ episode, sequences: transcripts[slot].sequences })));
    }
  } finally {
    sampler.close();
  }
  return rollouts;
}

export type OnDecision = (turn: Turn, decision: Decision) => void;

/** Plays the assignments without the model, and tells `onDecision` of each choice. */
export type Teacher = (stage: Stage, assignments: readonly Assignment[], onDecision?: OnDecision) => Promise<Episode[]>;

export const playScript: Teacher = (stage, assignments, onDecision) => {
  const { settings } = stage;
  const players = assignments.map(({ random }) => environmentNamed(settings.name).scriptedPlayer(random, settings));
  return playTogether(stage, assignments, (turns) =>
    turns.map((turn) => {
      const decision = {
        action: players[turn.slot]({ text: turn.observation.text, actions: turn.observation.actions }),
      };
      onDecision?.(turn, decision);
      return decision;
    }),
  );
};

/** The teacher plays, and its actions are recorded as if the model had chosen them. */
export async function demonstrate(
  stage: Stage,
  { learner, prompter }: Speaker,
  assignments: readonly Assignment[],
  teacher = playScript,
): Promise<Rollout[]> {
  const transcripts = assignments.map(() => prompter.begin(learner.context));
  const episodes = await teacher(stage, assignments, ({ slot, observation }, { action, thought }) =>
    transcripts[slot].answer(prompter.ask(transcripts[slot], observation).replyFor(action, thought)),
  );
  return episodes.map((episode, slot) => ({ episode, sequences: transcripts[slot].sequences }));
}
