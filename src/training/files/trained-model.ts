/** The files of a trained model alone, which other programs load and `ask` answers from. */
import { MANIFEST_FILE, MANIFEST_FORMAT, type Manifest } from '../../answering/manifest.ts';
import { InputError } from '../../core/errors.ts';
import type { Files } from '../../core/zip.ts';
import { PROMPT_VIEWS } from '../../envs/prompt-forms.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { jsonBytes, modelFiles } from '../../models/hugging-face.ts';
import { adapterFiles } from '../../models/pretrained/peft.ts';
import type { Config } from '../config/config.ts';
import { policyKind } from '../config/roles.ts';
import { architectureOf, type Policy } from '../policy.ts';

/** Only for weights that were trained on one prompt and one reply. */
export function manifestOf(config: Config): Manifest | undefined {
  const { env, rollout, evaluation, pretrained, model, fusedArithmetic } = config;
  const environment = environmentNamed(env.name);
  const asking = environment.asking?.(env);
  if (!asking || policyKind(config) === 'chat') return;
  return {
    format: MANIFEST_FORMAT,
    ...asking,
    instructions: environment.briefing(env),
    actions: rollout.actions,
    listActions: pretrained.listActions,
    maxReplyTokens: rollout.maxReplyTokens,
    context: (pretrained.model ? pretrained : model).context,
    temperatures: { writing: evaluation.temperature, choosing: rollout.temperature },
    fusedArithmetic,
    precision: pretrained.precision,
  };
}

/** Of a tiny model or an adapter. */
export function trainedFiles(policy: Policy): Files {
  const { config, vocabulary, adapter, weights } = policy;
  const manifest = manifestOf(config);
  const reading = manifest && PROMPT_VIEWS[manifest.form].standalone;
  return {
    ...(adapter
      ? adapterFiles({ shape: adapter, weights }, config.pretrained.model)
      : modelFiles(architectureOf(policy), vocabulary, weights, reading && { ...manifest, ...reading })),
    ...(manifest && { [MANIFEST_FILE]: jsonBytes(manifest) }),
  };
}

export function askableFiles(policy: Policy, source: string): Files {
  const { config } = policy;
  if (manifestOf(config)) return trainedFiles(policy);
  const cause =
    policyKind(config) === 'chat'
      ? 'has instructions for a chat model, and no weights'
      : `plays ${config.env.name}, whose tasks are not a prompt of your own with one reply`;
  throw new InputError(`${source} ${cause}. Try it in the page, or measure it with \`gymlet eval\`.`);
}
