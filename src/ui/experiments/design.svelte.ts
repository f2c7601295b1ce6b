import { messageOf, quote } from '../../core/errors.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { planSweep, readSeeds, type Sweep } from '../../training/comparison/sweep.ts';
import { settingsSections } from '../../training/config/settings-fields.ts';
import { methodTitle } from '../method-title.ts';
import { settings } from '../state/settings.svelte.ts';

const PLANNED = /^(seed|iterations|checkpointEvery|budget\.)/;

/** The experiment that is being put together, on top of the dashboard's settings. */
class Design {
  methods = $state(['beacon', 'grpo']);
  seeds = $state('1, 2, 3');
  sweeps = $state<Sweep[]>([]);
  unit = $state<'iterations' | 'steps'>('iterations');
  /** Empty takes the settings' own. */
  amount = $state<number | null>(null);

  readonly #chosen = $derived(this.methods.filter((method) => settings.algorithms.some(({ name }) => name === method)));

  /** The settings that can be varied. */
  readonly paths: string[] = $derived.by(() => {
    const configs = this.#chosen.map((name) => ({ ...settings.usable, algorithm: { name } }));
    const fields = configs.flatMap((config) => settingsSections(config).flatMap((section) => section.fields));
    const { plugin, defaults = {} } = settings.ownCode ?? {};
    const own = [
      ...Object.keys(defaults).map((name) => `plugin.settings.${name}`),
      ...(plugin?.reward ? ['plugin.reward'] : []),
    ];
    const simple = fields
      .filter(({ path, type }) => !PLANNED.test(path) && !type.endsWith('s'))
      .map(({ path }) => path);
    return [...own, ...simple].filter((path, i, all) => all.indexOf(path) === i);
  });

  readonly plan: { runs?: PlannedRun[]; fault?: string } = $derived.by(() => {
    try {
      if (this.#chosen.length === 0) throw new Error('Choose at least one method.');
      const { amount, unit } = this;
      if (amount === null ? unit === 'steps' : !Number.isInteger(amount) || amount < 1) {
        throw new Error(
          `Give the budget as a whole number of ${unit}${amount === null ? '' : `, and not ${quote(String(amount))}`}.`,
        );
      }
      const bases = this.#chosen
        .map((name) => settings.configFor(name))
        .map((base) => ({ label: methodTitle(base), base }));
      const budget = { [unit]: amount ?? undefined };
      return { runs: planSweep(bases, this.sweeps, readSeeds(this.seeds), budget, settings.ownCode?.defaults) };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });
}

export const design = new Design();
