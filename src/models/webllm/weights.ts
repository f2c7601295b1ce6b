/** A merged model in WebLLM's weight format, for its q0f32 libraries. */
import { range, sum } from '../../core/arrays.ts';
import { InputError } from '../../core/errors.ts';
import { narrow } from '../halves.ts';
import type { BaseConfig } from '../pretrained/base-config.ts';
import type { MergedModel } from '../pretrained/merge.ts';
import { modulesOf, tensorsOf } from '../pretrained/tensor-names.ts';
import { elementsOf } from '../safetensors.ts';

const SHARD_BYTES = 32 * 2 ** 20;

/** A library has its model's sizes compiled in. These are family, width, layers, hidden size and vocabulary. */
const LIBRARIES: Record<string, string> = {
  'llama,576,30,1536,49152': 'SmolLM2-135M-Instruct',
  'llama,960,32,2560,49152': 'SmolLM2-360M-Instruct',
  'llama,2048,16,8192,128256': 'Llama-3.2-1B-Instruct',
  'qwen2,896,24,4864,151936': 'Qwen2.5-0.5B-Instruct',
  'qwen3,1024,28,3072,151936': 'Qwen3-0.6B',
};

/** The catalogue's model whose library can run these weights. */
export function libraryModelOf({ family, shape, tied }: BaseConfig): string {
  const stem = tied && LIBRARIES[[family, shape.width, shape.layers, shape.hidden, shape.vocabulary].join()];
  if (stem) return `${stem}-q0f32-MLC`;
  throw new InputError(
    `WebLLM has no f32 library for a model of this shape. Use one shaped like ${Object.values(LIBRARIES).join(', ')}, or save it merged.`,
  );
}

export interface TensorRecord {
  name: string;
  shape: number[];
  dtype: string;
  format: string;
  nbytes: number;
  byteOffset: number;
}

export interface ShardRecord {
  dataPath: string;
  format: string;
  nbytes: number;
  records: TensorRecord[];
}

/** For each of WebLLM's tensors, Hugging Face's that it stacks by rows. */
function stacksOf(config: BaseConfig): Map<string, string[]> {
  const fused = { qkv: config.family === 'llama' ? 'qkv_proj' : 'c_attn', gateUp: 'gate_up_proj' };
  const renamed = new Map<string, string>();
  for (const { path, name, projection } of range(config.shape.layers).flatMap((layer) =>
    modulesOf(config.shape, layer),
  )) {
    if (projection !== 'qkv' && projection !== 'gateUp') continue;
    for (const kind of ['weight', 'bias']) {
      renamed.set(`${path}.${kind}`, `${path.replace(name, fused[projection])}.${kind}`);
    }
  }
  const stacks = new Map<string, string[]>();
  for (const name of tensorsOf(config).keys()) {
    const own = renamed.get(name) ?? name;
    stacks.set(own, [...(stacks.get(own) ?? []), name]);
  }
  return stacks;
}

/** Raw f32, because WebLLM's usual bf16 would round a small update away. A shard's bytes are made when they are read. */
export function shardsOf(model: MergedModel): { record: ShardRecord; parts(): AsyncGenerator<Uint8Array> }[] {
  const shards: { record: ShardRecord; sources: string[] }[] = [];
  for (const [name, sources] of stacksOf(model.config)) {
    const shapes = sources.map((source) => model.weights.get(source)!.shape);
    const shape = [sum(shapes.map(([rows]) => rows)), ...shapes[0].slice(1)];
    const nbytes = 4 * elementsOf(shape);
    if ((shards.at(-1)?.record.nbytes ?? Infinity) + nbytes > SHARD_BYTES) {
      shards.push({
        record: { dataPath: `params_shard_${shards.length}.bin`, format: 'raw-shard', nbytes: 0, records: [] },
        sources: [],
      });
    }
    const shard = shards.at(-1)!;
    shard.record.records.push({
      name,
      shape,
      dtype: 'float32',
      format: 'raw',
      nbytes,
      byteOffset: shard.record.nbytes,
    });
    shard.record.nbytes += nbytes;
    shard.sources.push(...sources);
  }
  return shards.map(({ record, sources }) => ({
    record,
    async *parts() {
      for (const source of sources) for await (const values of model.parts(source)) yield narrow(values, 'F32');
    },
  }));
}
