import { z } from 'zod';
import { assignCredit } from '../algorithms/credit/assign.ts';
import type { Method } from '../algorithms/method.ts';
import { algorithmNamed, ALGORITHMS, estimatorOf, needsValueHead } from '../algorithms/registry.ts';
import { rft } from '../algorithms/rft.ts';
import { evenWeights, MAX_REWARD_FUNCTIONS, rosa, rosaSettings } from '../algorithms/rosa/index.ts';
import { groupBy } from '../core/arrays.ts';
import { scoringOf, type Scoring } from '../core/env.ts';
import { scoreOf, type Trajectory } from '../core/episode.ts';
import { InputError, quote } from '../core/errors.ts';
import { validate } from '../core/parse.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { parseConfig } from '../training/config/config.ts';
import { MEGABYTE, readJson } from './files.ts';
import { withDevice } from './resources.ts';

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

const headSchema = z.object({
  algorithm: z.string(),
  params: z.looseObject({}).default({}),
  env: z.unknown().optional(),
});

interface Request {
  params: { name: string };
  trajectories: Trajectory[];
  /** The file's own, or else that of rewards of which a failure earns none. */
  scoring: Scoring;
}

function readRosa(json: unknown, given: object, path: string, scoring?: Scoring): Request {
  const settings = validate(rosaSettings.omit({ sampled: true }), given, `${path}, in params`);
  const { trajectories } = validate(z.object({ trajectories: z.array(rosaTrajectory) }), json, path);
  const functions = (scoring ?? settings).weights?.length ?? trajectories[0]?.rewards.length ?? 1;
  const odd = trajectories.findIndex(({ rewards }) => rewards.length !== functions);
  if (odd >= 0) {
    throw new InputError(`${path}, at trajectories.${odd}.rewards: give ${functions}, one per reward function.`);
  }
  for (const [name, { length }] of groupBy(trajectories, ({ group }) => group)) {
    if (length < 2) throw new InputError(`${path}: group ${quote(name)} has one trajectory. ROSA needs two or more.`);
  }
  return { params: settings, trajectories, scoring: scoring ?? { floor: 0, weights: evenWeights(functions) } };
}

function readRequest(method: Method, json: unknown, given: object, path: string, scoring?: Scoring): Request {
  const { name, settings } = method;
  const estimator = estimatorOf(method)!;
  if (name === rosa.name) return readRosa(json, { ...given, name }, path, scoring);
  const params = validate(settings, { ...given, name }, `${path}, in params`);
  const keyed = estimator.readsStateKeys ? stepSchema.extend({ stateKey: key }) : stepSchema;
  const step = needsValueHead(method) ? keyed.extend({ value: bounded(' for the critic’s estimate') }) : keyed;
  const trajectory = z.object({ group: estimator.ignoresGroups ? key.default('') : key, steps: z.array(step) });
  const { trajectories } = validate(z.object({ trajectories: z.array(trajectory) }), json, path);
  return { params, trajectories, scoring: scoring ?? { floor: 0, weights: [1] } };
}

/** By its own name or by its estimator's. */
function methodWithEstimator(name: string): Method {
  const offered = ALGORITHMS.filter(estimatorOf);
  const titled = offered.flatMap((method) => {
    const title = estimatorOf(method)!.title;
    return title ? { ...method, name: title.toLowerCase() } : [];
  });
  const { settings } = algorithmNamed(name, [...offered, ...titled]);
  return offered.find((method) => method.settings === settings)!;
}

export async function advantages(path: string, { device }: { device: DeviceChoice }): Promise<void> {
  const json = readJson(path, MAX_BYTES);
  const head = validate(headSchema, json, path);
  const algorithm = methodWithEstimator(head.algorithm);
  const env = head.env === undefined ? undefined : parseConfig({ env: head.env }, path).env;
  const known = env && scoringOf(environmentNamed(env.name), env);
  const { params, trajectories, scoring } = readRequest(algorithm, json, head.params, path, known);
  const assumesFloor = algorithm === rft && !known && typeof head.params.threshold !== 'number';
  if (assumesFloor && trajectories.some((trajectory) => scoreOf(trajectory) < 0)) {
    console.error(
      'Some scores are negative, and RFT accepts only those above 0. For the threshold of training, add the run’s "env" to the file.',
    );
  }
  const rule = { estimator: estimatorOf(algorithm)!, params, scoring };
  const credit = await withDevice(device, (opened) => assignCredit(rule, trajectories, { device: opened }));
  console.log(`[${credit.advantages.map((row) => `\n${JSON.stringify(row)}`).join(',')}\n]`);
}
