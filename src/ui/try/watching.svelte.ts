import type { EnvSettings } from '../../core/env.ts';
import type { Episode } from '../../core/episode.ts';
import { alfworld } from '../../envs/alfworld/index.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { presetConfig } from '../../training/config/presets.ts';
import { isSelfContained } from '../../training/config/roles.ts';
import type { Tasks } from '../../workers/agent-tasks.ts';
import { hasPicture } from '../scenes.ts';
import { consent } from '../state/consent.svelte.ts';
import { games, type LoadedGame } from '../state/games.svelte.ts';
import { runs } from '../state/runs.svelte.ts';
import { services } from '../state/services.ts';
import { RunChoice } from './run-choice.svelte.ts';
import { RunWork } from './run-work.svelte.ts';

/** By the choice that stands for each, which browsers have stored. */
export const READY_MADE = { 'ready-made': 'alfworld-zero', text: 'alfworld-zero-text', imitator: 'alfworld-full' };
export type Player = 'run' | keyof typeof READY_MADE;

/** Held-out tasks at a time. */
const BATCH = { slow: 6, long: 24, short: 100 };

export interface Showing {
  /** Of the run's checkpoint. */
  iteration?: number;
  revision?: number;
  episodes: Episode[];
  /** The real games that were played. */
  games?: LoadedGame[];
}

/** Who plays which tasks. Each pair of agent and tasks has a result of its own, so none is counted with another. */
class Watching {
  readonly player = new RunChoice<Player>('watched agent', ['run', 'ready-made', 'text', 'imitator']);
  readonly work = new RunWork('playing');
  #showings = $state.raw<Record<string, Showing>>({});
  #wanted?: { key: string; real?: LoadedGame[] };

  readonly isReal = $derived(games.tasks.current === 'real');
  /** The selected run, if it has an agent. */
  readonly offered = $derived(runs.selected?.savedIteration === undefined ? undefined : runs.selected);
  /** Undefined where the ready-made agent plays. */
  readonly run = $derived.by(() => {
    const canPlay = !this.isReal || this.offered?.config.env.name === alfworld.name;
    return this.player.current === 'run' && canPlay ? this.offered : undefined;
  });
  /** The ready-made agent that plays where no run does. */
  readonly shipped = $derived(this.player.current === 'run' ? 'ready-made' : this.player.current);
  readonly env: EnvSettings = $derived((this.run?.config ?? presetConfig(READY_MADE[this.shipped])).env);
  readonly key = $derived(JSON.stringify([this.run?.id ?? this.shipped, this.isReal]));

  readonly showing: Showing | undefined = $derived.by(() => {
    const showing = this.#showings[this.key];
    return this.isReal && showing?.games !== games.loaded ? undefined : showing;
  });

  /** It calls no model or server and runs nobody's code, so it need not wait to be asked. */
  readonly isQuick = $derived(!this.run || isSelfContained(this.run.config, 'play'));

  /** The run has a newer checkpoint than the one that played. */
  readonly isOutdated = $derived(Boolean(this.showing && this.showing.revision !== this.run?.handle.revision));

  /** The held-out tasks that `play` would add. Episodes of two checkpoints are never counted together. */
  readonly next = $derived.by(() => {
    const first = this.isOutdated ? 0 : (this.showing?.episodes.length ?? 0);
    const batch = this.isQuick ? (hasPicture(this.env) ? BATCH.long : BATCH.short) : BATCH.slow;
    const all = environmentNamed(this.env.name).heldOutTasks?.(this.env)?.length ?? Infinity;
    return { first, end: Math.min(all, first + batch) };
  });

  /** Drops a job whose agent or tasks are no longer the chosen ones, and starts a quick one. */
  follow(): void {
    const real = this.isReal ? games.loaded : undefined;
    if (this.#wanted?.key !== this.key || this.#wanted.real !== real) {
      if (this.work.busy) this.work.cancel();
      this.work.abandon();
    }
    this.#wanted = { key: this.key, real };
    if (!this.showing && !this.work.busy && real?.length !== 0 && this.isQuick) void this.play();
  }

  async play(): Promise<void> {
    const { run, key, showing } = this;
    const real = this.isReal ? games.loaded : undefined;
    const tasks: Tasks = real ? { files: real.map(({ game }) => game) } : this.next;
    const revision = run?.handle.revision;
    const take = ({ iteration, episodes }: Showing): void => {
      const goesOn = 'first' in tasks && tasks.first > 0;
      if (goesOn && iteration !== showing!.iteration) return;
      const all = goesOn ? [...showing!.episodes, ...episodes] : episodes;
      this.#showings = { ...this.#showings, [key]: { iteration, revision, episodes: all, games: real } };
    };
    if (!run) {
      const name = READY_MADE[this.shipped];
      await this.work.perform(
        [],
        async () => ({ episodes: await services().shipped.play(location.href, name, tasks) }),
        take,
      );
    } else if (await consent.askForRun(run.config)) {
      const sandbox = consent.sandboxForRun(run.config);
      await this.work.start(
        run,
        (given, report) => services().agents.play(run.handle, tasks, given, report, sandbox),
        take,
      );
    }
  }
}

export const watching = new Watching();
