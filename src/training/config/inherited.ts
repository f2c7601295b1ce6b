/** The settings that come with another run's weights. */
import { WARM_START_FIELDS } from '../../algorithms/registry.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { Config } from './config.ts';
import { valueAt, type Change } from './edits.ts';
import { policyKind } from './roles.ts';

export const SHAPES = {
  tiny: ['width', 'layers', 'heads', 'kvHeads', 'hidden'].map((key) => `model.${key}`),
  pretrained: ['rank', 'alpha', 'targets'].map((key) => `pretrained.${key}`),
  chat: [],
};

/** What `config` takes over from the other run: its model, and how that reads. Its weights stand in for a warm start. */
export function inheritedSettings(source: Config, config: Pick<Config, 'env'>): Change[] {
  const { viewSettings = [] } = environmentNamed(source.env.name);
  const view = source.env.name === config.env.name ? viewSettings.map((key) => `env.${key}`) : [];
  return [
    ...[...SHAPES[policyKind(source)], 'pretrained.model', ...view].map((path): Change => [
      path,
      valueAt(source, path),
    ]),
    ['pretrained.adapter', ''],
    ...['steps', ...Object.keys(WARM_START_FIELDS)].map((key): Change => [`warmStart.${key}`, 0]),
  ];
}
