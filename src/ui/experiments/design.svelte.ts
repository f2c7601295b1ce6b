import { z } from 'zod';
import { messageOf, quote } from '../../core/errors.ts';
import { Plugin, withPlugin } from '../../plugins/plugin.ts';
import { PLANNED } from '../../training/comparison/departures.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { planSweep, readSeeds } from '../../training/comparison/sweep.ts';
import { planTrials, TUNED_BY_DEFAULT } from '../../training/comparison/tuning.ts';
import { settingsSections } from '../../training/config/settings-fields.ts';
import { methodTitle } from '../method-title.ts';
import { openFrameSandbox } from '../sandbox-frame.ts';
import { consent } from '../state/consent.svelte.ts';
import { Kept } from '../state/kept.svelte.ts';
import { settings } from '../state/settings.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';

const choicesSchema = z.object({
  methods: z.array(z.string()),
  seeds: z.string(),
  sweeps: z.array(z.object({ path: z.string(), values: z.string() })),
  unit: z.enum(['iterations', 'steps']),
  /** Empty takes the settings' own. */
  amount: z.number().nullable(),
  tunes: z.boolean().default(false),
});
type Choices = z.infer<typeof choicesSchema>;

const FIRST: Choices = {
  methods: ['beacon', 'grpo'],
  seeds: '1, 2, 3',
  sweeps: [],
  unit: 'iterations',
  amount: null,
  tunes: false,
};

/** The experiment that is being put together, on top of the next run's settings. */
class Design {
  readonly #choices = new Kept('experiment design', choicesSchema, FIRST, { perTab: true });

  readonly #chosen = $derived(
    this.choices.methods.filter((method) => settings.algorithms.some(({ name }) => name === method)),
  );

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

  readonly plan: { runs?: PlannedRun[]; trials?: PlannedRun[]; fault?: string } = $derived.by(() => {
    try {
      if (this.#chosen.length === 0) throw new Error('Choose at least one method.');
      const { amount, unit, sweeps, seeds, tunes } = this.choices;
      if (amount === null ? unit === 'steps' : !Number.isInteger(amount) || amount < 1) {
        throw new Error(
          `Give the budget as a whole number of ${unit}${amount === null ? '' : `, and not ${quote(String(amount))}`}.`,
        );
      }
      const bases = this.#chosen.map((name) => settings.configFor(name));
      const budget = { [unit]: amount ?? undefined };
      const runs = planSweep(bases, methodTitle, sweeps, readSeeds(seeds), budget, settings.ownCode?.defaults);
      if (tunes && sweeps.some(({ path }) => path === TUNED_BY_DEFAULT)) {
        throw new Error('The learning rate is both varied and tuned. Keep one of the two.');
      }
      return { runs, trials: tunes ? planTrials(runs, { path: TUNED_BY_DEFAULT }) : undefined };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });

  get choices(): Choices {
    return this.#choices.current;
  }

  edit(changes: Partial<Choices>): void {
    this.#choices.current = { ...this.choices, ...changes };
  }

  /** A plugin from a run or a link must run to tell its settings. Resolves to whether they are known. */
  async learnPluginSettings(): Promise<boolean> {
    const own = settings.ownCode;
    if (!own || own.defaults) return true;
    if (!(await consent.ask(own.plugin))) return false;
    try {
      const { name, code } = own.plugin;
      const defaults = await withPlugin(
        Plugin.open({ name, code }, openFrameSandbox),
        async (plugin) => plugin.defaults,
      );
      if (settings.ownCode?.plugin.code === code) settings.ownCode = { ...settings.ownCode, defaults };
      return true;
    } catch (error) {
      toasts.alert(messageOf(error));
      return false;
    }
  }
}

export const design = new Design();
