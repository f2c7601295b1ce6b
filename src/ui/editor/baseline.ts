/** What a plugin is compared with: the same run without the part that the person wrote. */
import { algorithmNamed } from '../../algorithms/registry.ts';
import type { Config } from '../../training/config/config.ts';
import { algorithmsFor } from '../../training/config/plugin-use.ts';
import { design } from '../experiments/design.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import type { CodeFile } from './code-files.svelte.ts';
import type { Trial } from './trial.ts';

type Tried = Pick<Trial, 'parts' | 'defaults'>;

/** The starter's method, for as long as the file has kept its settings. */
function originalOf({ copyOf }: CodeFile, { defaults }: Tried): Config['algorithm'] | undefined {
  return copyOf && Object.keys(copyOf).every((key) => key === 'name' || key in defaults) ? copyOf : undefined;
}

/** Undefined if the file has no rule of credit, and so works with any method. */
function replacedMethod(file: CodeFile, tried: Tried): string | undefined {
  if (tried.parts.includes('estimator')) return originalOf(file, tried)?.name ?? 'grpo';
  return tried.parts.includes('setFunction') ? 'rosa' : undefined;
}

export function compareLabel(file: CodeFile, tried: Tried = { parts: ['estimator'], defaults: {} }): string {
  const replaced = replacedMethod(file, tried);
  if (replaced) return `Compare with ${algorithmNamed(replaced).title}`;
  if (tried.parts.includes('loss')) return 'Compare with the built-in loss';
  return tried.parts.includes('reward') ? 'Compare with the task’s reward' : 'Compare methods on it';
}

/** For a file that the settings have adopted. An experiment gives each method a row with the loss and one without. */
export function designComparison(file: CodeFile, tried: Tried): void {
  const { parts } = tried;
  const replaced = replacedMethod(file, tried);
  const original = originalOf(file, tried);
  if (original) settings.earlierAlgorithms = { ...settings.earlierAlgorithms, [original.name]: original };
  const isRewardAlone = !replaced && parts.includes('reward') && !parts.includes('loss');
  design.edit({
    methods: replaced ? [replaced, algorithmsFor(parts)[0]] : [settings.draft.algorithm.name],
    sweeps: isRewardAlone ? [{ path: 'plugin.reward', values: 'false, true' }] : [],
  });
}
