/** WebLLM's own list of models, and whether this browser can run each. */
import type { ModelRecord } from '@mlc-ai/web-llm';
import { bytesText } from '../../core/format.ts';

const GIB = 2 ** 30;
/** Both are above WebGPU's defaults. */
const NEEDS = { maxStorageBuffersPerShaderStage: 10, maxComputeWorkgroupStorageSize: 32768 };
/** WebLLM's ModelType.embedding */
const EMBEDDING = 1;

export type Gpu = Pick<GPUAdapter, 'features' | 'limits'>;

export interface CatalogueEntry {
  id: string;
  /** From the parameter count in its name, where there is one. */
  downloadBytes?: number;
  memoryBytes?: number;
  /** Why it cannot run here, if it cannot. */
  misfit?: string;
}

/** Four bits and a share of a scale, or 16 bits: the f32 builds are shipped as bf16. */
function downloadBytes(id: string): number | undefined {
  const [, count, unit] = /[-_](\d+(?:[._]\d+)?)([BM])-/i.exec(id) ?? [];
  const bits = Number(/-q(\d)f/.exec(id)?.[1]);
  if (!count || Number.isNaN(bits)) return;
  return (Number(count.replace('_', '.')) * (unit.toUpperCase() === 'B' ? 1e9 : 1e6) * (bits ? bits + 0.5 : 16)) / 8;
}

/** WebLLM asks for 1 GiB, and failing that drops straight to WebGPU's default. */
export function largestTensorBytes({ limits }: Gpu): number {
  if (limits.maxStorageBufferBindingSize < GIB) return GIB / 8;
  return limits.maxBufferSize < GIB ? GIB / 4 : GIB;
}

/** Most f16 records do not declare that they need it, so the id decides. */
export function misfitOf(record: ModelRecord, gpu?: Gpu | null): string | undefined {
  const { model_id: id, required_features: features = [], buffer_size_required_bytes: bufferBytes = 0 } = record;
  if (!gpu) {
    return 'WebLLM needs WebGPU, which this browser does not offer here. Use a current browser over HTTPS, or another provider.';
  }
  for (const [limit, needed] of Object.entries(NEEDS)) {
    const offered = gpu.limits[limit as keyof typeof NEEDS];
    if (offered < needed) {
      return `WebLLM needs ${limit} ${needed}, and this GPU offers ${offered}. Try Chrome, or another provider.`;
    }
  }
  const lacking = [...(/-q\df16/.test(id) ? ['shader-f16'] : []), ...features].find((name) => !gpu.features.has(name));
  if (lacking) return `${id} needs ${lacking}, which this GPU does not offer. Choose a model with f32 in its name.`;
  if (bufferBytes > largestTensorBytes(gpu)) return tooLarge(id, bufferBytes, gpu);
}

export function tooLarge(id: string, bytes: number, gpu: Gpu): string {
  return `${id} has a tensor of ${bytesText(bytes)}, and this GPU binds ${bytesText(largestTensorBytes(gpu))}. Choose a smaller or a 4-bit model.`;
}

export const isChatModel = ({ model_type: type }: ModelRecord): boolean => type !== EMBEDDING;

/** Smallest first. */
export function catalogueOf(records: readonly ModelRecord[], gpu?: Gpu | null): CatalogueEntry[] {
  return records
    .filter(isChatModel)
    .map((record) => ({
      id: record.model_id,
      downloadBytes: downloadBytes(record.model_id),
      memoryBytes: record.vram_required_MB && record.vram_required_MB * 2 ** 20,
      misfit: misfitOf(record, gpu),
    }))
    .sort((a, b) => (a.memoryBytes ?? Infinity) - (b.memoryBytes ?? Infinity));
}
