import { execFile } from 'node:child_process';
import { createContext, runInContext } from 'node:vm';
import { TIME_LIMIT_SECONDS, TRIAL_SECONDS, type OpenSandbox, type Sandbox } from '../plugins/sandbox.ts';

const TRIAL_MEGABYTES = 256;
/** For the process to start. The script's own limit is kept inside it. */
const TRIAL_GRACE_SECONDS = 20;

const TRIAL = `
  const context = vm.createContext(Object.create(null), { microtaskMode: 'afterEvaluate' });
  process.on('unhandledRejection', () => {});
  fs.writeSync(1, vm.runInContext(fs.readFileSync(0, 'utf8') + '\\nString(answer())', context, { timeout: ${1000 * TRIAL_SECONDS} }));`;

/** In a process of its own, since a model's endless loop often fills the memory too. */
function trialSandbox(script: string): Sandbox {
  const args = [`--max-old-space-size=${TRIAL_MEGABYTES}`, '--eval', TRIAL];
  const options = { env: {}, timeout: 1000 * TRIAL_GRACE_SECONDS, killSignal: 'SIGKILL' as const };
  return {
    ask: () =>
      new Promise((resolve, reject) => {
        const child = execFile(process.execPath, args, options, (error, stdout) =>
          error && child.pid === undefined ? reject(error) : resolve(error ? undefined : stdout),
        );
        child.stdin?.on('error', () => undefined).end(script);
      }),
    close() {},
  };
}

/** It offers no files, network or timers, as in the page. But Node's `vm` is no defence against hostile code. */
export const openVmSandbox: OpenSandbox = async (script, use) => {
  if (use === 'trial') return trialSandbox(script);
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
