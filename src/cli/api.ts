/** What `import … from 'gymlet'` gives under Node. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as Api from '../api/gymlet.d.ts';
import { checkedOptions } from '../api/options.ts';
import { serverChatThrough } from '../api/team.ts';
import { configOf, trainOn } from '../api/train.ts';
import { nodeFetch } from './network.ts';
import { nodePlatform } from './platform.ts';
import { withResources } from './resources.ts';
import { openVmSandbox } from './sandbox.ts';
import './websocket.ts';

export { createTeam } from '../api/team.ts';

export const serverChat = serverChatThrough(nodeFetch);

export const train: typeof Api.train = async (given) => {
  const { signal, onIteration, ...options } = checkedOptions(given);
  signal?.throwIfAborted();
  const config = await configOf(options, openVmSandbox, nodePlatform(signal));
  const namedUrl = options.set?.['chat.url'] === undefined ? undefined : config.chat.url;
  const platform = { ...nodePlatform(signal, namedUrl), openSandbox: openVmSandbox };
  // The caller's timers and sockets get a turn after each iteration.
  return withResources(options.device ?? 'auto', (resources) =>
    trainOn(resources, config, platform, (metrics) => (onIteration?.(metrics), nextTurn())),
  );
};
