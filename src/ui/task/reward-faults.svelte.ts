import { SvelteMap } from 'svelte/reactivity';
import { messageOf } from '../../core/errors.ts';
import { ownTask } from '../../envs/own-task/index.ts';
import { matches } from '../../envs/own-task/pattern.ts';
import { FIELDS } from './form-words.ts';
import { taskSettings } from './upload.svelte.ts';

/** What is wrong with the rewards. */
class RewardFaults {
  /** RE2 is fetched only for a pattern, so its verdicts come later, and in any order. */
  readonly #refusals = new SvelteMap<string, string>();

  /** By the name of each setting. */
  readonly byField: Record<string, string> = $derived.by(() => {
    const env = taskSettings();
    const faults: Record<string, string> = {};
    for (const { path, message } of ownTask.settings.safeParse(env).error?.issues ?? []) {
      const key = String(path[0]);
      const hasField = FIELDS.some((field) => field.path === `env.${key}`);
      if (hasField) faults[key] ??= `${message[0].toUpperCase()}${message.slice(1)}.`;
    }
    if (env.rewards.includes('pattern') && this.#refusals.has(env.pattern)) {
      faults.pattern ??= this.#refusals.get(env.pattern)!;
    }
    return faults;
  });

  get any(): boolean {
    return Object.keys(this.byField).length > 0;
  }

  checkPattern(pattern: string): void {
    matches(pattern, '').catch((error: unknown) => this.#refusals.set(pattern, messageOf(error)));
  }
}

export const rewardFaults = new RewardFaults();
