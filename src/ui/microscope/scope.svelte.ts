import { isScored, plainCredit, resolvedParams } from '../../algorithms/credit/assign.ts';
import type { Cell, Credit, Working } from '../../algorithms/credit/estimator.ts';
import { totalLine } from '../../algorithms/credit/explain.ts';
import type { WeightMethod } from '../../algorithms/method.ts';
import { ALGORITHMS, builtInEstimatorOf } from '../../algorithms/registry.ts';
import type { Scoring } from '../../core/env.ts';
import type { PerStep } from '../../core/episode.ts';
import { figure } from '../../core/format.ts';
import type { Config } from '../../training/config/config.ts';
import { DEFAULT_PRESET, presetConfig } from '../../training/config/presets.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import { runScoring } from '../../training/rollout/judges.ts';

/** Where groups come from. */
export interface Origin {
  title: string;
  config?: Config;
  /** Of a stored run, whose weights one update can be tried on. */
  runId?: string;
}

/** The group under one estimator. */
export interface Panel {
  name: string;
  title: string;
  advantages: PerStep;
  explain(cell: Cell): { workings: Working[]; total: string };
}

type Params = { name: string; gamma?: number; stepWeight?: number; lambda?: number };

export const TRAINED = 'trained';
export const OWN = 'own';

const USUAL = ['grpo', 'gigpo', 'beacon'];
const rank = ({ name }: WeightMethod): number => (USUAL.includes(name) ? USUAL.indexOf(name) : USUAL.length);
const EXPLAINED = ALGORITHMS.flatMap((method) => (method.kind === 'weights' && method.explain ? method : [])).toSorted(
  (a, b) => rank(a) - rank(b),
);

const worked = (workings: Working[]): ReturnType<Panel['explain']> => ({ workings, total: totalLine(workings) });

/** One frozen group, and the estimators that it is shown under. */
export class Scope {
  origin = $state.raw<Origin>({ title: '' });
  group = $state.raw<CreditedEpisode[]>([]);
  /** What the editor's code makes of a group. */
  own = $state.raw<{ title: string; group: CreditedEpisode[]; credit: Credit }>();
  cell = $derived<Cell | undefined>(this.group && undefined);

  /** These start from the run's own settings, and stay as a person sets them while the origin does. */
  readonly #dials = $derived(this.#base(['beacon', 'gigpo'].find((name) => name === this.#method) ?? 'beacon'));
  gamma = $derived(this.#dials.gamma!);
  lambda = $derived(this.#dials.stepWeight!);
  readonly #hasSeveralRewards = $derived((this.group[0]?.rewards?.length ?? 1) > 1);
  chosen: string[] = $derived.by(() => {
    const usual = this.#hasSeveralRewards ? ['grpo', 'rloo', 'rosa'] : USUAL;
    return [...usual, OWN, ...(this.#method && !usual.includes(this.#method) ? [TRAINED] : [])];
  });

  readonly offered: Pick<Panel, 'name' | 'title'>[] = $derived.by(() => {
    const hasValues = this.group.every(({ steps }) => steps.every(({ value }) => value !== undefined));
    return [
      ...EXPLAINED.filter(({ needsValueHead }) => !needsValueHead || hasValues).map(({ name, title, estimator }) => ({
        name,
        title: estimator?.title ?? title,
      })),
      ...(this.group.every(({ advantages }) => advantages) ? [{ name: TRAINED, title: 'As trained' }] : []),
      ...(this.own?.group === this.group ? [{ name: OWN, title: this.own.title }] : []),
    ];
  });

  get #method(): string | undefined {
    return this.origin.config?.algorithm.name;
  }

  /** The run's own, where the group has its reward functions. */
  get #scoring(): Scoring {
    const count = this.group[0]?.rewards?.length ?? 1;
    const { floor = 0, weights } = this.origin.config ? runScoring(this.origin.config) : {};
    return { floor, weights: weights?.length === count ? weights : Array(count).fill(1 / count) };
  }

  /** Of each reward function. */
  get weights(): number[] {
    return this.#scoring.weights;
  }

  panels(names = this.chosen): Panel[] {
    return this.offered
      .filter(({ name }) => names.includes(name))
      .toSorted((a, b) => Number(b.name === OWN) - Number(a.name === OWN))
      .map((offer) => ({ ...offer, ...this.#assess(offer.name) }));
  }

  #base(name: string): Params {
    const { config } = this.origin;
    return config?.algorithm.name === name ? config.algorithm : presetConfig(DEFAULT_PRESET, name).algorithm;
  }

  #assess(name: string): Pick<Panel, 'advantages' | 'explain'> {
    const { group } = this;
    if (name === TRAINED) {
      const advantages = group.map((episode) => episode.advantages!);
      const lines = ['This is the very number that the run learned from.'];
      return {
        advantages,
        explain: ({ i, t }) => worked([{ title: 'Recorded', lines, value: advantages[i][t], weight: 1 }]),
      };
    }
    if (name === OWN) {
      const { advantages, terms } = this.own!.credit;
      const working = ({ i, t }: Cell, [title, term]: [string, PerStep]): Working => ({
        title,
        lines: [`Your code gives ${figure(term[i][t])}.`],
        value: term[i][t],
        weight: 1,
      });
      return { advantages, explain: (cell) => worked(Object.entries(terms).map((term) => working(cell, term))) };
    }

    const method = EXPLAINED.find((candidate) => candidate.name === name)!;
    const base = this.#base(name);
    // The dials are those of the step term. Another estimator's discount stays its own.
    const params = 'stepWeight' in base ? { ...base, gamma: this.gamma, stepWeight: this.lambda } : base;
    const rule = { estimator: builtInEstimatorOf(method)!, params, scoring: this.#scoring };
    const scored = group.filter(isScored);
    function explain({ i, t }: Cell): ReturnType<Panel['explain']> {
      if (!isScored(group[i])) {
        return worked([{ title: 'Left out', lines: ['A reward of this episode is missing.'], value: 0, weight: 1 }]);
      }
      const workings = method.explain!(scored, resolvedParams(rule), { i: scored.indexOf(group[i]), t });
      const inGroup = (cell: Cell): Cell => ({ ...cell, i: group.indexOf(scored[cell.i]) });
      return worked(workings.map((working) => ({ ...working, pool: working.pool?.map(inGroup) })));
    }
    return { advantages: plainCredit(rule, group).advantages, explain };
  }
}
