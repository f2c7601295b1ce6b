import { sum } from '../core/arrays.ts';
import { InputError } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { readBaseConfig } from '../models/pretrained/base-config.ts';
import { ChatTokenizer } from '../models/pretrained/chat-tokenizer.ts';
import { scoreTokens } from '../models/pretrained/inference.ts';
import { baseOfAdapter, readAdapter } from '../models/pretrained/peft.ts';
import type { PrecisionChoice } from '../models/pretrained/precision.ts';
import { loadForReplies } from '../training/cost/cost-estimate.ts';
import { modelDemand } from '../training/devices/demand.ts';
import { isFolder } from './disk-models.ts';
import { nodePlatform } from './platform.ts';
import { withDevice } from './resources.ts';

interface ScoreOptions {
  model: string;
  adapter?: string;
  text: string;
  json?: boolean;
  precision?: PrecisionChoice;
  device: DeviceChoice;
}

export async function score({ model, text, json, ...options }: ScoreOptions): Promise<void> {
  const platform = nodePlatform();
  const adapterFiles = options.adapter === undefined ? undefined : platform.locate(options.adapter);
  const files = platform.locate(adapterFiles && !isFolder(model) ? await baseOfAdapter(model, adapterFiles) : model);
  const { shape } = await readBaseConfig(files);
  const adapter = adapterFiles && (await readAdapter(adapterFiles, shape));
  const tokenizer = await ChatTokenizer.read(files, shape.vocabulary);
  const tokens = tokenizer.encode(text);
  if (tokens.length === 0) throw new InputError('--text has no tokens. Give some text to score.');
  if (tokens.length > shape.context) {
    throw new InputError(
      `--text has ${tokens.length} tokens, and the context of ${model} is ${shape.context}. Score it in parts.`,
    );
  }

  const demand = () => modelDemand(files, tokens.length, options.precision);
  const logprobs = await withDevice({ choice: options.device, demand }, async (device) => {
    const base = await loadForReplies(device, files, tokens.length, platform, options.precision, tokenizer);
    return scoreTokens(device, base, tokens, adapter);
  });

  if (json) return console.log(JSON.stringify({ tokens, logprobs }));
  tokens.forEach((token, i) => {
    const piece = JSON.stringify(tokenizer.decode([token]));
    console.log(`${String(token).padStart(7)} ${(logprobs[i - 1]?.toFixed(4) ?? '').padStart(9)}  ${piece}`);
  });
  console.log(`${'total'.padStart(7)} ${sum(logprobs).toFixed(4).padStart(9)}`);
}
