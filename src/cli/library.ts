/** What `import … from 'gymlet'` gives under Node. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as Api from '../library/gymlet.d.ts';
import { checkedOptions } from '../library/options.ts';
import { configOf, trainOn } from '../library/train.ts';
import { withHosts } from './hosts.ts';
import { nodePlatform } from './platform.ts';
import { openVmSandbox } from './sandbox.ts';
import './websocket.ts';

export { createTeam, serverChat } from '../library/team.ts';

export const train: typeof Api.train = async (given) => {
  const { signal, onIteration, ...options } = checkedOptions(given);
  signal?.throwIfAborted();
  const platform = { ...nodePlatform(signal), openSandbox: openVmSandbox };
  const config = await configOf(options, openVmSandbox, platform);
  // The caller's timers and sockets get a turn after each iteration.
  return withHosts(options.device ?? 'auto', (hosts) =>
    trainOn(hosts, config, platform, (metrics) => (onIteration?.(metrics), nextTurn())),
  );
};
