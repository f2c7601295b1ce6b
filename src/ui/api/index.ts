/** What `import … from 'gymlet'` gives in a browser. Its workers are inlined, so a bundler needs no settings. */
import { proxy, wrap } from 'comlink';
import type * as Api from '../../api/gymlet.d.ts';
import { checkedOptions } from '../../api/options.ts';
import { RunError } from '../../core/errors.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';
import type { WorkerTrain } from './train.worker.ts';

export { createTeam, serverChat } from '../../api/team.ts';

export const train: typeof Api.train = async (given) => {
  const { signal, onIteration, ...options } = checkedOptions(given);
  const { default: TrainWorker } = await import('./train.worker.ts?worker&inline');
  signal?.throwIfAborted();
  const [worker, ended] = [new TrainWorker(), new AbortController()];
  const openSandbox: OpenSandbox = async (script) => {
    const sandbox = await openFrameSandbox(script);
    ended.signal.addEventListener('abort', () => sandbox.close());
    return proxy(sandbox);
  };
  return new Promise<Api.Trained>((resolve, reject) => {
    signal?.addEventListener('abort', () => reject(signal.reason), { signal: ended.signal });
    worker.onerror = ({ message }) =>
      reject(
        new RunError(
          `The training worker stopped (${message ?? 'it could not start'}). Allow workers from blob: addresses.`,
        ),
      );
    const hear = proxy((metrics: Api.Iteration) => void onIteration?.(metrics));
    wrap<WorkerTrain>(worker)(options, proxy(openSandbox), hear).then(resolve, reject);
  }).finally(() => (worker.terminate(), ended.abort()));
};
