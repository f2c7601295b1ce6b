/** A moment of a run as a safetensors file: weights and optimiser state as tensors, the rest as JSON in the metadata. */
import crc32 from 'crc-32';
import { z } from 'zod';
import { policiesSchema } from '../../algorithms/instructions/revision.ts';
import { KL_REFERENCE } from '../../algorithms/method.ts';
import { algorithmNamed } from '../../algorithms/registry.ts';
import { InputError } from '../../core/errors.ts';
import { checkFormat, isRecord, parseJson, validate } from '../../core/parse.ts';
import { narrow } from '../../models/halves.ts';
import type { LearnerState } from '../../models/learner.ts';
import { adapterShapeSchema } from '../../models/pretrained/lora.ts';
import { readSafetensors, writeSafetensors, type Safetensors } from '../../models/safetensors.ts';
import { configSchema } from '../config/config.ts';
import { policyKind } from '../config/roles.ts';
import { historySchema, type History } from '../history.ts';
import { layoutOf, type Policy } from '../policy.ts';
import type { StoredCall } from '../rollout/call-ledger.ts';
import { extentsSchema, type Extents, type Parts } from './run-logs.ts';

/**
 * Format 1 holds a tiny model alone. Format 2 may hold an adapter, texts or a memory. Format 3 has a checksum, and may
 * leave its large parts to the files beside it.
 */
const CHECKPOINT_FORMAT = 3;

/** A checkpoint holds each up to eight times, and the adapter of so many is the largest that Gymlet reads. */
export const MAX_TRAINED_PARAMETERS = 134_000_000;

const recordSchema = z.object({
  format: z.literal([1, 2, CHECKPOINT_FORMAT]),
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

export const iterationsOf = (checkpoint?: Checkpoint): number => checkpoint?.history.metrics.length ?? 0;

/** The checkpoint came without the files beside it. */
export class PartsMissing extends InputError {}

function checksumOf(record: string, tensors: Safetensors['tensors']): string {
  let checksum = crc32.buf(new TextEncoder().encode(record));
  for (const { values } of tensors.values()) checksum = crc32.buf(narrow(values, 'F32'), checksum);
  return (checksum >>> 0).toString(16).padStart(8, '0');
}

function withoutParts({ config, history }: Pick<Checkpoint, 'config' | 'history'>, extents: Extents): object {
  const env = Object.entries(config.env).filter(([name]) => !Object.hasOwn(extents.env, name));
  return {
    config: { ...config, env: Object.fromEntries(env) },
    history: { ...history, metrics: [], revisions: undefined },
    extents,
  };
}

/** With `extents`, the parts that they describe are left out, and the caller stores them. */
export function encodeCheckpoint(checkpoint: Checkpoint, extents?: Extents): Uint8Array {
  const { weights, moment1, moment2, copies, memory, ...rest } = checkpoint;
  const layout = layoutOf(rest);
  const tensors = new Map([
    ...layout.namedTensors(weights),
    ...layout.namedTensors(moment1, 'moment1/'),
    ...layout.namedTensors(moment2, 'moment2/'),
    ...Object.entries(copies).flatMap(([name, flat]) => [...layout.namedTensors(flat, `copy/${name}/`)]),
  ]);
  const record = JSON.stringify({
    format: CHECKPOINT_FORMAT,
    ...rest,
    ...(extents && withoutParts(rest, extents)),
    memory: memory && algorithmNamed(rest.config.algorithm.name).memory!.encode(memory),
    copies: Object.keys(copies),
  });
  return writeSafetensors({ tensors, metadata: { gymlet: record, crc32: checksumOf(record, tensors) } });
}

function damaged(source: string, fault: string): InputError {
  return new InputError(`${source} is damaged: ${fault}. Restore it from a copy, or export it again.`);
}

const splitRecordSchema = z.looseObject({
  config: z.looseObject({ env: z.looseObject({}) }),
  history: z.looseObject({}),
  extents: extentsSchema,
});

type FindParts = (extents: Extents) => Parts;

/** The record with its parts in place, once its checksum is found right. */
function wholeRecord({ metadata, tensors }: Safetensors, source: string, findParts?: FindParts): unknown {
  if (!metadata.gymlet) throw new InputError(`${source} is not a Gymlet checkpoint. Restore the run's own file.`);
  const json = parseJson(metadata.gymlet, source);
  checkFormat(json, CHECKPOINT_FORMAT, source);
  if (!isRecord(json)) return json;
  const hasChecksum = json.format === CHECKPOINT_FORMAT || metadata.crc32 !== undefined;
  if (hasChecksum && metadata.crc32 !== checksumOf(metadata.gymlet, tensors)) {
    throw damaged(source, 'its checksum does not match');
  }
  if (!json.extents) return json;

  const { config, history, extents } = validate(splitRecordSchema, json, source);
  if (!findParts) {
    throw new PartsMissing(`${source} needs the files beside it. Take the run's whole folder, or its exported zip.`);
  }
  const { env, metrics, revisions } = findParts(extents);
  return {
    ...json,
    config: { ...config, env: { ...config.env, ...env } },
    history: { ...history, metrics, ...(revisions.length > 0 && { revisions }) },
  };
}

/** Checkpoints of formats 1 and 2 have no checksum, so this is all that shows their damage. */
function checkState({ config, history, weights, moment1, moment2, copies }: Checkpoint, source: string): void {
  if (![weights, moment1, moment2, ...Object.values(copies)].every((values) => values.every(Number.isFinite))) {
    throw damaged(source, 'its weights are not all numbers');
  }
  if (history.before && policyKind(config) !== 'chat' && !copies[KL_REFERENCE]) {
    throw damaged(source, 'it lacks the weights of the warm start');
  }
}

export function decodeCheckpoint(bytes: Uint8Array, source: string, findParts?: FindParts): Checkpoint {
  const file = readSafetensors(bytes, source);
  const json = wholeRecord(file, source, findParts);
  const { config, vocabulary, adapter, device, history, optimizerSteps, copies, policies, memory, calls } = validate(
    recordSchema,
    json,
    source,
  );
  const memorySchema = algorithmNamed(config.algorithm.name).memory;
  const layout = layoutOf({ config, vocabulary, adapter });
  const flat = (prefix: string): Float32Array => layout.flatten(file, source, prefix);
  const unlisted = (name: string): boolean => name.startsWith('copy/') && !copies.includes(name.split('/')[1]);
  if ([...file.tensors.keys()].some(unlisted)) throw damaged(source, 'it does not list all of its weights');
  const checkpoint = {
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
  checkState(checkpoint, source);
  return checkpoint;
}
