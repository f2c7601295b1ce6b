import { untrack } from 'svelte';
import { isScored, plainCredit, resolvedParams } from '../../algorithms/credit/assign.ts';
import type { Cell, Credit, Working } from '../../algorithms/credit/estimator.ts';
import { writtenOut, zeroTerm, type Explanation } from '../../algorithms/credit/explain.ts';
import { given } from '../../algorithms/credit/figures.ts';
import type { WeightMethod } from '../../algorithms/method.ts';
import { algorithmNamed, ALGORITHMS, builtInEstimatorOf } from '../../algorithms/registry.ts';
import type { Pooling } from '../../algorithms/update/settings.ts';
import type { Scoring } from '../../core/env.ts';
import type { PerStep } from '../../core/episode.ts';
import type { Config } from '../../training/config/config.ts';
import { DEFAULT_PRESET, presetConfig } from '../../training/config/presets.ts';
import type { CreditedEpisode } from '../../training/inspect/sample-group.ts';
import type { LossOnGroup } from '../../training/inspect/token-sample.ts';
import { runScoring } from '../../training/rollout/judges.ts';
import { tellingStep, type Panel } from './telling-step.ts';

/** Where groups come from. */
export interface Origin {
  title: string;
  /** Imported episodes have none. */
  config?: Config;
  /** Of a stored run, whose weights one update can be tried on. */
  runId?: string;
}

type Params = { name: string; gamma?: number; stepWeight?: number; lambda?: number; whiten?: boolean };

export const TRAINED = 'trained';
export const OWN = 'own';

/** The fewest episodes that any release has kept of a larger group. */
const FEWEST_KEPT = 32;

const USUAL = ['grpo', 'gigpo', 'beacon'];
const rank = ({ name }: WeightMethod): number => (USUAL.includes(name) ? USUAL.indexOf(name) : USUAL.length);
const EXPLAINED = ALGORITHMS.flatMap((method) => (method.kind === 'weights' && method.explain ? method : [])).toSorted(
  (a, b) => rank(a) - rank(b),
);

function quotedTerm(title: string, opening: string, value: number): Working {
  const term = given(value);
  return { title, lines: () => [`${opening} ${term}.`], term, weight: 1 };
}

/** One frozen group, and the estimators that it is shown under. */
export class Scope {
  origin = $state.raw<Origin>({ title: '' });
  group = $state.raw<CreditedEpisode[]>([]);
  /** What the editor's code makes of a group. */
  own = $state.raw<{ title: string; group: CreditedEpisode[]; credit: Credit }>();
  ownLoss = $state.raw<LossOnGroup>();
  /** A lesson leaves the finding to its reader. */
  opensOnTellingStep = false;
  /** It stays where it is while the dials move. */
  cell: Cell | undefined = $derived.by(() => {
    const { group } = this;
    return this.opensOnTellingStep ? untrack(() => tellingStep(group, this.panels())) : undefined;
  });

  /** The dials start from the run's own settings, and stay as a person sets them while the run does. */
  readonly #config = $derived(this.origin.config);
  readonly #method = $derived(this.#config?.algorithm.name);
  readonly #stepTerm = $derived(this.#base(this.#method === 'gigpo' ? 'gigpo' : 'beacon'));
  gamma = $derived(this.#stepTerm.gamma!);
  lambda = $derived(this.#stepTerm.stepWeight!);
  readonly #gae = $derived(this.#base('ppo'));
  gaeGamma = $derived(this.#gae.gamma!);
  gaeLambda = $derived(this.#gae.lambda!);
  /** A run whitens over its whole batch, which is not here. */
  whiten = $derived(this.#gae && false);
  /** Left undefined, each estimator keeps its own setting. */
  statsOver = $derived<Pooling['statsOver'] | undefined>(this.#config ? undefined : 'trajectories');

  /** The size of the group that the run played, where only its first episodes are here. */
  readonly cutFrom = $derived.by(() => {
    const played = this.#config?.rollout.groupSize ?? 0;
    return this.group.length >= FEWEST_KEPT && this.group.length < played ? played : undefined;
  });

  readonly #hasValues = $derived(this.group.every(({ steps }) => steps.every(({ value }) => value !== undefined)));
  readonly #hasSeveralRewards = $derived((this.group[0]?.rewards?.length ?? 1) > 1);
  readonly #hasMilestones = $derived(
    this.#config !== undefined || this.group.some(({ steps }) => steps.some(({ milestone }) => milestone)),
  );
  readonly #isOneStep = $derived(this.group.every(({ steps }) => steps.length === 1));
  chosen: string[] = $derived.by(() => {
    const method = this.#method;
    // PPO plays no groups, so the estimators that compare episodes would have nothing to compare.
    if (method === 'ppo') return ['ppo', TRAINED, OWN];
    const usual = this.#hasSeveralRewards
      ? ['grpo', 'rloo', 'rosa']
      : this.#isOneStep
        ? ['grpo', 'rloo', 'drgrpo']
        : this.#hasMilestones
          ? USUAL
          : ['grpo', 'gigpo', 'rloo'];
    return [...usual, OWN, ...(method && (this.cutFrom || !usual.includes(method)) ? [TRAINED] : [])];
  });

  readonly offered: Pick<Panel, 'name' | 'title'>[] = $derived([
    ...EXPLAINED.filter(({ needsValueHead }) => !needsValueHead || this.#hasValues).map(
      ({ name, title, estimator }) => ({ name, title: estimator?.title ?? title }),
    ),
    ...(this.group.every(({ advantages }) => advantages) ? [{ name: TRAINED, title: 'As trained' }] : []),
    ...(this.own?.group === this.group ? [{ name: OWN, title: this.own.title }] : []),
  ]);

  /** The run's own, where the group has its reward functions. */
  get #scoring(): Scoring {
    const count = this.group[0]?.rewards?.length ?? 1;
    const { floor = 0, weights } = this.#config ? runScoring(this.#config) : {};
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

  /** Whether this is the run's own method, and comes to what the run learned from. A GPU's sums are less exact. */
  isAsTrained({ name, advantages }: Panel): boolean {
    const agrees = (trained: number, found: number): boolean =>
      Math.abs(trained - found) <= 1e-4 * Math.max(1, Math.abs(found));
    return (
      name === this.#method &&
      this.group.every((episode, i) => episode.advantages?.every((trained, t) => agrees(trained, advantages[i][t])))
    );
  }

  #base(name: string): Params {
    const config = this.#config;
    if (!config) return algorithmNamed(name).settings.parse({ name });
    return config.algorithm.name === name ? config.algorithm : presetConfig(DEFAULT_PRESET, name).algorithm;
  }

  #dialled(name: string): Params {
    const base = this.#base(name);
    return {
      ...base,
      ...('statsOver' in base && this.statsOver && { statsOver: this.statsOver }),
      ...('stepWeight' in base && { gamma: this.gamma, stepWeight: this.lambda }),
      ...(name === 'ppo' && { gamma: this.gaeGamma, lambda: this.gaeLambda, whiten: this.whiten }),
    };
  }

  #assess(name: string): Pick<Panel, 'advantages' | 'explain'> {
    const { group } = this;
    if (name === TRAINED) {
      const advantages = group.map((episode) => episode.advantages!);
      const opening = this.#config ? 'The run learned from' : 'The file gives';
      return { advantages, explain: ({ i, t }) => writtenOut([quotedTerm('Recorded', opening, advantages[i][t])]) };
    }
    if (name === OWN) {
      const { advantages, terms } = this.own!.credit;
      const working = ({ i, t }: Cell, [title, term]: [string, PerStep]): Working =>
        quotedTerm(title, 'Your code gives', term[i][t]);
      return { advantages, explain: (cell) => writtenOut(Object.entries(terms).map((term) => working(cell, term))) };
    }

    const method = EXPLAINED.find((candidate) => candidate.name === name)!;
    const rule = { estimator: builtInEstimatorOf(method)!, params: this.#dialled(name), scoring: this.#scoring };
    const scored = group.filter(isScored);
    function explain({ i, t }: Cell): Explanation {
      if (!isScored(group[i])) {
        return writtenOut([{ title: 'Left out', ...zeroTerm('A reward of this episode is missing.'), weight: 1 }]);
      }
      const workings = method.explain!(scored, resolvedParams(rule), { i: scored.indexOf(group[i]), t });
      const inGroup = (cell: Cell): Cell => ({ ...cell, i: group.indexOf(scored[cell.i]) });
      return writtenOut(workings.map((working) => ({ ...working, pool: working.pool?.map(inGroup) })));
    }
    return { advantages: plainCredit(rule, group).advantages, explain };
  }
}
