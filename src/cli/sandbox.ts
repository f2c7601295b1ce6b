import { createContext, runInContext } from 'node:vm';
import { TIME_LIMIT_SECONDS, type OpenSandbox } from '../plugins/sandbox.ts';

/** It offers no files, network or timers, as in the page. But Node's `vm` is no defence against hostile code. */
export const openVmSandbox: OpenSandbox = async (script) => {
  const context = createContext(Object.create(null), { microtaskMode: 'afterEvaluate' });
  const limit = { timeout: 1000 * TIME_LIMIT_SECONDS };
  runInContext(script, context, { ...limit, filename: 'gymlet-sandbox' });
  return {
    async ask(request) {
      context.request = request;
      try {
        return String(runInContext('answer(request)', context, { ...limit, filename: 'gymlet-call' }));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      }
    },
    close() {},
  };
};
