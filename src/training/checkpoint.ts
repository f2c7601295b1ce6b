/** A whole run in one safetensors file: weights and optimiser state as tensors, the rest as JSON in the metadata. */
import { z } from 'zod';
import { policiesSchema, revisionSchema } from '../algorithms/langmarl/team.ts';
import { algorithmNamed } from '../algorithms/registry.ts';
import { InputError } from '../core/errors.ts';
import { checkFormat, parseJson, validate } from '../core/parse.ts';
import type { LearnerState } from '../models/learner.ts';
import { adapterShapeSchema } from '../models/pretrained/lora.ts';
import { readSafetensors, writeSafetensors } from '../models/safetensors.ts';
import type { StoredCall } from './call-ledger.ts';
import { configSchema } from './config.ts';
import { metricsSchema } from './metrics.ts';
import { outcomeSchema } from './outcome.ts';
import { layoutOf, type Policy } from './policy.ts';
import { policyKind } from './roles.ts';

/** Format 1 holds a tiny model alone, and is still written for one. Format 2 may hold an adapter, texts or a memory. */
const CHECKPOINT_FORMAT = 2;

const historySchema = z.object({
  warmSteps: z.int(),
  /** Of a chat model as the teacher. */
  teacherWins: z.int().optional(),
  before: outcomeSchema.optional(),
  metrics: z.array(metricsSchema),
  /** One for each iteration of a method that rewrites policies. */
  revisions: z.array(revisionSchema).optional(),
  after: outcomeSchema.optional(),
  seconds: z.number(),
});
/** What has happened so far, which also says what comes next. */
export type History = z.infer<typeof historySchema>;

const recordSchema = z.object({
  format: z.literal([1, CHECKPOINT_FORMAT]),
  config: configSchema,
  vocabulary: z.array(z.string()),
  adapter: adapterShapeSchema.optional(),
  policies: policiesSchema.optional(),
  memory: z.unknown().optional(),
  calls: z.array(z.tuple([z.string(), z.string()])).optional(),
  device: z.enum(['gpu', 'cpu']),
  history: historySchema,
  optimizerSteps: z.int(),
  copies: z.array(z.string()),
});

export interface Checkpoint extends Policy, LearnerState {
  device: 'gpu' | 'cpu';
  history: History;
  /** The method's own. */
  memory?: unknown;
  calls?: StoredCall[];
}

export function encodeCheckpoint({ weights, moment1, moment2, copies, memory, ...rest }: Checkpoint): Uint8Array {
  const layout = layoutOf(rest);
  const tensors = new Map([
    ...layout.namedTensors(weights),
    ...layout.namedTensors(moment1, 'moment1/'),
    ...layout.namedTensors(moment2, 'moment2/'),
    ...Object.entries(copies).flatMap(([name, flat]) => [...layout.namedTensors(flat, `copy/${name}/`)]),
  ]);
  const record = {
    format: policyKind(rest.config) === 'tiny' && !memory ? 1 : CHECKPOINT_FORMAT,
    ...rest,
    memory: memory && algorithmNamed(rest.config.algorithm.name).memory!.encode(memory),
    copies: Object.keys(copies),
  };
  return writeSafetensors({ tensors, metadata: { gymlet: JSON.stringify(record) } });
}

export function decodeCheckpoint(bytes: Uint8Array, source: string): Checkpoint {
  const file = readSafetensors(bytes, source);
  if (!file.metadata.gymlet) throw new InputError(`${source} is not a Gymlet checkpoint. Restore the run's own file.`);
  const json = parseJson(file.metadata.gymlet, source);
  checkFormat(json, CHECKPOINT_FORMAT, source);
  const { config, vocabulary, adapter, device, history, optimizerSteps, copies, policies, memory, calls } = validate(
    recordSchema,
    json,
    source,
  );
  const memorySchema = algorithmNamed(config.algorithm.name).memory;
  const layout = layoutOf({ config, vocabulary, adapter });
  const flat = (prefix: string): Float32Array => layout.flatten(file, source, prefix);
  return {
    config,
    vocabulary,
    adapter,
    device,
    history,
    optimizerSteps,
    policies,
    calls,
    memory: memory && memorySchema && validate(memorySchema, memory, source),
    weights: flat(''),
    moment1: flat('moment1/'),
    moment2: flat('moment2/'),
    copies: Object.fromEntries(copies.map((name) => [name, flat(`copy/${name}/`)])),
  };
}
