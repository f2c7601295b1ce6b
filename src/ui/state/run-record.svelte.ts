import type { Revision } from '../../algorithms/langmarl/team.ts';
import type { ShownReview } from '../../algorithms/nlac/review.ts';
import { algorithmNamed } from '../../algorithms/registry.ts';
import type { Activity } from '../../core/progress.ts';
import type { Config } from '../../training/config.ts';
import type { Metrics } from '../../training/metrics.ts';
import type { Outcome } from '../../training/outcome.ts';
import { policyKind } from '../../training/roles.ts';
import type { CreditedEpisode } from '../../training/shown-group.ts';

/** What the page remembers of a run. */
export class RunRecord {
  device = $state('');
  /** A download, or what a chat model last said. */
  activity = $state.raw<Activity>();
  warmSteps = $state(0);
  metrics = $state.raw<Metrics[]>([]);
  /** By iteration; 0 is the warm start. */
  heldOut = $state.raw<{ iteration: number; outcome: Outcome }[]>([]);
  tokensPerSecond = $state.raw<number[]>([]);
  /** A group of episodes from the latest iteration. */
  sample = $state.raw<{ iteration: number; group: CreditedEpisode[] }>();
  /** The latest of NLAC's, and all of a method that rewrites policies. */
  reviews = $state.raw<{ iteration: number; rows: ShownReview[] }>();
  revisions = $state.raw<Revision[]>([]);
  calls = $state.raw<{ made: number; cached: number }>();
  progress = $state(0);
  secondsLeft = $state<number>();
  ending = $state<'finished' | 'stopped' | 'failed'>();

  constructor(
    readonly id: number,
    readonly config: Config,
    /** Its preset, and what was changed. */
    readonly detail: string,
  ) {}

  get kind(): ReturnType<typeof policyKind> {
    return policyKind(this.config);
  }

  get title(): string {
    return `${this.id} · ${algorithmNamed(this.config.algorithm.name).title}`;
  }

  addHeldOut(outcome: Outcome): void {
    const iteration = this.metrics.length;
    if (this.heldOut.at(-1)?.iteration !== iteration) this.heldOut = [...this.heldOut, { iteration, outcome }];
  }
}
