import { z } from 'zod';
import { assignCredit } from '../algorithms/credit.ts';
import { algorithmNamed, ALGORITHMS } from '../algorithms/registry.ts';
import { validate } from '../core/parse.ts';
import type { DeviceChoice } from '../kernels/open-device.ts';
import { MEGABYTE, readJson } from './files.ts';
import { withDevice } from './hosts.ts';

const MAX_BYTES = 128 * MEGABYTE;
/** Squares of larger sums could overflow an f32. */
const MAX_REWARD = 1e9;

const key = z.union([z.string(), z.number().transform(String)], 'use a string or a number');

const stepSchema = z.object({
  reward: z
    .number(`use a number within ±${MAX_REWARD.toExponential()}, or null if it is missing`)
    .min(-MAX_REWARD)
    .max(MAX_REWARD)
    .nullable(),
  stateKey: key.default(''),
  milestone: z.union([z.boolean(), z.string()], 'use true, false or a name').optional(),
  valid: z.boolean().optional(),
});

const fileSchema = (step: z.ZodType<z.infer<typeof stepSchema>>) =>
  z.object({ trajectories: z.array(z.object({ group: key, steps: z.array(step) })) });

const headSchema = z.object({ algorithm: z.string(), params: z.looseObject({}).default({}) });

export async function advantages(path: string, { device }: { device: DeviceChoice }): Promise<void> {
  const json = readJson(path, MAX_BYTES);
  const head = validate(headSchema, json, path);
  const { name, settings, estimator } = algorithmNamed(
    head.algorithm,
    ALGORITHMS.filter((algorithm) => algorithm.estimator),
  );
  const params = validate(settings, { ...head.params, name }, `${path}, in params`);
  const step = estimator!.readsStateKeys ? stepSchema.extend({ stateKey: key }) : stepSchema;
  const { trajectories } = validate(fileSchema(step), json, path);

  const credit = await withDevice(device, (opened) => assignCredit(opened, estimator!, params, trajectories));
  console.log(`[${credit.advantages.map((row) => `\n${JSON.stringify(row)}`).join(',')}\n]`);
}
