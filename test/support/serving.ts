import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { launch } from './program.ts';

export const PYTHON = process.env.GYMLET_PYTHON ?? 'python3';

/** Nothing that the tests start may call home. */
export const QUIET = {
  HF_HUB_DISABLE_TELEMETRY: '1',
  GRADIO_ANALYTICS_ENABLED: 'False',
  RAY_USAGE_STATS_ENABLED: '0',
  RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: '0',
};

export const startPython = (...args) => spawn(PYTHON, args.map(String), { env: { ...process.env, ...QUIET } });

/** The first line that it prints. It is stopped when the test ends. */
export async function addressOf(child, stop = () => child.kill()) {
  const ended = once(child, 'close');
  onTestFinished(() => (stop(), ended));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const failed = ended.then(() => Promise.reject(new Error(`It ended before it served: ${log}`)));
  return (await Promise.race([once(createInterface(child.stdout), 'line'), failed]))[0];
}

export const serveEnv = (...args) => addressOf(launch(['serve', ...args, '--port', 0]).child);

/** A script of test/support, which runs until its input ends. */
export async function servePython(script, ...args) {
  const child = startPython(`test/support/${script}`, ...args);
  return { child, address: await addressOf(child, () => child.stdin.end()) };
}
