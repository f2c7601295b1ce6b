/** How a config writes a curriculum. training/curriculum.ts follows it. */
import { z } from 'zod';
import type { EnvSettings } from '../../core/env.ts';
import { integer, real } from '../../core/settings.ts';
import { environmentNamed } from '../../envs/registry.ts';

export const MAX_STAGES = 32;
/** The iterations over which training success is averaged. */
export const RECENT_ITERATIONS = 10;

const CHANGEABLE =
  /^((env|loss|optimizer)\.[a-z]\w*|plugin\.settings\.(?!__proto__$)[^.]+|rollout\.(tasks|groupSize|rounds|temperature|milestoneBonus))$/;
/** A run connects to one environment, and its model reads every stage in the same way. */
const FIXED_IN_ENV = ['name', 'described', 'url', 'sessions', 'actionField', 'textField'];

export const stageSchema = z
  .strictObject({
    steps: integer([0, 1e12], 0, 'Until steps', 'The stage ends after this many environment steps. 0 is no limit.'),
    success: real(
      [0, 1],
      0,
      'Until success',
      `It ends once training success over ${RECENT_ITERATIONS} iterations reaches this. 0 never ends it.`,
    ),
    /** By path, in place of the config's own. */
    set: z.record(z.string(), z.unknown(), 'use settings by path, such as {"env.maxSteps": 16}').default({}),
  })
  .refine(({ steps, success }) => steps > 0 || success > 0, 'say when the stage ends, with steps or success');
export type StageSettings = z.infer<typeof stageSchema>;

export const curriculumSchema = z
  .array(stageSchema, 'use a list of stages, such as [{"steps": 100000, "set": {"env.maxSteps": 16}}]')
  .max(MAX_STAGES, `use at most ${MAX_STAGES} stages`)
  .default([])
  .meta({
    title: 'Curriculum',
    description:
      'Stages that come first, with other settings until so many steps or so much success. Evaluations keep to the run’s own settings.',
  });

export function canStageChange(env: EnvSettings, path: string): boolean {
  const { content = [], viewSettings = [] } = environmentNamed(env.name);
  return CHANGEABLE.test(path) && ![...FIXED_IN_ENV, ...content, ...viewSettings].some((key) => path === `env.${key}`);
}

/** What a run opens once, at its start, and what a person has agreed to. */
export function servicesOf(env: EnvSettings): string {
  const environment = environmentNamed(env.name);
  return JSON.stringify([environment.needsChat?.(env), environment.code?.(env)]);
}
