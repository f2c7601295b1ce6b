import { Command, CommanderError, InvalidArgumentError, Option, type AddHelpTextContext } from 'commander';
import { version } from '../../package.json';
import { ALGORITHMS } from '../algorithms/registry.ts';
import { InputError, quote, RunError } from '../core/errors.ts';
import { ENVIRONMENTS } from '../envs/registry.ts';
import { DEVICE_CHOICES } from '../kernels/adapter.ts';
import { DTYPES } from '../models/pretrained/merge.ts';
import { precisionSchema, type PrecisionChoice } from '../models/pretrained/precision.ts';
import { nameOf, valueAt } from '../training/config/edits.ts';
import { DEFAULT_PRESET, presetConfig, PRESETS } from '../training/config/presets.ts';
import { settingsSections } from '../training/config/settings-fields.ts';
import { advantages } from './advantages.ts';
import { readAssignment, withPlainChanges, type ConfigFlags } from './config-flags.ts';
import { evaluate } from './evaluate.ts';
import { exportRun } from './export.ts';
import { MAX_CONFIG_BYTES, readJson } from './files.ts';
import { merge } from './merge.ts';
import { models } from './models.ts';
import { guardOutput } from './output.ts';
import { play } from './play.ts';
import { score } from './score.ts';
import { serve } from './serve/index.ts';
import { train } from './train.ts';
import { ui } from './ui.ts';
import './websocket.ts';

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Use a whole number, 0 or more.');
  return Number(text);
}

function positiveNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Use a whole number, 1 or more.');
  return Number(text);
}

function precision(text: string): PrecisionChoice {
  const { data } = precisionSchema.safeParse(text);
  if (!data) throw new InvalidArgumentError('Use 16, 8, 4 or auto.');
  return data;
}

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) {
    throw new InvalidArgumentError('Use a number up to 65535, or 0 for any.');
  }
  return Number(text);
}

function host(text: string): string {
  // Node would take an empty one for every address.
  if (!text.trim()) throw new InvalidArgumentError('Use an address, such as 127.0.0.1.');
  return text.trim();
}

/** PowerShell passes `a,b` on as `a b`, in one argument or in two. */
function listOption<T>(flags: string, description: string, parse: (item: string) => T, fallback?: T[]): Option {
  const add = (text: string, earlier: T[] = []): T[] => [
    ...(earlier === fallback ? [] : earlier),
    ...text
      .trim()
      .split(/\s*,\s*|\s+/)
      .map(parse),
  ];
  return new Option(flags, description).argParser(add).default(fallback);
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const deviceOption = (): Option =>
  new Option(
    '--device <device>',
    'auto checks a hardware GPU against the CPU, and takes the better; gpu takes any WebGPU adapter',
  )
    .choices(DEVICE_CHOICES)
    .default('auto');

const testsOption = (): Option =>
  new Option('--allow-tests', 'run the tests of a programming task, and the code that they test');

/** A later flag overrides an earlier one, as scripts expect. Who names two files means both, so that is refused. */
function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!/<(file|folder)>/.test(option.flags) || option.parseArg === collect) continue;
    let first: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      first ??= value;
      if (value === first) return;
      throw new InputError(
        `${option.long} takes one value, and was given ${quote(first)} and ${quote(value)}. Leave one out.`,
      );
    });
  }
}

function list({ json }: { json?: boolean }): void {
  const names = {
    envs: ENVIRONMENTS.map(({ name }) => name),
    algorithms: ALGORITHMS.map(({ name }) => name),
    presets: Object.keys(PRESETS),
  };
  if (json) console.log(JSON.stringify(names));
  else for (const [kind, some] of Object.entries(names)) console.log(`${kind}: ${some.join(', ')}`);
}

/** The rest of a config may name files, which help need not read. */
function namesIn(file: string, algorithm?: string): object {
  const json = Object(readJson(file, MAX_CONFIG_BYTES));
  return { env: nameOf(json, 'env') || undefined, algorithm: algorithm ?? (nameOf(json, 'algorithm') || undefined) };
}

/** Those of the environment and the algorithm that the other flags name. */
function settingsHelp({ command }: AddHelpTextContext): string {
  const { preset = DEFAULT_PRESET, config: file, algorithm, set = [] } = command.opts<ConfigFlags>();
  const names = set.map(readAssignment).filter(([path]) => /^(env|algorithm)(\.name)?$/.test(path));
  const base = file === undefined ? presetConfig(preset, algorithm) : namesIn(file, algorithm);
  const config = withPlainChanges(base, names);
  const lines = settingsSections(config).flatMap(({ fields }) =>
    fields.map(({ path, title, description, options }) => {
      const choices = options.length ? ` (${options.join(', ')})` : '';
      return `  ${path}=${JSON.stringify(valueAt(config, path))}\n      ${title}. ${description}${choices}`;
    }),
  );
  return `\nSettings for --set, ${file === undefined ? `as ${preset} has them` : 'with their defaults'}:\n${lines.join('\n')}`;
}

guardOutput();

const program = new Command('gymlet')
  .description('Train language agents with reinforcement learning.')
  .version(version)
  .showHelpAfterError('Add --help to see what is accepted.')
  .configureOutput({
    writeOut: (text) => console.log(text.trimEnd()),
    writeErr: (text) => console.error(text.trimEnd()),
  })
  .exitOverride();

program
  .command('list')
  .description('name the environments, algorithms and presets')
  .option('--json', 'print JSON')
  .action(list);

program
  .command('train')
  .description('train an agent, and print its summary')
  .addOption(new Option('--preset <name>', 'start from a preset').conflicts('config'))
  .option('--config <file>', 'start from a JSON config')
  .option('--from <dir-or-zip>', 'start from this run’s weights, and without a preset or config from its settings')
  .option('--algorithm <name>', 'use this algorithm')
  .option('--iterations <n>', 'iterations in all', wholeNumber)
  .option('--seed <n>', 'seed of the run', wholeNumber)
  .option('--set <path=value>', 'change a setting; may be repeated', collect)
  .option('--policies <file>', 'start a chat policy from these instructions, such as a run’s policies.json')
  .option('--plugin <file>', 'run this TypeScript file’s estimator, set function, reward or environment')
  .addOption(testsOption())
  .option('--out <dir>', 'folder for the run')
  .option(
    '--dry-run',
    'say whether a pretrained model fits and how fast it trains, and how many calls a chat model will get',
  )
  .addOption(
    new Option('--resume <dir-or-zip>', 'go on from the last checkpoint').conflicts([
      'preset',
      'config',
      'from',
      'algorithm',
      'seed',
      'policies',
      'dryRun',
    ]),
  )
  .addOption(deviceOption())
  .addHelpText('after', settingsHelp)
  .action(train);

program
  .command('compare')
  .description('train methods × seeds at an equal budget, and test each against the first; the same command resumes')
  .addOption(new Option('--preset <name>', 'start from a preset').conflicts('config'))
  .option('--config <file>', 'start from a JSON config')
  .addOption(listOption('--algorithms <list...>', 'such as grpo,beacon', String))
  .option('--variant <method>', 'a further method, as "LABEL ALGORITHM path=value…"; may be repeated', collect)
  .option('--method <file>', 'a further method, as a whole JSON config; may be repeated', collect)
  .addOption(listOption('--seeds <list...>', 'seeds of the runs', wholeNumber, [1, 2, 3]))
  .option('--add-seeds', 'then add, once, as many seeds as the open differences are likely to need')
  .option('--tune [path=values]', 'first give every method equal trials, by default of three learning rates')
  .option('--iterations <n>', 'budget: the episodes of this many iterations', positiveNumber)
  .addOption(new Option('--steps <n>', 'budget: environment steps').argParser(positiveNumber).conflicts('iterations'))
  .option('--set <path=value>', 'change a setting for all; may be repeated', collect)
  .option('--policies <file>', 'start chat policies from these instructions')
  .option(
    '--plugin <file>',
    'run this file; its estimator is the algorithm plugin, and its set function rosa-plugin. Files with a loss may be repeated',
    collect,
  )
  .addOption(testsOption())
  .option('--jobs <n>', 'runs at a time (default: one per core, or 1 with a language model)', positiveNumber)
  .addOption(
    new Option('--ray <address>', 'send the runs to this Ray cluster, such as auto or 10.0.0.1:6379').conflicts('jobs'),
  )
  .requiredOption('--out <dir>', 'folder for the runs, the CSV files and the chart')
  .addOption(deviceOption())
  .action(async (options) => (await import('./compare.ts')).compare(options));

program
  .command('eval')
  .description('measure a trained agent on held-out tasks or on real games')
  .argument('<dir>', 'folder of the run')
  .option('--games <folder>', 'play the game files found in this folder')
  .option('--plugin <file>', 'run this file, if it holds the run’s environment')
  .addOption(testsOption())
  .option('--best', 'play the run’s best checkpoint, in place of its last')
  .option('--skip-unplayable', 'name and leave out files that cannot be played')
  .option(
    '--set <path=value>',
    'change an env.…, evaluation.… or chat.… setting, pretrained.model or pretrained.precision; may be repeated',
    collect,
  )
  .option('--out <file>', 'write every episode to a new .jsonl file, or every prompt and reply to a new .csv file')
  .option('--json', 'print JSON')
  .addOption(deviceOption())
  .action(evaluate);

program
  .command('check')
  .description('try a chat model as the actor and the critic of a team that learns in text; exits with 1 if it fails')
  .option(
    '--set <path=value>',
    'change a chat.… or cast.… setting, env.agents, env.feedback or seed; may be repeated',
    collect,
  )
  .option('--json', 'print JSON')
  .addOption(deviceOption())
  .action(async (options) => (await import('./check.ts')).check(options));

program
  .command('ask')
  .description('have a trained model answer a prompt, or without --text each line of standard input')
  .argument('<run>', 'folder of the run, or an exported zip')
  .option('--text <text>', 'the prompt')
  .option('--model <id-or-dir>', 'where an adapter’s base model is now')
  .option('--json', 'print the reply as JSON, with the probability of each label')
  .addOption(deviceOption())
  .action(async (run, options) => (await import('./ask.ts')).ask(run, options));

program
  .command('export')
  .description('save a run as one file, or its model for other programs')
  .argument('<dir>', 'folder of the run')
  .addOption(
    new Option(
      '--to <format>',
      'the whole run, its model without the optimiser or any row, a folder for Ollama and llama.cpp, or one for TRL',
    )
      .choices(['zip', 'model', 'gguf', 'trl'])
      .default('zip'),
  )
  .option('--best', 'take the run as it was at its best checkpoint')
  .option('--model <id-or-dir>', 'for gguf, where the base model is now')
  .requiredOption('--out <path>', 'a new .zip file, or for gguf and trl a new folder')
  .action(exportRun);

program
  .command('ui')
  .description('serve the page, and print its address')
  .option('--port <n>', 'the browser keeps runs apart by port; 0 takes any', port, 4173)
  .option('--host <address>', 'to listen on', host, '127.0.0.1')
  .action(ui);

program
  .command('serve')
  .description('offer an environment over the OpenEnv protocol, and print its address')
  .argument('[env]', 'name of the environment')
  .option('--config <file>', 'in its place, a run’s config, whose advantages are served too')
  .option('--port <n>', '0 takes any', port, 8000)
  .option('--host <address>', 'to listen on; the server has no passwords', host, '127.0.0.1')
  .option('--allow-origin <origin>', 'let pages of this origin connect, beside local ones; may be repeated', collect)
  .option('--max-sessions <n>', 'WebSocket clients at a time', positiveNumber, 256)
  .option('--set <path=value>', 'change an env.… or chat.… setting; may be repeated', collect)
  .option('--plugin <file>', 'the file of the environment named plugin, or the config’s plugin')
  .addOption(testsOption())
  .action(serve);

program
  .command('play')
  .description('play by hand, an action a line')
  .argument('<env>', 'name of the environment')
  .option('--game <file>', 'play a real game file, or the tasks in a file or folder')
  .option('--seed <n>', 'play this generated task (default: 0)', wholeNumber)
  .option('--set <path=value>', 'change an env.… or chat.… setting; may be repeated', collect)
  .option('--plugin <file>', 'the file of the environment named plugin')
  .addOption(testsOption())
  .option('--json', 'print a JSON object a step')
  .action(play);

program
  .command('advantages')
  .description('print the advantage of each step of the trajectories in a file')
  .argument('<file>', 'JSON with algorithm, params and trajectories')
  .addOption(deviceOption())
  .action(advantages);

program
  .command('score')
  .description('print the tokens of a text, and the log-probability of each after the first')
  .requiredOption('--model <id-or-dir>', 'a Hugging Face id, or a folder')
  .option('--adapter <dir>', 'a PEFT adapter, or the folder of a run')
  .requiredOption('--text <text>', 'it gets no template and no added tokens')
  .option('--precision <bits>', 'bits for each frozen weight: 16, 8, 4, or auto for the most that fits', precision)
  .option('--json', 'print JSON')
  .addOption(deviceOption())
  .action(score);

program
  .command('merge')
  .description('add an adapter to its base model, and write a folder that transformers loads')
  .argument('<adapter>', 'a PEFT adapter, or the folder of a run')
  .option('--model <id-or-dir>', 'the base model (default: the one that the adapter names)')
  .addOption(
    new Option('--dtype <type>', '16 bits round small updates away').choices(Object.keys(DTYPES)).default('float32'),
  )
  .requiredOption('--out <dir>', 'a new or empty folder')
  .action(merge);

program
  .command('bench')
  .description('measure the engine beside its peers; it takes about ten minutes on a CPU')
  .addOption(listOption('--only <rows...>', 'such as check,matmul,train-tiny', String))
  .option('--quick', 'cut the work down, to see that it runs')
  .option('--no-peers', 'measure Gymlet alone')
  .addOption(new Option('--profile', 'show where an iteration’s time goes, in place of the rows').conflicts('only'))
  .option('--json', 'print JSON')
  .addOption(deviceOption())
  .action(async (options) => (await import('./bench.ts')).bench(options));

program
  .command('models')
  .description('list the downloaded models')
  .option('--delete <id>', 'delete this one first, or with @COMMIT one of its commits')
  .option('--json', 'print JSON')
  .action(models);

program.commands.forEach(refuseRepeats);

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (error instanceof InputError || error instanceof RunError) {
    console.error(`error: ${error.message}`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  } else {
    console.error(error);
    process.exit(1);
  }
}

process.on('uncaughtException', (error) => {
  report(error);
  process.exit();
});

await program.parseAsync().catch(report);
