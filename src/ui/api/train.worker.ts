import { expose } from 'comlink';
import type * as Api from '../../api/gymlet.d.ts';
import { configOf, trainOn, type PlainOptions } from '../../api/train.ts';
import { openDevice } from '../../kernels/open-device.ts';
import { hubFiles, HUGGING_FACE } from '../../models/pretrained/hub.ts';
import type { ModelFiles } from '../../models/pretrained/model-files.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import { LocalEnvBatch } from '../../training/rollout/env-batch.ts';
import { browserCache } from '../../workers/browser-cache.ts';
import { helpersFrom } from '../../workers/kernel-helpers.ts';
import KernelWorker from '../../workers/kernel.worker.ts?worker&inline';

async function train(
  options: PlainOptions,
  openSandbox: OpenSandbox,
  onIteration: (metrics: Api.Iteration) => unknown,
): Promise<Api.Trained> {
  const config = await configOf(options, openSandbox);
  const threads = { count: navigator.hardwareConcurrency, spawn: helpersFrom(() => new KernelWorker()) };
  const device = await openDevice(options.device ?? 'auto', async () => navigator.gpu, threads);
  const hub = { storage: browserCache, endpoint: HUGGING_FACE };
  const locate = (id: string): ModelFiles => hubFiles(id, hub);
  return trainOn({ device, envs: new LocalEnvBatch() }, config, { locate, openSandbox }, onIteration).finally(() =>
    device.close(),
  );
}
export type WorkerTrain = typeof train;

expose(train);
