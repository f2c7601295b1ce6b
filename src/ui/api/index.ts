/** What `import … from 'gymlet'` gives in a browser. Its workers are inlined, so a bundler needs no settings. */
import { proxy, wrap } from 'comlink';
import type * as Api from '../../api/gymlet.d.ts';
import { filesToLoad, SOURCE } from '../../api/load.ts';
import { checkedOptions } from '../../api/options.ts';
import { InputError, RunError } from '../../core/errors.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';
import type { WorkerAnswerer } from './ask.worker.ts';
import type { WorkerTrainer } from './train.worker.ts';

export { createTeam, serverChat } from '../../api/team.ts';

const workerStopped = (role: string, { message }: ErrorEvent): RunError =>
  new RunError(`The ${role} worker stopped (${message ?? 'it could not start'}). Allow workers from blob: addresses.`);

export const load: typeof Api.load = async (zip, options = {}) => {
  const files = await filesToLoad(zip, options);
  const { default: AskWorker } = await import('./ask.worker.ts?worker&inline');
  const worker = new AskWorker();
  const answerer = wrap<WorkerAnswerer>(worker);
  await new Promise((resolve, reject) => {
    worker.onerror = (event) => reject(workerStopped('answering', event));
    answerer.open(SOURCE, files, options).then(resolve, reject);
  }).catch((error: unknown) => {
    worker.terminate();
    throw error;
  });
  let closing: Promise<void> | undefined;
  return {
    ask: (text) =>
      closing ? Promise.reject(new InputError('The model is closed. Load it again.')) : answerer.ask(text),
    close: () => (closing ??= answerer.close().finally(() => worker.terminate())),
  };
};

export const train: typeof Api.train = async (given) => {
  const { signal, onIteration, onUnfinished, ...options } = checkedOptions(given);
  const { default: TrainWorker } = await import('./train.worker.ts?worker&inline');
  signal?.throwIfAborted();
  const worker = new TrainWorker();
  const trainer = wrap<WorkerTrainer>(worker);
  const ended = new AbortController();
  const openSandbox: OpenSandbox = async (script) => {
    const sandbox = await openFrameSandbox(script);
    ended.signal.addEventListener('abort', () => sandbox.close());
    return proxy(sandbox);
  };
  let stopping: Promise<void> | undefined;
  /** What a callback returns is awaited but not sent, since not every value can be. */
  function forWorker<T>(callback?: (value: T) => unknown): ((value: T) => Promise<void>) | undefined {
    if (!callback) return;
    return proxy(async (value: T) => {
      await callback(value);
      // A callback that aborts must stop the run before its next step.
      await stopping;
    });
  }
  try {
    const trained = await new Promise<Api.Trained | undefined>((resolve, reject) => {
      // Only a caller who wants the unfinished run has to wait for the worker to pack it.
      const stop = (): void => (onUnfinished ? void (stopping = trainer.stop()) : reject(signal!.reason));
      signal?.addEventListener('abort', stop, { signal: ended.signal });
      worker.onerror = (event) => reject(workerStopped('training', event));
      trainer.train(options, proxy(openSandbox), forWorker(onIteration), forWorker(onUnfinished)).then(resolve, reject);
    });
    if (!trained) throw signal!.reason;
    return trained;
  } finally {
    worker.terminate();
    ended.abort();
  }
};
