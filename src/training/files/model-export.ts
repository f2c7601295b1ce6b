/** A run's model to take away, without the optimiser's state or any row. */
import { standingPromptOf } from '../../answering/standing-prompt.ts';
import { InputError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { OWN_COMMENT, zipOf } from '../../core/zip.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { ggufFiles } from '../../models/gguf/merged-gguf.ts';
import type { MergedFile } from '../../models/pretrained/merge.ts';
import type { ModelFiles } from '../../models/pretrained/model-files.ts';
import { systemPrompt } from '../../prompting/free-replies.ts';
import type { Checkpoint } from './checkpoint.ts';
import { CARD_FILE, modelCard } from './model-card.ts';
import { portable } from './run-archive.ts';
import { weightFiles } from './run-files.ts';
import { manifestOf } from './trained-model.ts';

export const packModel = (checkpoint: Checkpoint): Promise<Blob> =>
  zipOf({ ...weightFiles(portable(checkpoint)), [CARD_FILE]: modelCard(checkpoint, 'zip') }, OWN_COMMENT);

/** With its Modelfile and its card. */
export async function ggufOfRun(
  checkpoint: Checkpoint,
  locate: (name: string) => ModelFiles,
  watch: Watch,
): Promise<MergedFile[]> {
  const { config, adapter, weights } = checkpoint;
  const { env, rollout, pretrained } = config;
  if (!adapter) {
    throw new InputError(
      'GGUF is for a pretrained Llama or Qwen model, and this run has none. Export it with --to model.',
    );
  }
  const manifest = manifestOf(config);
  const system = systemPrompt(environmentNamed(env.name).briefing(env), rollout.actions);
  const writes = manifest?.choices.length === 0 || rollout.actions === 'free';
  const files = await ggufFiles(
    locate(pretrained.model),
    { shape: adapter, weights },
    {
      prompt: manifest ? standingPromptOf(manifest) : { system, before: '', after: '' },
      context: pretrained.context,
      maxReplyTokens: writes ? rollout.maxReplyTokens : undefined,
      watch,
    },
  );
  return [...files, [CARD_FILE, [modelCard(checkpoint, 'gguf')]]];
}
