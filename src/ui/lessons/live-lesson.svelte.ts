import { messageOf } from '../../core/errors.ts';
import type { Lesson } from '../../lessons/lessons.ts';
import { betterSample, lessonRuns, resultsOf, type Results, type Sample } from '../../lessons/recording.ts';
import type { FinishedRun } from '../../training/comparison/contenders.ts';
import { newId } from '../../workers/run-store/database.ts';
import { RunQueue, type QueuedRun } from '../experiments/run-queue.svelte.ts';
import { settings } from '../state/settings.svelte.ts';

/** A lesson's experiment, run in this tab on one seed. */
export class LiveLesson {
  readonly queue = new RunQueue();
  runs = $state.raw<QueuedRun[]>([]);
  /** It is shown once its run has ended, so that it does not change under a reader's eyes. */
  sample = $state.raw<Sample>();
  fault = $state<string>();

  readonly measured: FinishedRun[] = $derived(
    this.runs.flatMap(({ id, ...run }) => {
      const history = this.queue.standings[id]?.history;
      return history?.before ? { ...run, history } : [];
    }),
  );
  readonly results: Results | undefined = $derived(
    this.measured.length ? resultsOf(this.measured, undefined, this.sample) : undefined,
  );

  constructor(private readonly lesson: Lesson) {}

  async start(seed: number): Promise<void> {
    try {
      // The chat model that the dashboard names, but the lesson's own manner of using it.
      const { provider, model, url, timeout } = settings.usable.chat;
      const chat = Object.entries({ provider, model, url, timeout }).map(
        ([name, value]) => [`chat.${name}`, value] as const,
      );
      this.runs = lessonRuns(this.lesson, [seed], chat).map((run) => {
        const id = newId();
        const card = {
          id,
          name: `${run.label}, seed ${seed}`,
          detail: `Lesson: ${this.lesson.title}`,
          experiment: `lesson ${this.lesson.name}`,
          trusted: true,
        };
        return { ...run, id, card };
      });
    } catch (error) {
      this.fault = messageOf(error);
      return;
    }
    this.sample = undefined;
    this.fault = undefined;
    let best: Sample | undefined;
    await this.queue.complete(this.runs, (run, event) => {
      if (run !== this.runs[0]) return;
      if (event.phase === 'after') this.sample = best;
      if (event.phase !== 'learning') return;
      best = betterSample(this.lesson, best, {
        iteration: event.metrics.iteration,
        group: event.group,
        reviews: event.reviews,
      });
    });
    this.sample = best;
  }
}
