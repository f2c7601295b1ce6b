import { ROLES } from '../../src/core/chat.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { Run } from '../../src/training/run.ts';

/** As small as a run can be while it still does everything. */
export const MINIMAL = {
  iterations: 4,
  checkpointEvery: 2,
  env: { size: 'tiny', kinds: ['pick', 'look'], maxSteps: 6 },
  rollout: { tasks: 3, groupSize: 4 },
  loss: { kl: 0.1 },
  optimizer: { minibatches: 2 },
  warmStart: { steps: 3, episodes: 4 },
  model: { width: 8, heads: 2, kvHeads: 1, hidden: 8, context: 64 },
  evaluation: { episodes: 6, every: 3 },
};

/** The same run, as options of the package's `train`. */
export const MINIMAL_OPTIONS = { preset: 'alfworld-quick', device: 'cpu', set: MINIMAL };

export function minimalConfig(changes = {}) {
  return parseConfig(withSettings(MINIMAL, Object.entries(changes)), 'test');
}

/** `chat` plays every role. */
export function startRun(device, config, checkpoint, { chat, ...models } = {}) {
  const chats = chat && Object.fromEntries(ROLES.map((role) => [role, chat]));
  return new Run({ device, envs: new LocalEnvBatch(), chats, ...models }, config, checkpoint);
}

export async function finish(run) {
  const events = [];
  while (run.phase !== 'finished') events.push(await run.advance());
  return events;
}
