import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { groupBy } from '../core/arrays.ts';
import type { Episode } from '../core/episode.ts';
import { InputError, quote } from '../core/errors.ts';
import { percent } from '../core/format.ts';
import { environmentNamed } from '../envs/registry.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { createAgent } from '../training/agent.ts';
import type { Config } from '../training/config/config.ts';
import { valueAt, withSettings, type Change } from '../training/config/edits.ts';
import { policyKind } from '../training/config/roles.ts';
import { checkHeldOutRowsFit } from '../training/cost/row-checks.ts';
import { runsDemand } from '../training/devices/demand.ts';
import { outcomeOf, type Outcome } from '../training/evaluation.ts';
import { episodeLines } from '../training/files/episode-lines.ts';
import { attemptOf, attemptsCsv, confusionsIn } from '../training/inspect/mistakes.ts';
import { withModels } from '../training/resources.ts';
import { describeSample, heldOutCount } from '../training/rollout/batches.ts';
import { readAssignment, withChanges } from './config-flags.ts';
import { writeAtomically } from './files.ts';
import { gamesAt, type Games } from './games.ts';
import { nodePlatform } from './platform.ts';
import { sandboxFor } from './plugin-flag.ts';
import { withResources } from './resources.ts';
import { RunFolder } from './run-folder.ts';

interface EvaluateOptions {
  games?: string;
  skipUnplayable?: boolean;
  set?: string[];
  plugin?: string;
  allowTests?: boolean;
  best?: boolean;
  out?: string;
  json?: boolean;
  device: DeviceChoice;
}

async function withTestSettings(config: Config, changes: readonly Change[]): Promise<Config> {
  const fixed = changes.find(
    ([path]) => !/^(env|evaluation|chat|cast)\.(?!name$)|^pretrained\.(model|precision)$/.test(path),
  );
  if (fixed) {
    throw new InputError(
      `${quote(fixed[0])} is fixed once a run is trained. Set only env.…, evaluation.…, chat.…, pretrained.model and pretrained.precision here.`,
    );
  }
  const changed = await withChanges(config, changes);
  if (policyKind(changed) === policyKind(config)) return changed;
  throw new InputError('pretrained.model can only say where a LoRA run’s base model is now. Leave it out.');
}

function printRates(rates: Record<string, number> = {}, label = (name: string): string => name): void {
  for (const [name, rate] of Object.entries(rates)) {
    console.log(`  ${label(name).padEnd(14)}${percent(rate).padStart(4)}`);
  }
}

async function gamesFor(
  stored: Config,
  { games, set = [], skipUnplayable }: EvaluateOptions,
): Promise<Partial<Games> & { config: Config }> {
  const { content: [setting] = [], rowTexts } = environmentNamed(stored.env.name);
  const changes = set.map(readAssignment);
  // Naming other rows with --set means the same as --games.
  const aboutRows = changes.filter(([path]) => rowTexts && new RegExp(`^env\\.(${setting}$|columns)`).test(path));
  const named = withSettings({}, aboutRows);
  const config = await withTestSettings(
    stored,
    changes.filter((change) => !aboutRows.includes(change)),
  );
  const path = games ?? valueAt(named, `env.${setting}`)?.toString();
  if (path === undefined) {
    if (aboutRows.length > 0) throw new InputError('env.columns says how to read a file. Name one with --games.');
    return { config };
  }
  return gamesAt(path, config, { columns: valueAt(named, 'env.columns'), skipUnplayable });
}

type Result = { episodes: number } & Pick<Outcome, 'success' | 'byKind'>;

const resultOf = (episodes: readonly Episode[]): Result => ({ episodes: episodes.length, ...outcomeOf(episodes) });

function printGames(episodes: readonly Episode[], { wasTrainedOn }: Partial<Games>, json = false): void {
  const parts = groupBy(episodes, ({ task }) => (wasTrainedOn?.(task) ? 'seen' : 'unseen'));
  const [seen, unseen] = (['seen', 'unseen'] as const).map((part) =>
    parts.has(part) ? resultOf(parts.get(part)!) : undefined,
  );
  if (json) return console.log(JSON.stringify({ ...resultOf(episodes), ...(seen && { seen, unseen }) }));
  for (const result of [unseen, seen]) {
    if (!result) continue;
    const which = result === seen ? ' that it was trained on' : seen ? ' that it was not trained on' : '';
    console.log(`Success on ${result.episodes} games${which}: ${percent(result.success)}`);
    printRates(result.byKind);
  }
}

function printHeldOut(outcome: Outcome, config: Config, json = false): void {
  const { success, byKind, sampledFrom } = outcome;
  const count = heldOutCount(config);
  if (sampledFrom) console.error(describeSample(config));
  const episodes = count * config.evaluation.samples;
  if (json) return console.log(JSON.stringify({ episodes, success, byKind, sampledFrom }));
  console.log(`Success on ${count}${sampledFrom ? ` of ${sampledFrom}` : ''} held-out tasks: ${percent(success)}`);
  if (outcome.score !== undefined) console.log(`Mean score: ${outcome.score.toFixed(2)}`);
  printRates(byKind);
  printRates(outcome.byLength, (length) => `${length} third`);
  printRates(outcome.passAtK, (k) => `pass@${k}`);
  printRates(outcome.byMode, (mode) => `mode ${mode}`);
}

const WRITERS: Record<string, (episodes: readonly Episode[]) => string> = {
  '.jsonl': episodeLines,
  '.csv': (episodes) => attemptsCsv(episodes.map(attemptOf)),
};

/** It checks the path at once, before anything is played. */
function writerTo(path: string): (episodes: readonly Episode[]) => void {
  const textOf = WRITERS[extname(path).toLowerCase()];
  if (!textOf) {
    throw new InputError(`--out ${quote(path, 200)} is neither a .csv nor a .jsonl file. End it with one of those.`);
  }
  if (existsSync(path)) throw new InputError(`${path} exists already. Choose another --out.`);
  return (episodes) => writeAtomically(path, Buffer.from(textOf(episodes)));
}

const SHOWN_CONFUSIONS = 5;

function printConfusions({ env }: Config, episodes: readonly Episode[]): void {
  if (!environmentNamed(env.name).rowTexts?.(env)?.choices.length) return;
  const confusions = confusionsIn(episodes.map(attemptOf)).slice(0, SHOWN_CONFUSIONS);
  if (confusions.length > 0) console.log('Commonest confusions:');
  for (const { expected, reply, rows } of confusions) {
    console.log(`${String(rows).padStart(5)}  ${expected} taken for ${reply}`);
  }
}

export async function evaluate(path: string, options: EvaluateOptions): Promise<void> {
  const write = options.out === undefined ? undefined : writerTo(options.out);
  const folder = new RunFolder(path);
  const policy = folder.readPolicy(options.best ? 'best' : 'last');
  const games = await gamesFor(policy.config, options);
  const { config, tasks } = games;
  const openSandbox = sandboxFor(config, options, folder.pluginPath, 'play');
  const platform = { ...nodePlatform(), openSandbox };
  await withResources({ choice: options.device, demand: () => runsDemand([config], 'play', platform) }, (bare) =>
    withModels(bare, config, 'play', platform, async (resources) => {
      if (tasks) checkHeldOutRowsFit(config, resources.base?.tokenizer.forAdapter(policy.adapter!));
      const agent = createAgent(resources, { ...policy, config });
      const episodes = tasks ? await agent.playFiles(tasks) : [];
      const outcome = tasks ? undefined : await agent.evaluate(episodes);
      write?.(episodes);
      if (outcome) printHeldOut(outcome, config, options.json);
      else printGames(episodes, games, options.json);
      if (!options.json) printConfusions(config, episodes);
    }),
  );
}
