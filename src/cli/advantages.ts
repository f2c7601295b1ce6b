import { z } from 'zod';
import { assignCredit } from '../algorithms/credit.ts';
import { ppo } from '../algorithms/ppo.ts';
import { algorithmNamed, ALGORITHMS } from '../algorithms/registry.ts';
import { MAX_REWARD_FUNCTIONS, rosa, rosaSettings } from '../algorithms/rosa.ts';
import type { Algorithm } from '../algorithms/types.ts';
import { groupBy } from '../core/arrays.ts';
import type { Trajectory } from '../core/episode.ts';
import { InputError, quote } from '../core/errors.ts';
import { validate } from '../core/parse.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { MEGABYTE, readJson } from './files.ts';
import { withDevice } from './hosts.ts';

const MAX_BYTES = 128 * MEGABYTE;
/** Squares of larger sums could overflow an f32. */
const MAX_REWARD = 1e9;

const key = z.union([z.string(), z.number().transform(String)], 'use a string or a number');

const bounded = (advice: string): z.ZodNumber =>
  z.number(`use a number within ±${MAX_REWARD.toExponential()}${advice}`).min(-MAX_REWARD).max(MAX_REWARD);
const reward = bounded(', or null if it is missing').nullable();

const stepSchema = z.object({
  reward,
  stateKey: key.default(''),
  milestone: z.union([z.boolean(), z.string()], 'use true, false or a name').optional(),
  valid: z.boolean().optional(),
});

/** Its steps only say how many advantages to print. */
const rosaTrajectory = z.object({
  group: key.default(''),
  rewards: z.array(reward, 'use a list with a reward per reward function').min(1).max(MAX_REWARD_FUNCTIONS),
  steps: z.array(stepSchema.extend({ reward: reward.default(0) })).prefault([{}]),
});

const headSchema = z.object({ algorithm: z.string(), params: z.looseObject({}).default({}) });

interface Request {
  params: { name: string };
  trajectories: Trajectory[];
}

function readRosa(json: unknown, given: object, path: string): Request {
  const settings = validate(rosaSettings.omit({ sampled: true }), given, `${path}, in params`);
  const { trajectories } = validate(z.object({ trajectories: z.array(rosaTrajectory) }), json, path);
  const functions = settings.weights?.length ?? trajectories[0]?.rewards.length ?? 1;
  const odd = trajectories.findIndex(({ rewards }) => rewards.length !== functions);
  if (odd >= 0) {
    throw new InputError(`${path}, at trajectories.${odd}.rewards: give ${functions}, one per reward function.`);
  }
  for (const [name, { length }] of groupBy(trajectories, ({ group }) => group)) {
    if (length < 2) throw new InputError(`${path}: group ${quote(name)} has one trajectory. ROSA needs two or more.`);
  }
  const params = { weights: Array(functions).fill(1 / functions), ...settings };
  return { params, trajectories };
}

function readRequest(
  { name, settings, estimator, needsValueHead }: Algorithm,
  json: unknown,
  given: object,
  path: string,
): Request {
  if (name === rosa.name) return readRosa(json, { ...given, name }, path);
  const params = validate(settings, { ...given, name }, `${path}, in params`);
  const keyed = estimator!.readsStateKeys ? stepSchema.extend({ stateKey: key }) : stepSchema;
  const step = needsValueHead ? keyed.extend({ value: bounded(' for the critic’s estimate') }) : keyed;
  const trajectory = z.object({ group: estimator!.ignoresGroups ? key.default('') : key, steps: z.array(step) });
  return { params, ...validate(z.object({ trajectories: z.array(trajectory) }), json, path) };
}

export async function advantages(path: string, { device }: { device: DeviceChoice }): Promise<void> {
  const json = readJson(path, MAX_BYTES);
  const head = validate(headSchema, json, path);
  const algorithm =
    head.algorithm.toLowerCase() === 'gae'
      ? ppo
      : algorithmNamed(head.algorithm, [...ALGORITHMS.filter(({ estimator }) => estimator), { ...ppo, name: 'gae' }]);
  const { params, trajectories } = readRequest(algorithm, json, head.params, path);
  const credit = await withDevice(device, (opened) => assignCredit(opened, algorithm.estimator!, params, trajectories));
  console.log(`[${credit.advantages.map((row) => `\n${JSON.stringify(row)}`).join(',')}\n]`);
}
