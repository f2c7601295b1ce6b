import { expose } from 'comlink';
import type * as Api from '../../api/gymlet.d.ts';
import { planOf, trainOn, type Callbacks, type PlainOptions } from '../../api/train.ts';
import { hubFiles, HUGGING_FACE } from '../../models/pretrained/hub.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import { chooseDevice } from '../../training/devices/choose.ts';
import type { WithResources } from '../../training/drive.ts';
import type { Platform } from '../../training/resources.ts';
import { LocalEnvBatch } from '../../training/rollout/env-batch.ts';
import { browserCache } from '../../workers/browser-cache.ts';
import { browserDevices } from '../../workers/browser-devices.ts';
import { helpersFrom } from '../../workers/kernel-helpers.ts';
import KernelWorker from '../../workers/kernel.worker.ts?worker&inline';

const stopping = new AbortController();
const turns = new MessageChannel();

/** A timer would add 4 ms to every step. */
function nextTurn(): Promise<unknown> {
  return new Promise((resolve) => {
    turns.port1.onmessage = resolve;
    turns.port2.postMessage(null);
  });
}

const withResources: WithResources = async (order, work) => {
  const threads = { count: navigator.hardwareConcurrency, spawn: helpersFrom(() => new KernelWorker()) };
  const { device } = await chooseDevice(order, browserDevices(threads));
  return work({ device, envs: new LocalEnvBatch() }).finally(() => device.close());
};

/** A worker trains one run. */
const trainer = {
  /** Undefined if it was stopped. The reason for that stays with the caller, since not every value can be sent. */
  async train(
    options: PlainOptions,
    openSandbox: OpenSandbox,
    onIteration?: Callbacks['onIteration'],
    onUnfinished?: Callbacks['onUnfinished'],
  ): Promise<Api.Trained | undefined> {
    const { signal } = stopping;
    const hub = { storage: browserCache, endpoint: HUGGING_FACE, signal };
    const platform: Platform = { locate: (id, isStored) => hubFiles(id, hub, isStored), openSandbox, signal };
    const plan = await planOf(options, openSandbox);
    try {
      return await trainOn(plan, { platform, withResources, nextTurn }, { onIteration, onUnfinished });
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
    }
  },

  stop: (): void => stopping.abort(),
};
export type WorkerTrainer = typeof trainer;

expose(trainer);
