import { proxy } from 'comlink';
import { SvelteSet } from 'svelte/reactivity';
import type { Code } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import type { Config } from '../../training/config/config.ts';
import { testsOf } from '../../training/rollout/script-runner.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';

const sandboxOpener = (): OpenSandbox =>
  proxy<OpenSandbox>(async (script, use) => proxy(await openFrameSandbox(script, use)));

/** Code from a link or a file gets a sandbox only after a person has seen it and agreed. */
class Consent {
  question = $state.raw<Code & { answer(agreed: boolean): void }>();
  readonly #trusted = new SvelteSet<string>();

  has({ code }: Code): boolean {
    return this.#trusted.has(code);
  }

  trust({ code }: Code): void {
    this.#trusted.add(code);
  }

  async ask(source: Code): Promise<boolean> {
    if (this.has(source)) return true;
    this.question?.answer(false);
    return new Promise((resolve) => {
      const answer = (agreed: boolean): void => {
        this.question = undefined;
        if (agreed) this.trust(source);
        resolve(agreed);
      };
      this.question = { ...source, answer };
    });
  }

  /** It can be handed to a worker. */
  async sandboxFor(source?: Code): Promise<OpenSandbox | undefined> {
    if (!source) return;
    if (!(await this.ask(source))) {
      throw new InputError(`${source.name} was not allowed to run, and these settings need it.`);
    }
    return sandboxOpener();
  }

  async askForRun(config: Config): Promise<boolean> {
    for (const source of [config.plugin, testsOf(config)]) if (source && !(await this.ask(source))) return false;
    return true;
  }

  /** Undefined unless the config has code, and the person has agreed to all of it. */
  sandboxForRun(config: Config): OpenSandbox | undefined {
    const sources = [config.plugin ?? [], testsOf(config) ?? []].flat();
    return sources.length > 0 && sources.every((source) => this.has(source)) ? sandboxOpener() : undefined;
  }
}

export const consent = new Consent();
