import type { Code, RunScript } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { isScriptFault, type OpenSandbox } from '../../plugins/sandbox.ts';
import type { Config } from '../config/config.ts';

const MAX_REMEMBERED = 2000;

/** A sandbox for each script, one after another. A group often writes the same code, which is run once. */
function scriptRunner(openSandbox: OpenSandbox): RunScript {
  const known = new Map<string, Promise<string | undefined>>();
  let queue: Promise<unknown> = Promise.resolve();
  async function run(script: string): Promise<string | undefined> {
    const sandbox = await openSandbox(script, 'trial');
    try {
      return await sandbox.ask('');
    } catch (error) {
      // Any other failure says nothing about the solution, and must not be scored.
      if (!isScriptFault(error)) throw error;
    } finally {
      sandbox.close();
    }
  }
  return (script) => {
    if (!known.has(script)) {
      if (known.size === MAX_REMEMBERED) known.clear();
      const verdict = queue.then(() => run(script));
      queue = verdict.catch(() => known.delete(script));
      known.set(script, verdict);
    }
    return known.get(script)!;
  };
}

export const testsOf = ({ env }: Pick<Config, 'env'>): Code | undefined => environmentNamed(env.name).code?.(env);

/** Undefined where the environment runs no code. */
export function runnerFor(config: Pick<Config, 'env'>, openSandbox?: OpenSandbox): RunScript | undefined {
  const tests = testsOf(config);
  if (tests && !openSandbox) {
    throw new InputError(`${tests.name} was not allowed to run. Allow it, or choose another reward.`);
  }
  return tests && scriptRunner(openSandbox!);
}
