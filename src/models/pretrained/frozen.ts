/** Puts a checkpoint's weights on a device, a piece at a time. */
import { range, sum } from '../../core/arrays.ts';
import { pause, type Watch } from '../../core/progress.ts';
import type { Arena } from '../../kernels/device.ts';
import type { Format, Tensor } from '../../kernels/signatures.ts';
import { BYTES_OF, narrow } from '../halves.ts';
import type { Layer, Model, Piece, Projection, ProjectionName } from '../model.ts';
import type { BaseConfig } from './base-config.ts';
import { EMBEDDING, FINAL_NORM, hasBias, HEAD, modulesOf, normsOf, parametersOf } from './tensor-names.ts';
import { readFloats, type Weights } from './weight-files.ts';

/** Within a binding, and small enough to pass through JavaScript's memory. */
const PIECE_BYTES = 64 * 2 ** 20;
const MAX_F32_BYTES = 2 ** 30;

export type Frozen = Pick<Model, 'embedding' | 'layers' | 'finalNorm' | 'head'>;

/** 16-bit weights stay as they are. f32 stays exact in a small model, and is rounded to f16 in a large one. */
export function keepsF32(config: BaseConfig): boolean {
  return 4 * parametersOf(config) <= MAX_F32_BYTES;
}

function asWords(bytes: Uint8Array): Int32Array {
  const words = new Int32Array(Math.ceil(bytes.length / 4));
  new Uint8Array(words.buffer).set(bytes);
  return words;
}

export async function uploadFrozen(
  memory: Arena,
  config: BaseConfig,
  weights: Weights,
  { report, signal }: Watch = {},
  pieceBytes = PIECE_BYTES,
): Promise<Frozen> {
  const wideFormat: Format = keepsF32(config) ? 'F32' : 'F16';

  async function vector(names: readonly string[]): Promise<Tensor> {
    const parts = await Promise.all(names.map((name) => readFloats(weights.get(name)!)));
    return memory.floats(parts.flatMap((part) => [...part]));
  }

  /** These matrices, one below the other. */
  async function stack(names: readonly string[]): Promise<Projection> {
    const [, inputs] = weights.get(names[0])!.shape;
    const pieces: Piece[] = [];
    for (const stored of names.map((name) => weights.get(name)!)) {
      const format = stored.format === 'F32' ? wideFormat : stored.format;
      const step = Math.max(1, Math.floor(pieceBytes / (BYTES_OF[stored.format] * inputs)));
      for (let row = 0; row < stored.shape[0]; row += step) {
        const count = Math.min(step, stored.shape[0] - row);
        const bytes =
          format === stored.format
            ? await stored.readRows(row, count)
            : narrow(await readFloats(stored, row, count), format);
        pieces.push({ values: memory.ints(asWords(bytes)), format, first: rowsOf(pieces), count });
      }
    }
    return { inputs, outputs: rowsOf(pieces), pieces };
  }

  async function layerAt(index: number): Promise<Layer> {
    async function projection(name: ProjectionName): Promise<Projection> {
      const paths = modulesOf(config.shape, index).flatMap((module) => (module.projection === name ? module.path : []));
      const bias = hasBias(config, name) ? await vector(paths.map((path) => `${path}.bias`)) : undefined;
      return { ...(await stack(paths.map((path) => `${path}.weight`))), bias };
    }
    const { attention, mlp, heads } = normsOf(config, index);
    return {
      attentionNorm: { values: await vector([attention]) },
      qkv: await projection('qkv'),
      headNorm: heads.length ? await vector(heads) : undefined,
      attentionOut: await projection('attentionOut'),
      mlpNorm: { values: await vector([mlp]) },
      gateUp: await projection('gateUp'),
      down: await projection('down'),
    };
  }

  const embedding = await stack([EMBEDDING]);
  const layers: Layer[] = [];
  for (const index of range(config.shape.layers)) {
    report?.({ text: 'Loading the weights', share: index / config.shape.layers });
    layers.push(await layerAt(index));
    // A read waits for the uploads, so that they do not pile up, and tells of an allocation that failed.
    await memory.device.readBytes();
    await pause(0, signal);
  }
  const finalNorm = { values: await vector([FINAL_NORM]) };
  return { embedding, layers, finalNorm, head: weights.has(HEAD) ? await stack([HEAD]) : embedding };
}

function rowsOf(pieces: readonly Piece[]): number {
  return sum(pieces.map(({ count }) => count));
}
