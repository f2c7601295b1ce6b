/**
 * The most device memory that LoRA training holds, for each real model's shape. Its weights are zeros, which take the same
 * room. The CPU makes the passes as large as a GPU would; the two share the code that allocates.
 */
import { REAL_SHAPES } from '../src/benchmark/work.ts';
import { nodePlatform } from '../src/cli/platform.ts';
import { withDevice } from '../src/cli/resources.ts';
import { range } from '../src/core/arrays.ts';
import { bytesText } from '../src/core/format.ts';
import { Random } from '../src/core/random.ts';
import { GPU_TOKEN_BUDGET } from '../src/kernels/gpu/gpu-device.ts';
import { parseBaseConfig } from '../src/models/pretrained/base-config.ts';
import { blobFile, type ModelFiles } from '../src/models/pretrained/model-files.ts';
import { parametersOf, tensorsOf } from '../src/models/pretrained/tensor-names.ts';
import { writeHeader } from '../src/models/safetensors.ts';
import { parseConfig } from '../src/training/config/config.ts';
import { withSettings } from '../src/training/config/edits.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { estimateCost } from '../src/training/cost/cost-estimate.ts';
import { withModels } from '../src/training/resources.ts';
import { LocalEnvBatch } from '../src/training/rollout/env-batch.ts';
import { Run } from '../src/training/run.ts';
import { printTable } from './cli.ts';

const CONTEXT = 1024;
const settings = { iterations: 1, 'pretrained.context': CONTEXT, 'loss.kl': 0.01 };
/** Imitation assigns no credit, whose GPU kernels the CPU lacks. */
const preset = presetConfig('smollm-lora', 'imitation');
const config = parseConfig(withSettings(preset, Object.entries(settings)), 'The benchmark');

/** With SmolLM2's tokenizer. */
function zeroModel(name: keyof typeof REAL_SHAPES): ModelFiles {
  const base = parseBaseConfig(REAL_SHAPES[name], name);
  const header = writeHeader(tensorsOf(base), 'BF16', {});
  async function read(start: number, end: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(end - start);
    bytes.set(header.subarray(start, end));
    return bytes;
  }
  return {
    name,
    async open(file) {
      if (file === 'config.json') return blobFile(new Blob([JSON.stringify(REAL_SHAPES[name])]), file);
      if (file === 'model.safetensors') return { size: header.length + 2 * parametersOf(base), read };
      return nodePlatform().locate(config.pretrained.model).open(file);
    },
  };
}

/** Sequences that fill the context, share nothing, and have a target at every token. */
async function trainOnFullContexts({ actor }: Run): Promise<void> {
  const random = new Random('rows');
  const targets = range(CONTEXT - 1).map((i) => ({ position: i + 1, weight: 1 }));
  const rows = range(2).map(() => ({ tokens: range(CONTEXT).map(() => random.between(0, 999)), targets }));
  await actor!.learner.forwardBackward(rows, { kind: 'crossEntropy', temperature: 1 });
}

const rows: string[][] = [];
for (const files of [zeroModel('SmolLM2-135M'), zeroModel('Qwen2.5-0.5B')]) {
  await withDevice('cpu', async (device) => {
    Object.assign(device, { kind: 'gpu', tokenBudget: GPU_TOKEN_BUDGET });
    const { memoryBytes } = await estimateCost(device, files, config);
    await withModels(
      { device, envs: new LocalEnvBatch() },
      config,
      'start',
      { locate: () => files },
      async (resources) => {
        const run = new Run(resources, config);
        while (run.phase !== 'after') await run.advance();
        const afterIteration = device.peakBytes;
        await trainOnFullContexts(run);
        rows.push([files.name, ...[afterIteration, device.peakBytes, memoryBytes].map(bytesText)]);
      },
    );
  });
}
printTable(['Shape', 'An iteration of smollm-lora', `And full ${CONTEXT}-token sequences`, 'CostEstimate'], rows);
