/** Gymlet beside its peers, on the same work in one run. A peer whose results differ from ours gets no figure. */
import { range } from '../core/arrays.ts';
import { messageOf } from '../core/errors.ts';
import type { Config } from '../training/config/config.ts';
import { presetConfig } from '../training/config/presets.ts';
import type { Resources } from '../training/resources.ts';
import { Run } from '../training/run.ts';
import { advantagesTrial, madeUpBatch } from './advantages.ts';
import { ourTrial } from './ours.ts';
import type { Row, RowName } from './rows.ts';
import { disagreement, measure, workloadsFor, type Measurement, type Peer, type Workload } from './work.ts';

export interface BenchmarkSetup {
  resources: Resources;
  peers: Peer[];
  quick: boolean;
  /** Progress, and whatever a figure alone does not say. */
  say(text: string, isRemark?: boolean): void;
}

export const leastSecondsFor = (quick: boolean): number => (quick ? 0.05 : 3);

const rounded = (value: number): number => Number(value.toPrecision(3));

export function benchmarkConfig(quick: boolean): Config {
  if (!quick) return presetConfig('alfworld-small');
  const config = presetConfig('alfworld-quick');
  const { rollout, warmStart, evaluation } = config;
  return {
    ...config,
    iterations: 2,
    rollout: { ...rollout, tasks: 1 },
    warmStart: { ...warmStart, steps: 1, episodes: 2 },
    evaluation: { ...evaluation, episodes: 2 },
  };
}

function amountOf(work: Workload): { unit: string; amount: number } {
  if (work.name === 'matmul') return { unit: 'GFLOP/s', amount: (2 * work.repeats * work.size ** 3) / 1e9 };
  return { unit: 'tokens/s', amount: work.sequences * (work.name === 'rollout' ? work.newTokens : work.tokens) };
}

function checked(ours: Measurement, theirs: Measurement): number {
  const fault = disagreement(ours.results.slice(0, theirs.results.length), theirs.results);
  if (fault) throw new Error(fault);
  return theirs.seconds;
}

async function measureWithPeers({ resources, peers, quick, say }: BenchmarkSetup, work: Workload): Promise<Row> {
  const { name } = work;
  const { unit, amount } = amountOf(work);
  say(`${name}: Gymlet`);
  const ours = await measure(await ourTrial(resources.device, work), leastSecondsFor(quick));
  const row: Row = { name, unit, ours: rounded(amount / ours.seconds), peers: {} };
  for (const peer of peers) {
    say(`${name}: ${peer.name}`);
    try {
      const theirs = await peer.measure(work);
      if (theirs) row.peers[peer.name] = rounded(amount / checked(ours, theirs));
    } catch (error) {
      say(`${peer.name} has no figure for ${name}: ${messageOf(error)}`, true);
    }
  }
  return row;
}

/** On the CPU, ours is the plain function. */
async function advantages({ resources: { device }, quick, say }: BenchmarkSetup): Promise<Row> {
  const sizes = range(quick ? 2 : 4).map((i) => 1000 * 10 ** i);
  const rows: Row[] = [];
  for (const size of device.kind === 'gpu' ? sizes : sizes.slice(-1)) {
    say(`advantages: ${size.toLocaleString('en')} steps`);
    const batch = madeUpBatch(size);
    const seconds = leastSecondsFor(quick) / 2;
    const ours = await measure(advantagesTrial(batch, device), seconds);
    const plain = device.kind === 'gpu' && checked(ours, await measure(advantagesTrial(batch), seconds));
    rows.push({
      name: 'advantages',
      unit: 'steps/s',
      ours: rounded(size / ours.seconds),
      peers: plain ? { 'plain function': rounded(size / plain) } : {},
    });
  }
  if (device.kind === 'gpu') {
    const from = sizes[rows.findLastIndex(({ ours, peers }) => ours <= peers['plain function']) + 1];
    say(
      from
        ? `The GPU's advantages are faster from ${from.toLocaleString('en')} steps on.`
        : 'The plain function is faster for advantages at the largest size.',
      true,
    );
  }
  return rows.at(-1)!;
}

async function preset({ resources, quick, say }: BenchmarkSetup): Promise<Row> {
  const config = benchmarkConfig(quick);
  const start = performance.now();
  const run = new Run(resources, config);
  while (run.phase !== 'finished') {
    const event = await run.advance();
    if (event.phase === 'learning' && event.metrics.iteration % 25 === 1) {
      say(`preset: iteration ${event.metrics.iteration} of ${config.iterations}`);
    }
    if (run.wantsCheckpoint(event)) await run.checkpoint();
  }
  const seconds = (performance.now() - start) / 1000;
  run.actor!.learner.close();
  say(`The preset took ${seconds.toFixed(0)} s, with its warm start and evaluations.`, true);
  return { name: 'preset', unit: 'iterations/s', ours: rounded(config.iterations / seconds), peers: {} };
}

export function measureRow(setting: BenchmarkSetup, name: RowName): Promise<Row> {
  const work = workloadsFor(setting.resources.device.kind, setting.quick).find((candidate) => candidate.name === name);
  return work ? measureWithPeers(setting, work) : name === 'advantages' ? advantages(setting) : preset(setting);
}
