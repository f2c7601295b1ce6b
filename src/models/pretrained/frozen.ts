/** Puts a checkpoint's weights on a device, a piece at a time. */
import { range, sum } from '../../core/arrays.ts';
import { pause, type Watch } from '../../core/progress.ts';
import { slice, type Arena } from '../../kernels/device.ts';
import type { FloatFormat, Format, Tensor } from '../../kernels/signatures.ts';
import { BYTES_OF, narrow, widen } from '../halves.ts';
import type { Layer, Model, Piece, Projection, ProjectionName } from '../model.ts';
import { BLOCK, quantise, quantisedWords, type QuantisedFormat } from '../quantise.ts';
import type { BaseConfig } from './base-config.ts';
import type { Precision } from './precision.ts';
import { EMBEDDING, FINAL_NORM, hasBias, HEAD, modulesOf, normsOf, parametersOf } from './tensor-names.ts';
import { readFloats, type StoredTensor, type Weights } from './weight-files.ts';

/** Within a binding. */
const PIECE_BYTES = 64 * 2 ** 20;
/** About this many weights pass through JavaScript's memory at a time. */
const CHUNK_WEIGHTS = 2 ** 21;
const MAX_F32_BYTES = 2 ** 30;

export type Frozen = Pick<Model, 'embedding' | 'layers' | 'finalNorm' | 'head'>;

/** 16-bit weights stay as they are. f32 stays exact in a small model, and is rounded to f16 in a large one. */
export function keepsF32(config: BaseConfig): boolean {
  return 4 * parametersOf(config) <= MAX_F32_BYTES;
}

/** The embedding and the head keep 8 bits, because an error there goes straight into the logits. */
function formatFor(config: BaseConfig, stored: FloatFormat, precision: Precision, isTable: boolean): Format {
  if (precision < 16) return precision === 8 || isTable ? 'Q8' : 'Q4';
  return stored === 'F32' && !keepsF32(config) ? 'F16' : stored;
}

const isQuantised = (format: Format): format is QuantisedFormat => format === 'Q8' || format === 'Q4';

const wordsOf = (count: number, format: Format): number =>
  isQuantised(format) ? quantisedWords(count, format) : Math.ceil((count * BYTES_OF[format]) / 4);

export function frozenBytes(config: BaseConfig, precision: Precision): number {
  const tables = (config.tied ? 1 : 2) * config.shape.vocabulary * config.shape.width;
  const bytesOf = (count: number, isTable: boolean): number =>
    4 * wordsOf(count, formatFor(config, config.storedInF32 ? 'F32' : 'BF16', precision, isTable));
  return bytesOf(tables, true) + bytesOf(parametersOf(config) - tables, false);
}

/** These matrices as one, each below the last. What is read of it is padded to whole elements. */
function stacked(parts: readonly StoredTensor[]): StoredTensor {
  const [, width] = parts[0].shape;
  const format = parts.every((part) => part.format === parts[0].format) ? parts[0].format : 'F32';
  const rowBytes = BYTES_OF[format] * width;
  async function readRows(first: number, count: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(4 * wordsOf(count * width, format));
    let top = 0;
    for (const part of parts) {
      const start = Math.max(first, top);
      const rows = Math.min(first + count, top + part.shape[0]) - start;
      if (rows > 0) {
        const own = await part.readRows(start - top, rows);
        bytes.set(part.format === format ? own : narrow(widen(own, part.format), format), (start - first) * rowBytes);
      }
      top += part.shape[0];
    }
    return bytes;
  }
  return { shape: [sum(parts.map(({ shape }) => shape[0])), width], format, readRows };
}

async function readWords(matrix: StoredTensor, first: number, count: number, format: Format): Promise<Int32Array> {
  const bytes = await matrix.readRows(first, count);
  if (format === matrix.format) return new Int32Array(bytes.buffer);
  const values = widen(bytes, matrix.format).subarray(0, count * matrix.shape[1]);
  if (isQuantised(format)) return quantise(values, format);
  const words = new Int32Array(wordsOf(values.length, format));
  new Uint8Array(words.buffer).set(narrow(values, format));
  return words;
}

interface UploadOptions extends Watch {
  precision?: Precision;
  pieceBytes?: number;
}

export async function uploadFrozen(
  memory: Arena,
  config: BaseConfig,
  weights: Weights,
  { report, signal, precision = 16, pieceBytes = PIECE_BYTES }: UploadOptions = {},
): Promise<Frozen> {
  async function vector(names: readonly string[]): Promise<Tensor> {
    const parts = await Promise.all(names.map((name) => readFloats(weights.get(name)!)));
    return memory.floats(parts.flatMap((part) => [...part]));
  }

  async function stack(names: readonly string[], isTable = false): Promise<Projection> {
    const matrix = stacked(names.map((name) => weights.get(name)!));
    const [outputs, inputs] = matrix.shape;
    const format = formatFor(config, matrix.format, precision, isTable);
    const pieceRows = Math.max(1, Math.floor((pieceBytes * BLOCK) / (4 * wordsOf(BLOCK * inputs, format))));
    // A whole number of blocks, whatever the width.
    const chunkRows = BLOCK * Math.ceil(CHUNK_WEIGHTS / inputs / BLOCK);
    const pieces: Piece[] = [];
    for (let first = 0; first < outputs; first += pieceRows) {
      const count = Math.min(pieceRows, outputs - first);
      const values = memory.empty(wordsOf(count * inputs, format));
      for (let done = 0; done < count; done += chunkRows) {
        const words = await readWords(matrix, first + done, Math.min(chunkRows, count - done), format);
        memory.device.write(slice(values, wordsOf(done * inputs, format), words.length), words);
      }
      pieces.push({ values, format, first, count });
    }
    return { inputs, outputs, pieces };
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

  const embedding = await stack([EMBEDDING], true);
  const layers: Layer[] = [];
  for (const index of range(config.shape.layers)) {
    report?.({ text: 'Loading the weights', share: index / config.shape.layers });
    layers.push(await layerAt(index));
    // A read waits for the uploads, so that they do not pile up, and tells of an allocation that failed.
    await memory.device.readBytes();
    await pause(0, signal);
  }
  const finalNorm = { values: await vector([FINAL_NORM]) };
  return { embedding, layers, finalNorm, head: weights.has(HEAD) ? await stack([HEAD], true) : embedding };
}
