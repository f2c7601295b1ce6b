import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import script from '../../python/benchmark_peer.py?raw';
import { CHECKED, OPTIMIZER, type Peer } from '../benchmark/work.ts';

/** Isolated, so that no file of the working folder can stand in for a module. */
const runPython = (...args: string[]) =>
  promisify(execFile)(process.env.GYMLET_PYTHON ?? 'python3', ['-I', '-c', ...args]);

/** Undefined where it is not installed. */
export async function pytorchPeer(device: 'gpu' | 'cpu', leastSeconds: number): Promise<Peer | undefined> {
  const probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is None)";
  if (!(await runPython(probe).catch(() => undefined))) return;
  return {
    name: 'PyTorch',
    async measure(work) {
      const request = JSON.stringify({ work, device, leastSeconds, optimizer: OPTIMIZER, checked: CHECKED });
      const { stdout } = await runPython(script, request).catch(({ stderr }: { stderr: string }) => {
        throw new Error(stderr.trim().split('\n').at(-1) || 'it was killed');
      });
      return JSON.parse(stdout.trim().split('\n').at(-1)!);
    },
  };
}
