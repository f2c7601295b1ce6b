/** What a plugin's loss, and the built-in one, make of the frozen group's tokens. */
import type { PerStep } from '../../core/episode.ts';
import * as clipped from '../../plugins/examples/clipped-loss.ts';
import { evaluateLoss } from '../../plugins/loss.ts';
import type { Plugin } from '../../plugins/plugin.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import type { LossOnGroup, TokenSample } from '../../training/inspect/token-sample.ts';
import { services } from '../state/services.ts';
import { TRAINED, type Scope } from './scope.svelte.ts';

const samples = new WeakMap<CreditedEpisode[], Promise<TokenSample>>();

function sampleOf(scope: Scope): Promise<TokenSample> {
  const { group, origin } = scope;
  if (!samples.has(group)) {
    const [{ advantages }] = [...scope.panels([TRAINED]), ...scope.panels(['grpo'])];
    const sample = services().runs.tokenSample(group, advantages, origin.runId);
    sample.catch(() => samples.delete(group));
    samples.set(group, sample);
  }
  return samples.get(group)!;
}

/** Without `advantages` it takes those that the run learned from, or else GRPO's. Undefined where no token was a choice. */
export async function lossOnGroup(
  plugin: Plugin,
  title: string,
  scope: Scope,
  advantages?: PerStep,
): Promise<LossOnGroup | undefined> {
  const { group } = scope;
  if (group.length === 0) return;
  const { first, second, ...sample } = await sampleOf(scope);
  if (first.length === 0) return;
  const updates = [];
  for (const scored of [first, second]) {
    const actions = scored.map((one) => ({ ...one, advantage: advantages?.[one.episode][one.step] ?? one.advantage }));
    const builtIn = evaluateLoss((vectors) => clipped.loss(vectors, clipped.settings), actions);
    updates.push({ actions, builtIn, own: await plugin.loss.evaluate(actions) });
  }
  return { ...sample, title, group, updates };
}
