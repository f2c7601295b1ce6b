/** A person's code, seen from outside its sandbox. Nothing that it returns is trusted. */
import { z } from 'zod';
import { creditByGroups } from '../algorithms/credit.ts';
import { rewardsOf } from '../algorithms/rosa.ts';
import type { Credit, OwnCredit } from '../algorithms/types.ts';
import { dot } from '../core/arrays.ts';
import type { Episode, Trajectory } from '../core/episode.ts';
import { messageOf, quote } from '../core/errors.ts';
import { validate } from '../core/parse.ts';
import type { Operation } from './runtime.ts';
import { PluginError, TIME_LIMIT_SECONDS, type OpenSandbox, type Sandbox } from './sandbox.ts';
import { PARTS, valuesSchema, type Part, type PluginSettings } from './settings.ts';
import { checkedNumber, checkedRow, checkedTerms, ShapeFault } from './shapes.ts';

type Source = Pick<PluginSettings, 'name' | 'code'> & Partial<PluginSettings>;

const replySchema = z.object({
  value: z.unknown().optional(),
  fault: z.string().optional(),
  line: z.int().optional(),
  logs: z.array(z.string()),
});
const loadedSchema = z.object({ kinds: z.record(z.string(), z.string()), settings: valuesSchema });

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

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly source: Source,
  ) {}

  static async open(source: Source, openSandbox: OpenSandbox, onLog?: Plugin['onLog']): Promise<Plugin> {
    const { sandboxScript } = await import('./compile.ts');
    const plugin = new Plugin(await openSandbox(sandboxScript(source)), source);
    plugin.onLog = onLog;
    try {
      const { kinds, settings } = await plugin.call('load', null, loadedSchema);
      plugin.parts = PARTS.filter((part) => kinds[part] === (part === 'environment' ? 'object' : 'function'));
      plugin.defaults = settings;
      if (plugin.parts.length === 0) {
        throw plugin.#fault(
          'It exports nothing to use. Export a function named estimator, setFunction or reward, or an object named environment.',
        );
      }
      await plugin.configure(source.settings ?? {});
      return plugin;
    } catch (error) {
      plugin.close();
      throw error;
    }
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
  }

  /** Like the built-in estimators, it is shown neither the task nor whether it was really solved. */
  credit(episodes: readonly Episode[]): Promise<Credit> {
    return creditByGroups(episodes, async (groups) => {
      const shown = groups.map((some) =>
        some.map(({ group, intro, steps, rewards }) => ({ group, intro, steps, rewards })),
      );
      const schema = z.object({ weights: z.unknown().optional(), results: z.array(z.unknown()) });
      const { weights, results } = await this.call('estimator', shown, schema);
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

  async call<T>(operation: Operation, input: unknown, schema: z.ZodType<T>): Promise<T> {
    const subject = SUBJECTS[operation] ?? operation;
    const text = await this.sandbox.ask(JSON.stringify([operation, input]));
    if (text === undefined) {
      const problem = `${subject} ran for over ${TIME_LIMIT_SECONDS} seconds, and was stopped. Look for a loop that never ends.`;
      throw this.#fault(problem, subject);
    }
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
    this.sandbox.close();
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
    const declaration = new RegExp(`^\\s*(export\\s+)?(async\\s+)?((function|const|let)\\s+)?${name}\\s*[(:=]`);
    return this.source.code.split('\n').findIndex((line) => declaration.test(line)) + 1 || undefined;
  }
}

export async function withPlugin<T>(opening: Promise<Plugin>, work: (plugin: Plugin) => Promise<T>): Promise<T> {
  const plugin = await opening;
  return work(plugin).finally(() => plugin.close());
}
