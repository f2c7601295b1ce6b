import { expose } from 'comlink';
import { TrainedModel, type Reply } from '../../answering/trained-model.ts';
import type * as Api from '../../api/gymlet.d.ts';
import type { Files } from '../../core/zip.ts';
import { openDevice } from '../../kernels/open-device.ts';
import { hubFiles, HUGGING_FACE } from '../../models/pretrained/hub.ts';
import { filesInMemory } from '../../models/pretrained/model-files.ts';
import { browserCache } from '../../workers/browser-cache.ts';
import { helpersFrom } from '../../workers/kernel-helpers.ts';
import KernelWorker from '../../workers/kernel.worker.ts?worker&inline';

let model: TrainedModel;

/** A worker holds one model. */
const answerer = {
  async open(source: string, files: Files, { device = 'cpu', baseModel }: Api.LoadOptions): Promise<void> {
    const threads = { count: navigator.hardwareConcurrency, spawn: helpersFrom(() => new KernelWorker()) };
    model = await TrainedModel.open(filesInMemory(source, files), {
      baseModel,
      locate: (id) => hubFiles(id, { storage: browserCache, endpoint: HUGGING_FACE }, true),
      openDevice: (base) => openDevice(device, async () => navigator.gpu, base && threads),
    });
  },
  ask: (text: string): Promise<Reply> => model.ask(text),
  close: (): Promise<void> => model.close(),
};
export type WorkerAnswerer = typeof answerer;

expose(answerer);
