/** Starts WebLLM's worker. Its 6 MB of code are fetched only then. */
import { proxy, wrap, type Remote } from 'comlink';
import { RunError } from '../core/errors.ts';
import type { WebLlmEngine } from '../models/webllm/engine.ts';
import type { EngineWorker } from '../models/webllm/webllm-chat.ts';

export function spawnWebLlm(): EngineWorker & { engine: Remote<WebLlmEngine> } {
  const worker = new Worker(new URL('./webllm.worker.ts', import.meta.url), { type: 'module' });
  const engine = wrap<WebLlmEngine>(worker);
  const failure = new Promise<never>((_, reject) => {
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new RunError(`WebLLM's worker stopped (${event.message ?? 'it could not be loaded'}). Reload the page.`));
    };
  });
  // Nobody may be waiting when it dies.
  failure.catch(() => undefined);
  return {
    engine,
    failure,
    load: (model, report) => engine.load(model, proxy(report)),
    complete: (request, onText) => engine.complete(request, proxy(onText)),
    terminate: () => worker.terminate(),
  };
}

/** For a question that needs no model. */
export async function askWebLlm<T>(question: (engine: Remote<WebLlmEngine>) => Promise<T>): Promise<T> {
  const { engine, failure, terminate } = spawnWebLlm();
  return Promise.race([question(engine), failure]).finally(terminate);
}
