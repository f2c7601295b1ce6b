import { InputError, quote } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { checkConfig } from '../training/config/check-config.ts';
import { runsDemand } from '../training/devices/demand.ts';
import { checkRoles, describeCheck } from '../training/inspect/role-check.ts';
import { withModels } from '../training/resources.ts';
import { readAssignment, withChanges } from './config-flags.ts';
import { nodePlatform } from './platform.ts';
import { withResources } from './resources.ts';

interface CheckOptions {
  set?: string[];
  json?: boolean;
  device: DeviceChoice;
}

const CHANGEABLE = /^((chat|cast)\..+|env\.(feedback|agents)|seed)$/;

export async function check({ set = [], json, device }: CheckOptions): Promise<void> {
  const changes = set.map(readAssignment);
  const [fixed] = changes.find(([path]) => !CHANGEABLE.test(path)) ?? [];
  if (fixed !== undefined) {
    throw new InputError(
      `The check cannot change ${quote(fixed)}. Set chat.…, cast.…, env.agents, env.feedback or seed.`,
    );
  }
  const config = await withChanges(checkConfig(), changes);
  const platform = nodePlatform();
  const found = await withResources({ choice: device, demand: () => runsDemand([config], 'train', platform) }, (bare) =>
    withModels(bare, config, 'start', platform, (resources) => checkRoles(resources, config)),
  );
  const { actor, critic, misses, advice } = describeCheck(found);
  console.log(json ? JSON.stringify(found) : [actor, critic, ...misses.map((miss) => `  ${miss}`), advice].join('\n'));
  if (!found.actor.passed || !found.critic.passed) process.exitCode = 1;
}
