import script from '../../python/benchmark_peer.py?raw';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { benchmarkConfig, leastSecondsFor, measureRow } from '../benchmark/benchmark.ts';
import { reportCheck } from '../benchmark/device-check.ts';
import { profileIterations } from '../benchmark/profile.ts';
import { checkMarkdown, type CheckReport } from '../benchmark/report.ts';
import { ROW_HEADER, ROW_NAMES, rowCells, type Row } from '../benchmark/rows.ts';
import { webPeers } from '../benchmark/web-peers.ts';
import { CHECKED, OPTIMIZER, workloadsFor, type Peer } from '../benchmark/work.ts';
import { InputError, quote } from '../core/errors.ts';
import { markdownTable } from '../core/format.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { GpuDevice } from '../kernels/gpu/gpu-device.ts';
import { findDawn } from './dawn.ts';
import { nodeDevices } from './devices.ts';
import { withResources } from './resources.ts';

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

interface BenchOptions {
  only?: string[];
  quick?: boolean;
  profile?: boolean;
  peers: boolean;
  json?: boolean;
  device: DeviceChoice;
}

const say = (text: string): void => console.error(text);

const PARTS = [...ROW_NAMES, 'check'] as const;

function partsNamed(names: readonly string[] = PARTS): (typeof PARTS)[number][] {
  const unknown = names.find((name) => !PARTS.some((known) => known === name.toLowerCase()));
  if (unknown !== undefined) {
    throw new InputError(`There is no row ${quote(unknown)}. Use some of: ${PARTS.join(', ')}.`);
  }
  return PARTS.filter((known) => names.some((name) => name.toLowerCase() === known));
}

function printReport(rows: Row[], check: CheckReport | undefined, json?: boolean): void {
  if (json) return console.log(JSON.stringify(check ? [...rows, { name: 'check', ...check }] : rows));
  if (rows.length > 0) console.log(markdownTable(ROW_HEADER, rows.map(rowCells)));
  if (check) console.log(checkMarkdown(check));
}

async function peersFor(kind: 'gpu' | 'cpu', leastSeconds: number): Promise<Peer[]> {
  const gpu = kind === 'gpu' ? await findDawn() : undefined;
  // The peers look for a browser, and jax-js for parts of the language that Node 20 lacks.
  if (gpu) Object.defineProperty(globalThis, 'navigator', { value: { gpu, userAgent: 'Node.js' }, configurable: true });
  await import('core-js/actual/index.js' as string).catch(() => undefined);
  const pytorch = await pytorchPeer(kind, leastSeconds);
  if (!pytorch) say('PyTorch is left out: install it, or set GYMLET_PYTHON to a Python that has it.');
  return [...(await webPeers(gpu, leastSeconds, say)), ...(pytorch ? [pytorch] : [])];
}

export async function bench(options: BenchOptions): Promise<void> {
  const parts = partsNamed(options.only);
  const names = parts.filter((name) => name !== 'check');
  // Whoever measures the CPU alone gets the check only by naming it.
  const checks = parts.includes('check') && !options.profile && (options.device !== 'cpu' || options.only);
  const check = checks ? await reportCheck(options.device, nodeDevices, Boolean(options.quick)) : undefined;
  await withResources(options.device, async (resources) => {
    const { device } = resources;
    const isSoftware = device instanceof GpuDevice && device.tuning === 'software';
    const quick = Boolean(options.quick) || isSoftware;
    say(`On ${device.description}.${quick ? ' The work is cut down, so the figures show only that it runs.' : ''}`);
    if (options.profile) {
      const tables = await profileIterations(resources, benchmarkConfig(quick), quick ? 1 : 5);
      return console.log(
        options.json
          ? JSON.stringify(tables)
          : tables.map(({ header, rows }) => markdownTable(header, rows)).join('\n'),
      );
    }

    const isRace = workloadsFor(device.kind, quick).some(({ name }) => names.includes(name));
    const peers = options.peers && isRace ? await peersFor(device.kind, leastSecondsFor(quick)) : [];
    const rows: Row[] = [];
    for (const name of names) rows.push(await measureRow({ resources, peers, quick, say }, name));
    printReport(rows, check, options.json);
  });
  // The peers' devices cannot be closed from outside, and would keep the program alive.
  process.stdout.write('', () => process.exit());
}
