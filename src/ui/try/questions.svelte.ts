/** What a person has asked the agents of tasks with one step, and what they answered. */
import { SvelteMap } from 'svelte/reactivity';
import { z } from 'zod';
import type { EnvSettings, Observation } from '../../core/env.ts';
import type { Question } from '../../envs/questions/set.ts';
import { createEnv, environmentNamed } from '../../envs/registry.ts';
import type { Attempt } from '../../training/inspect/mistakes.ts';
import { KeptLarge, Kept } from '../state/kept.svelte.ts';

const answer = z.object({
  action: z.string(),
  thought: z.string().optional(),
  prompt: z.string().optional(),
  choices: z.array(z.object({ action: z.string(), probability: z.number() })).optional(),
});
const exchange = z.object({
  run: z.string(),
  text: z.string(),
  answers: z.object({ iteration: z.int(), own: answer, base: answer.optional() }),
});

export const MAX_EXCHANGES = 50;

/** Newest first. */
export const exchanges = new KeptLarge('questions', z.array(exchange), []);

export const unsent = new Kept(
  'question',
  z.object({ run: z.string(), text: z.string() }),
  { run: '', text: '' },
  { perTab: true },
);

/** By run: its replies to the held-out rows, and the checkpoint that gave them. */
export const playedRows = new SvelteMap<string, { iteration: number; revision: number; attempts: Attempt[] }>();

/** A held-out task as the agent is shown it, and the system message that its row puts first. */
export async function exampleOf(env: EnvSettings, seed: number): Promise<{ seen: Observation; preface: string }> {
  const task = environmentNamed(env.name).task(env, 'heldOut', seed);
  const { system } = task as Partial<Question>;
  return { seen: await createEnv(env).reset(task), preface: system ? `${system}\n\n` : '' };
}
