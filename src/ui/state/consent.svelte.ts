import { proxy } from 'comlink';
import { SvelteSet } from 'svelte/reactivity';
import { InputError } from '../../core/errors.ts';
import type { OpenSandbox } from '../../plugins/sandbox.ts';
import type { PluginSettings } from '../../plugins/settings.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';

type Source = Pick<PluginSettings, 'name' | 'code'>;

/** Code from a link or a file gets a sandbox only after a person has seen it and agreed. */
class Consent {
  question = $state.raw<Source & { answer(agreed: boolean): void }>();
  readonly #trusted = new SvelteSet<string>();

  has({ code }: Source): boolean {
    return this.#trusted.has(code);
  }

  trust({ code }: Source): void {
    this.#trusted.add(code);
  }

  async ask(source: Source): Promise<boolean> {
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
  async sandboxFor(source?: Source): Promise<OpenSandbox | undefined> {
    if (!source) return;
    if (!(await this.ask(source))) {
      throw new InputError(`${source.name} was not allowed to run, and these settings need it.`);
    }
    return proxy(async (script: string) => proxy(await openFrameSandbox(script)));
  }
}

export const consent = new Consent();
