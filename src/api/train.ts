/** The library's `train`, apart from what Node and a browser each supply. */
import { InputError } from '../core/errors.ts';
import { isRecord } from '../core/parse.ts';
import type { OpenSandbox } from '../plugins/sandbox.ts';
import { normalisedCode } from '../plugins/settings.ts';
import { parseConfig, type Config } from '../training/config/config.ts';
import { withSettings } from '../training/config/edits.ts';
import { withPinnedModels } from '../training/config/pinned-models.ts';
import { algorithmsFor, examinePlugin, withoutIdlePlugin } from '../training/config/plugin-use.ts';
import { presetConfig } from '../training/config/presets.ts';
import type { Checkpoint } from '../training/files/checkpoint.ts';
import { packRun } from '../training/files/run-archive.ts';
import { beats, heldOutSuccess } from '../training/files/saved-run.ts';
import { withModels, type Platform, type Resources } from '../training/resources.ts';
import { withDescribedEnv } from '../training/rollout/external-envs.ts';
import { testsOf } from '../training/rollout/script-runner.ts';
import { Run } from '../training/run.ts';
import type * as Api from './gymlet.d.ts';

/** What can cross to a worker as it is. */
export type PlainOptions = Omit<Api.TrainOptions, 'signal' | 'onIteration'>;

export async function configOf(options: PlainOptions, openSandbox: OpenSandbox, platform?: Platform): Promise<Config> {
  const { preset, algorithm: named, set = {}, plugin: code, device = 'auto', ...unknown } = options;
  const [stray] = Object.keys(unknown);
  if (stray) throw new InputError(`train has no option ${stray}. Give a setting as set: { '${stray}': … }.`);
  if (typeof preset !== 'string') throw new InputError('train needs a preset. Name one, such as alfworld-quick.');
  if (!isRecord(set)) throw new InputError('train takes set as an object. Write it like { iterations: 50 }.');
  if (!['auto', 'gpu', 'cpu'].includes(device)) {
    throw new InputError('train takes the device auto, gpu or cpu. Choose one.');
  }
  if (code !== undefined && typeof code !== 'string') {
    throw new InputError('train takes a plugin as the text of its file. Read it as UTF-8.');
  }

  const plugin = code === undefined ? undefined : await examinePlugin('plugin.ts', normalisedCode(code), openSandbox);
  const base = presetConfig(preset, named ?? algorithmsFor(plugin?.parts ?? [])[0]);
  const config = withoutIdlePlugin(
    parseConfig(withSettings(base, [...(plugin?.changes ?? []), ...Object.entries(set)]), 'train'),
  );
  // Settings may come from someone else, and the caller has named only this code.
  if (testsOf(config) || (config.plugin && config.plugin.code !== normalisedCode(code ?? ''))) {
    throw new InputError(
      'train runs no code but its plugin option. Use the page or the command line for a task’s tests.',
    );
  }
  return withDescribedEnv(config, openSandbox, platform);
}

export async function trainOn(
  bare: Pick<Resources, 'device' | 'envs'>,
  given: Config,
  platform: Platform,
  onIteration: (metrics: Api.Iteration) => unknown,
): Promise<Api.Trained> {
  const config = await withPinnedModels(given, platform);
  return withModels(bare, config, 'start', platform, async (resources) => {
    const run = new Run(resources, config);
    let best: Checkpoint | undefined;
    while (run.phase !== 'finished') {
      const event = await run.advance();
      if (beats(run.history, best && heldOutSuccess(best.history))) best = await run.checkpoint();
      if (event.phase === 'learning') await onIteration(event.metrics);
      platform.signal?.throwIfAborted();
    }
    const { before, after, metrics } = run.history;
    const zip = await packRun(await run.checkpoint(), best);
    return { before: before!, after: after!, metrics, zip: new Uint8Array(await zip.arrayBuffer()) };
  });
}
