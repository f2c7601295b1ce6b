/** A base model with its adapter added in, made a tensor at a time so that no whole copy is ever in memory. */
import { isRecord } from '../../core/parse.ts';
import { pause, type Watch } from '../../core/progress.ts';
import type { FloatFormat } from '../../kernels/signatures.ts';
import { narrow } from '../halves.ts';
import { jsonBytes } from '../hugging-face.ts';
import { writeHeader } from '../safetensors.ts';
import { readBaseConfig, type BaseConfig } from './base-config.ts';
import { ChatTokenizer, TEMPLATE_FILE, TOKENIZER_FILES, type StandingPrompt } from './chat-tokenizer.ts';
import { AdapterLayout, type Adapter } from './lora.ts';
import { readJson, readOptional, type ModelFiles } from './model-files.ts';
import { HEAD } from './tensor-names.ts';
import { openWeights, readFloats, WEIGHTS_FILE, type Weights } from './weight-files.ts';

const PART_ELEMENTS = 2 ** 23;

export const DTYPES = { float32: 'F32', bfloat16: 'BF16', float16: 'F16' } as const satisfies Record<
  string,
  FloatFormat
>;
export type Dtype = keyof typeof DTYPES;

export class MergedModel {
  readonly #layout: AdapterLayout;

  private constructor(
    readonly config: BaseConfig,
    readonly weights: Weights,
    private readonly adapter: Adapter,
    private readonly watch: Watch,
  ) {
    this.#layout = new AdapterLayout(adapter.shape);
  }

  static async open(files: ModelFiles, adapter: Adapter, watch: Watch = {}): Promise<MergedModel> {
    const config = await readBaseConfig(files);
    const weights = await openWeights(files, config);
    return new MergedModel({ ...config, tied: !weights.has(HEAD) }, weights, adapter, watch);
  }

  /** One tensor's numbers, in runs of whole rows. */
  async *parts(name: string): AsyncGenerator<Float32Array> {
    const stored = this.weights.get(name)!;
    const [rows, inputs = 1] = stored.shape;
    const update = this.#layout.updates.flat().find(({ path }) => name === `${path}.weight`);
    const step = Math.ceil(PART_ELEMENTS / inputs);
    this.watch.report?.({
      text: 'Merging the adapter',
      share: [...this.weights.keys()].indexOf(name) / this.weights.size,
    });
    for (let first = 0; first < rows; first += step) {
      const values = await readFloats(stored, first, Math.min(step, rows - first));
      if (update) {
        this.#addUpdate(values, inputs, update.down.offset, update.up.offset + first * this.adapter.shape.rank);
      }
      yield values;
      await pause(0, this.watch.signal);
    }
  }

  /** values += scale · B · A, for the rows of B from `up` on. Each row's update is summed in f64 before it is added. */
  #addUpdate(values: Float32Array, inputs: number, down: number, up: number): void {
    const { weights, shape } = this.adapter;
    const change = new Float64Array(inputs);
    for (let start = 0; start < values.length; start += inputs) {
      change.fill(0);
      for (let r = 0; r < shape.rank; r++) {
        const factor = this.#layout.scale * weights[up++];
        const row = down + r * inputs;
        for (let i = 0; i < inputs; i++) change[i] += factor * weights[row + i];
      }
      for (let i = 0; i < inputs; i++) values[start + i] += change[i];
    }
  }
}

export type MergedFile = [name: string, parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>];

interface Merging {
  dtype: Dtype;
  watch?: Watch;
  /** It may hold the tokenizer that the adapter was trained with. */
  adapterFolder?: ModelFiles;
  /** The chat template then supplies it. */
  prompt?: StandingPrompt;
}

/** The folder that `transformers` loads. */
export async function mergedFiles(
  files: ModelFiles,
  adapter: Adapter,
  { dtype, watch, adapterFolder, prompt }: Merging,
): Promise<MergedFile[]> {
  const model = await MergedModel.open(files, adapter, watch);
  async function* safetensors(): AsyncGenerator<Uint8Array> {
    yield writeHeader(model.weights, DTYPES[dtype], { format: 'pt' });
    for (const name of model.weights.keys()) {
      for await (const values of model.parts(name)) yield narrow(values, DTYPES[dtype]);
    }
  }
  const config = await readJson(files, 'config.json');
  const small: [string, Uint8Array[]][] = [
    [
      'config.json',
      [
        jsonBytes({
          ...(isRecord(config) && config),
          dtype,
          torch_dtype: dtype,
          tie_word_embeddings: model.config.tied,
        }),
      ],
    ],
  ];
  const tokenizer =
    prompt && (await ChatTokenizer.read(files, model.config.shape.vocabulary)).forAdapter(adapter.shape);
  if (tokenizer) small.push([TEMPLATE_FILE, [new TextEncoder().encode(tokenizer.templateWith(prompt))]]);
  for (const name of TOKENIZER_FILES.filter((some) => !tokenizer || some !== TEMPLATE_FILE)) {
    const own = adapter.shape.template && adapterFolder ? await readOptional(adapterFolder, name) : undefined;
    const template = name === TEMPLATE_FILE && adapter.shape.template;
    const bytes = own ?? (template ? new TextEncoder().encode(template) : await readOptional(files, name));
    if (bytes) small.push([name, [bytes]]);
  }
  return [[WEIGHTS_FILE, safetensors()], ...small];
}
