/** The editor's loss starters beside the built-in loss: what an iteration costs, and what each learns after equal tuning. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { starterCode } from '../src/plugins/starters.ts';
import { presetConfig } from '../src/training/config/presets.ts';
import { compare, printTable, runParts, setFlags, trainOnce } from './cli.ts';

const FOLDER = 'runs/losses';
const STARTERS = ['gspo', 'cispo', 'high-entropy', 'pairwise'];

function pluginFlags(name: string): string[] {
  const path = join(FOLDER, `${name}.ts`);
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(
    path,
    starterCode(name, (algorithm) => presetConfig('losses', algorithm).algorithm),
  );
  return ['--plugin', path];
}

/** At a rate of 0 every run plays the same episodes, so only the loss differs. One run at a time has all cores. */
async function cost(preset: string, iterations: number, names: string[]): Promise<string[][]> {
  const settings = {
    iterations,
    optimizer: { ...presetConfig(preset).optimizer, learningRate: 0, wholeGroups: true },
    'warmStart.steps': 0,
    evaluation: { episodes: 1, every: 0 },
  };
  const rows: [string, number][] = [];
  for (const name of ['built-in', ...names]) {
    const flags = ['--preset', preset, '--device', 'cpu', ...setFlags(settings)];
    const code = name === 'built-in' ? [] : pluginFlags(name);
    const { summary } = await trainOnce(join(FOLDER, 'cost', preset, name), flags, code, availableParallelism());
    rows.push([name, (1000 * summary.seconds) / iterations]);
  }
  return rows.map(([name, time]) => [preset, name, time.toFixed(0), (time / rows[0][1]).toFixed(2)]);
}

await runParts(FOLDER, process.argv.slice(2), {
  async cost() {
    const rows = [
      ...(await cost('losses', 60, ['clipped-loss', ...STARTERS])),
      ...(await cost('alfworld-small', 20, ['clipped-loss'])),
      ...(await cost('smollm-lora', 3, ['clipped-loss'])),
    ];
    printTable(['Preset', 'Loss', 'ms an iteration', 'Times the built-in'], rows);
  },
  learning() {
    const flags = ['--preset', 'losses', '--tune', '--seeds', '1,2,3,4,5', '--device', 'cpu'];
    compare(...flags, ...STARTERS.flatMap(pluginFlags), '--out', join(FOLDER, 'learning'));
  },
});
