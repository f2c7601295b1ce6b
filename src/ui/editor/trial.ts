/** Tries each part of a plugin once: on the frozen group, or for an environment on a few episodes. */
import { assignCredit } from '../../algorithms/credit/assign.ts';
import type { Credit } from '../../algorithms/credit/estimator.ts';
import { grpo } from '../../algorithms/grpo/index.ts';
import { range } from '../../core/arrays.ts';
import type { Episode } from '../../core/episode.ts';
import { checkSize } from '../../core/parse.ts';
import { Random } from '../../core/random.ts';
import { pluginEnvironment, type PluginEnvSettings } from '../../envs/plugin.ts';
import { tryLoss } from '../../plugins/loss-trials.ts';
import { Plugin, withPlugin } from '../../plugins/plugin.ts';
import { PluginError, type OpenSandbox } from '../../plugins/sandbox.ts';
import { MAX_PLUGIN_BYTES } from '../../plugins/settings.ts';
import type { LossOnGroup } from '../../training/inspect/token-sample.ts';
import { describedEnv, PluginEnvBatch } from '../../training/rollout/plugin-env.ts';
import { playScript } from '../../training/rollout/teacher.ts';
import type { Scope } from '../microscope/scope.svelte.ts';
import { lossOnGroup } from '../microscope/token-gradients.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';
import type { Source } from './code-files.svelte.ts';

export interface Trial extends Pick<Plugin, 'parts' | 'defaults'> {
  credit?: Credit;
  loss?: LossOnGroup;
  /** The group with the plugin's rewards. */
  rewarded?: Episode[];
  played?: { env: PluginEnvSettings; episodes: Episode[]; words: number };
}

const SAMPLE_EPISODES = 20;
/** It shows what a plugin's reward would teach. */
const PLAIN_GRPO = {
  estimator: grpo.estimator!,
  params: grpo.settings.parse({ name: grpo.name }),
  scoring: { floor: 0, weights: [1] },
};

async function play(plugin: Plugin): Promise<Trial['played']> {
  const env = await describedEnv(plugin, pluginEnvironment.settings.parse({ name: pluginEnvironment.name }));
  const assignments = range(SAMPLE_EPISODES).map((i) => ({
    task: pluginEnvironment.task(env, 'train', i),
    group: '',
    random: new Random(i),
  }));
  const episodes = await playScript({ envs: new PluginEnvBatch(plugin), settings: env }, assignments);
  return { env, episodes, words: env.described.text!.pieces.length };
}

/** Training soon meets a group with no spread, on which an estimator may divide by 0. */
async function tryFlatGroup(plugin: Plugin, name: string, group: readonly Episode[]): Promise<void> {
  const flat = group.map((episode) => ({
    ...episode,
    rewards: episode.rewards?.map(() => 0),
    steps: episode.steps.map((step) => ({ ...step, reward: 0 })),
  }));
  // The console shows what the code says of the group on screen.
  plugin.onLog = undefined;
  try {
    if (plugin.parts.includes('setFunction')) await plugin.setCredit(flat, [1]);
    if (plugin.parts.includes('estimator')) await plugin.credit(flat);
  } catch (error) {
    if (!(error instanceof PluginError)) throw error;
    const problem = `It fails on a group in which every episode scores 0, as is common in training: ${error.problem}`;
    throw new PluginError(name, problem, error.line);
  }
}

/** `signal` ends it at once, even in a loop. */
export async function tryPlugin(
  source: Source,
  scope: Scope,
  log: (line: string) => void,
  signal: AbortSignal,
): Promise<Trial> {
  const { group, weights } = scope;
  checkSize(source.name, source.code.length, MAX_PLUGIN_BYTES);
  const openSandbox: OpenSandbox = async (script) => {
    const sandbox = await openFrameSandbox(script);
    if (signal.aborted) sandbox.close();
    signal.addEventListener('abort', () => sandbox.close());
    return sandbox;
  };
  return withPlugin(Plugin.open(source, openSandbox, log), async (plugin) => {
    const { parts, defaults } = plugin;
    const note = await plugin.review();
    if (note) log(note);
    const played = parts.includes('environment') ? await play(plugin) : undefined;
    const rewarded = parts.includes('reward') ? await plugin.reward(group) : undefined;
    const bySets = parts.includes('setFunction')
      ? await plugin.setCredit(rewarded ?? group, rewarded ? [1] : weights)
      : undefined;
    const credit = parts.includes('estimator')
      ? await plugin.credit(rewarded ?? group)
      : (bySets ?? (rewarded && (await assignCredit(PLAIN_GRPO, rewarded, {}))));
    const hasLoss = parts.includes('loss');
    // The group may have changed meanwhile, and then a new trial has begun.
    signal.throwIfAborted();
    const loss = hasLoss ? await lossOnGroup(plugin, source.name, scope, credit?.advantages) : undefined;
    await tryFlatGroup(plugin, source.name, group);
    if (hasLoss) await tryLoss(plugin, source.name);
    return { parts, defaults, credit, loss, rewarded, played };
  });
}
