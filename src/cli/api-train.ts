/** The library's `train` under Node. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as Api from '../api/gymlet.d.ts';
import { checkedOptions } from '../api/options.ts';
import { planOf, trainOn } from '../api/train.ts';
import { nodePlatform } from './platform.ts';
import { withResources } from './resources.ts';
import { openVmSandbox } from './sandbox.ts';
import './websocket.ts';

export const train: typeof Api.train = async (given) => {
  const { signal, onIteration, onUnfinished, ...options } = checkedOptions(given);
  signal?.throwIfAborted();
  const plan = await planOf(options, openVmSandbox);
  const namedUrl = options.set?.['chat.url'] === undefined ? undefined : plan.config.chat.url;
  const platform = { ...nodePlatform(signal, namedUrl), openSandbox: openVmSandbox };
  return trainOn(plan, { platform, withResources, insistsOnGpu: true, nextTurn }, { onIteration, onUnfinished });
};
