/** What `import … from 'gymlet'` gives under Node. The trainer is imported only when it is called. */
import { TrainedModel } from '../answering/trained-model.ts';
import type * as Api from '../api/gymlet.d.ts';
import { filesToLoad, SOURCE } from '../api/load.ts';
import { serverChatThrough } from '../api/team.ts';
import { openDevice } from '../kernels/open-device.ts';
import { filesInMemory } from '../models/pretrained/model-files.ts';
import { findDawn } from './dawn.ts';
import { nodeFetch } from './network.ts';
import { nodeThreads } from './threads.ts';

export { createTeam } from '../api/team.ts';

export const serverChat = serverChatThrough(nodeFetch);

export const train: typeof Api.train = async (options) => (await import('./api-train.ts')).train(options);

export const load: typeof Api.load = async (zip, options = {}) => {
  const model = await TrainedModel.open(filesInMemory(SOURCE, await filesToLoad(zip, options)), {
    baseModel: options.baseModel,
    locate: async (name) => (await import('./platform.ts')).nodePlatform().locate(name, true),
    // A tiny model's reply is too little work to share, so it starts no thread.
    openDevice: (base) => openDevice(options.device ?? 'cpu', findDawn, nodeThreads(undefined, base ? undefined : 1)),
  });
  return { ask: (text) => model.ask(text), close: () => model.close() };
};
