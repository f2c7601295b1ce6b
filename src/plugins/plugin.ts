/** A person's code, seen from outside its sandbox. Nothing that it returns is trusted. */
import { z } from 'zod';
import { creditByGroups } from '../algorithms/credit/assign.ts';
import type { Credit, OwnCredit } from '../algorithms/credit/estimator.ts';
import type { LossValue, OwnLoss, ScoredAction } from '../algorithms/update/own-loss.ts';
import { dot } from '../core/arrays.ts';
import { rewardsOf, type Episode, type Trajectory } from '../core/episode.ts';
import { messageOf, quote, RunError } from '../core/errors.ts';
import { validate } from '../core/parse.ts';
import { partsOf, reviewExports, type Exported } from './exports.ts';
import type { Operation } from './runtime.ts';
import { isScriptFault, LIMITS, MemoryFull, PluginError, type OpenSandbox, type Sandbox } from './sandbox.ts';
import { valuesSchema, type Part, type PluginSettings } from './settings.ts';
import { checkedNumber, checkedRow, checkedTerms, idleWeightsNote, ShapeFault } from './shapes.ts';

type Source = Pick<PluginSettings, 'name' | 'code'> & Partial<PluginSettings>;

const replySchema = z.object({
  value: z.unknown().optional(),
  fault: z.string().optional(),
  line: z.int().optional(),
  logs: z.array(z.string()),
});
const kindsSchema = z.record(z.string(), z.string());
const loadedSchema = z.object({ kinds: kindsSchema, members: kindsSchema, settings: valuesSchema });

const lossSchema = z.object({
  loss: z.unknown(),
  gradients: z.array(z.unknown()),
  metrics: z.record(z.string().regex(/^\P{Cc}{1,40}$/u), z.number(), 'give each metric a name of up to 40 characters'),
});

const SUBJECTS: Partial<Record<Operation, string>> = {
  load: 'The file',
  describe: 'environment',
  script: 'scriptedPlayer',
};

export class Plugin implements OwnCredit {
  parts: Part[] = [];
  /** As the code exports them. */
  defaults: PluginSettings['settings'] = {};
  /** Hears `console.log`. */
  onLog?: (line: string) => void;

  #exported: Exported = { kinds: {}, members: {} };
  #changes: PluginSettings['settings'] = {};
  /** Absent once it has stopped. The next call starts another, so that a server outlives one bad request. */
  #sandbox?: Promise<Sandbox>;
  #isClosed = false;
  #hasNotedWeights = false;

  private constructor(
    private readonly source: Source,
    private readonly newSandbox: () => Promise<Sandbox>,
  ) {}

  static async open(source: Source, openSandbox: OpenSandbox, onLog?: Plugin['onLog']): Promise<Plugin> {
    const { sandboxScript } = await import('./compile.ts');
    const script = sandboxScript(source);
    const plugin = new Plugin(source, () => openSandbox(script));
    plugin.onLog = onLog;
    plugin.#sandbox = plugin.newSandbox();
    try {
      const { settings, ...exported } = await plugin.call('load', null, loadedSchema);
      plugin.#exported = exported;
      plugin.parts = partsOf(exported);
      plugin.defaults = settings;
      if (plugin.parts.length === 0) {
        await plugin.review();
        throw plugin.#fault(
          'It exports nothing to use. Export a function named estimator, loss, setFunction or reward, or an object named environment.',
        );
      }
      await plugin.configure(source.settings ?? {});
      return plugin;
    } catch (error) {
      plugin.close();
      throw error;
    }
  }

  /**
   * Refuses an export that was meant to be used and is not, and gives a note on any other unused ones. It is for code
   * that a person has just named or written. A stored run goes on with the parts that it began with.
   */
  async review(): Promise<string | undefined> {
    const { mistake, unused } = await reviewExports(this.#exported);
    if (mistake) throw this.#fault(mistake.problem, mistake.name);
    if (unused.length === 0) return;
    const names = unused.slice(0, 20).map((name) => quote(name));
    return `${this.source.name}: Gymlet does not use these exports: ${names.join(', ')}${unused.length > 20 ? ', …' : '.'}`;
  }

  async configure(changes: PluginSettings['settings']): Promise<void> {
    for (const [name, value] of Object.entries(changes)) {
      if (!Object.hasOwn(this.defaults, name)) {
        const known = Object.keys(this.defaults).join(', ') || 'none';
        throw this.#fault(`It has no setting ${quote(name)}. Its \`settings\` has: ${known}.`);
      }
      if (typeof value !== typeof this.defaults[name]) {
        throw this.#fault(`Give the setting ${quote(name)} a value like ${JSON.stringify(this.defaults[name])}.`);
      }
    }
    await this.call('configure', changes, z.unknown());
    this.#changes = changes;
  }

  /** Like the built-in estimators, it is shown neither the task nor whether it was really solved. */
  credit(episodes: readonly Episode[]): Promise<Credit> {
    return creditByGroups(episodes, async (groups) => {
      const shown = groups.map((some) =>
        some.map(({ group, intro, steps, rewards }) => ({ group, intro, steps, rewards })),
      );
      const schema = z.object({ weights: z.unknown().optional(), results: z.array(z.unknown()) });
      const { weights, results } = await this.call('estimator', shown, schema);
      this.#noteWeights(results, weights);
      return this.#checking('estimator', () => groups.map((group, g) => checkedTerms(results[g], weights, group)));
    });
  }

  setCredit(trajectories: readonly Trajectory[], weights: readonly number[]): Promise<Credit> {
    return creditByGroups(trajectories, async (groups) => {
      const compared = groups.filter(({ length }) => length > 1);
      const sets = compared.flatMap((group) => weights.map((_, k) => group.map((member) => rewardsOf(member)[k])));
      const found = await this.call('setFunction', sets, z.array(z.array(z.unknown())));
      const gains = this.#checking('setFunction', () =>
        sets.map((set, s) => {
          const worth = (some: number[], at: number): number => checkedNumber(found[s]?.[at], `[${some.slice(0, 16)}]`);
          const whole = worth(set, 0);
          return set.map((_, i) => whole - worth(set.toSpliced(i, 1), i + 1));
        }),
      );
      return groups.map((group) => {
        const own = group.length > 1 ? gains.splice(0, weights.length) : [];
        return {
          set: group.map(({ steps }, i) =>
            steps.map(() =>
              dot(
                own.map((column) => column[i]),
                weights,
              ),
            ),
          ),
        };
      });
    });
  }

  /** One number for an episode is paid at its last step. */
  async reward(episodes: readonly Episode[]): Promise<Episode[]> {
    const found = await this.call('reward', episodes, z.array(z.unknown()));
    return this.#checking('reward', () =>
      episodes.map((episode, i) => {
        const { length } = episode.steps;
        const paid = checkedRow(found[i], length, `episode ${i + 1}`, (whole, t) => (t === length - 1 ? whole : 0));
        return {
          ...episode,
          rewards: undefined,
          steps: episode.steps.map((step, t) => ({ ...step, reward: paid[t] })),
        };
      }),
    );
  }

  get loss(): OwnLoss {
    return {
      readsReference: this.source.code.includes('referenceLogprobs'),
      evaluate: (actions) => this.#evaluateLoss(actions),
    };
  }

  async call<T>(operation: Operation, input: unknown, schema: z.ZodType<T>): Promise<T> {
    const subject = SUBJECTS[operation] ?? operation;
    const text = await this.#ask(subject, JSON.stringify([operation, input]));
    let reply: z.infer<typeof replySchema>;
    try {
      reply = replySchema.parse(JSON.parse(text));
    } catch {
      throw this.#fault('Its answer cannot be read. Leave the built-in objects, such as JSON, as they are.');
    }
    for (const line of reply.logs) this.onLog?.(line);
    if (reply.fault !== undefined) {
      throw new PluginError(this.source.name, reply.fault, reply.line ?? this.#lineOf(subject));
    }
    return this.check(subject, schema, reply.value);
  }

  check<T>(subject: string, schema: z.ZodType<T>, value: unknown): T {
    try {
      return validate(schema, value, `${subject} gave a wrong result`);
    } catch (error) {
      throw this.#fault(messageOf(error), subject);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#dropSandbox();
  }

  async #evaluateLoss(actions: readonly ScoredAction[]): Promise<LossValue> {
    const { loss, gradients, metrics } = await this.call('loss', actions, lossSchema);
    return this.#checking('loss', () => ({
      loss: checkedNumber(loss, 'a minibatch'),
      gradients: actions.map(({ tokens }, i) =>
        tokens.map((_, j) => checkedNumber((gradients[i] as unknown[] | undefined)?.[j], 'a token’s gradient')),
      ),
      metrics,
    }));
  }

  async #ask(subject: string, request: string): Promise<string> {
    if (this.#isClosed) throw new RunError(`${this.source.name} has been closed. Try again.`);
    const { seconds, megabytes } = LIMITS.plugin;
    const opening = (this.#sandbox ??= this.#restart());
    let failure: unknown;
    try {
      const text = await (await opening).ask(request);
      if (text !== undefined) return text;
      const problem = `${subject} ran for over ${seconds} seconds, and was stopped. Look for a loop that never ends.`;
      failure = this.#fault(problem, subject);
    } catch (error) {
      const problem =
        error instanceof MemoryFull
          ? `${subject} took over ${megabytes} MB of memory, and was stopped. Look for a list or a map that keeps growing.`
          : messageOf(error);
      failure = isScriptFault(error) ? this.#fault(problem, subject) : error;
    }
    if (this.#sandbox === opening) this.#dropSandbox();
    throw failure;
  }

  async #restart(): Promise<Sandbox> {
    const sandbox = await this.newSandbox();
    await sandbox.ask(JSON.stringify(['load', null]));
    await sandbox.ask(JSON.stringify(['configure', this.#changes]));
    return sandbox;
  }

  /** It is no fault, since a stored run with such code must go on. */
  #noteWeights(results: unknown[], weights: unknown): void {
    const note = !this.#hasNotedWeights && idleWeightsNote(results, weights);
    if (!note) return;
    this.#hasNotedWeights = true;
    this.onLog?.(`${this.source.name}: ${note}`);
  }

  #dropSandbox(): void {
    this.#sandbox?.then((sandbox) => sandbox.close()).catch(() => undefined);
    this.#sandbox = undefined;
  }

  #checking<T>(part: Part, check: () => T): T {
    try {
      return check();
    } catch (error) {
      throw error instanceof ShapeFault ? this.#fault(`${part} ${error.message}`, part) : error;
    }
  }

  #fault(problem: string, subject?: string): PluginError {
    return new PluginError(this.source.name, problem, subject ? this.#lineOf(subject) : undefined);
  }

  /** Where a function is declared, for a fault that has no line of its own. */
  #lineOf(name: string): number | undefined {
    if (!/^[\w ]+$/.test(name)) return;
    const declaration = new RegExp(`^\\s*(export\\s+)?(async\\s+)?((function|const|let)\\s+)?${name}\\s*[(:=]`);
    return this.source.code.split('\n').findIndex((line) => declaration.test(line)) + 1 || undefined;
  }
}

export async function withPlugin<T>(opening: Promise<Plugin>, work: (plugin: Plugin) => Promise<T>): Promise<T> {
  const plugin = await opening;
  return work(plugin).finally(() => plugin.close());
}
