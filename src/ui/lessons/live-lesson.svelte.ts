import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { Lesson } from '../../lessons/lessons.ts';
import { betterSample, lessonRuns, resultsOf, type Results, type Sample } from '../../lessons/recording.ts';
import type { FinishedRun } from '../../training/comparison/contenders.ts';
import type { PlannedRun } from '../../training/comparison/plan.ts';
import { newId } from '../../workers/run-store/database.ts';
import { readGroup, readReviews, storedIterations } from '../../workers/run-store/groups.ts';
import { histories, type Member } from '../experiments/histories.svelte.ts';
import { RunQueue } from '../experiments/run-queue.svelte.ts';
import { Kept } from '../state/kept.svelte.ts';
import { allows } from '../state/run-status.ts';
import { runs } from '../state/runs.svelte.ts';
import { settings } from '../state/settings.svelte.ts';

/** All that is needed to plan the same runs again. `chat` has the settings that say where the chat model is. */
const planSchema = z.object({ id: z.string(), seed: z.int(), chat: z.record(z.string(), z.unknown()) });
type Plan = z.infer<typeof planSchema>;

function plannedRuns(lesson: Lesson, { seed, chat }: Plan): PlannedRun[] {
  const changes = Object.entries(chat).map(([name, value]) => [`chat.${name}`, value] as const);
  return lessonRuns(lesson, [seed], changes);
}

/** The one that the lesson would pick, among the run's stored groups. */
async function storedSample(lesson: Lesson, id: string): Promise<Sample | undefined> {
  const reviews = await readReviews(id);
  const stored = await storedIterations(id);
  let best: Sample | undefined;
  for (const iteration of lesson.interest ? stored : stored.slice(-1)) {
    const group = await readGroup(id, iteration);
    if (group) best = betterSample(lesson, best, { iteration, group });
  }
  return best && reviews ? { ...best, iteration: reviews.iteration, reviews: reviews.rows } : best;
}

/** A lesson's experiment, run in this browser on one seed. A lesson keeps only its latest. */
export class LiveLesson {
  readonly queue = new RunQueue();
  fault = $state<string>();
  guess = $state<number>();
  readonly #lesson: Lesson;
  readonly #plan: Kept<Plan | null>;
  #sample = $state.raw<{ version: string; sample?: Sample }>();

  readonly members: Member[] = $derived.by(() => {
    const plan = this.#plan.current;
    return plan ? plannedRuns(this.#lesson, plan).map((run, i) => ({ ...run, id: `${plan.id}-${i}` })) : [];
  });
  readonly measured: FinishedRun[] = $derived(histories.measured(this.members));
  /** Of the first run, once it has ended, so that the close-up does not change under a reader's eyes. */
  readonly #sampleVersion = $derived(this.members.length > 0 ? histories.versionOf(this.members[0].id) : '');
  readonly results: Results | undefined = $derived.by(() => {
    if (this.measured.length === 0) return;
    const first = runs.find(this.members[0].id);
    const stored = this.#sample?.version === this.#sampleVersion ? this.#sample.sample : undefined;
    const unstored = first?.unsaved && !first.isLive && first.sample;
    return resultsOf(this.measured, undefined, unstored ? { ...unstored, reviews: first.reviews?.rows } : stored);
  });

  constructor(lesson: Lesson) {
    this.#lesson = lesson;
    this.#plan = new Kept(`lesson ${lesson.name}`, planSchema.nullable(), null);
  }

  get seed(): number | undefined {
    return this.#plan.current?.seed;
  }

  get hasRuns(): boolean {
    return this.members.some(({ id }) => runs.statusOf(id));
  }

  get isFinished(): boolean {
    return this.members.every(({ id }) => runs.statusOf(id) === 'finished');
  }

  /** Reads what browser storage has of the runs. */
  async read(): Promise<void> {
    try {
      await histories.read(this.members);
      const version = this.#sampleVersion;
      if (!version || version === this.#sample?.version) return;
      const sample = await storedSample(this.#lesson, this.members[0].id);
      if (version === this.#sampleVersion) this.#sample = { version, sample };
    } catch (error) {
      this.fault = messageOf(error);
    }
  }

  async start(seed: number): Promise<void> {
    const earlier = runs.all.filter(({ experiment }) => experiment === this.#experiment);
    // The chat model of the next run's settings, but the lesson's own manner of using it.
    const { provider, model, url, timeout } = settings.usable.chat;
    const chat = this.#lesson.exhibit === 'revisions' ? { provider, model, url, timeout } : {};
    const plan = { id: newId(), seed, chat };
    try {
      plannedRuns(this.#lesson, plan);
      if (earlier.some(({ status }) => !allows(status, 'delete'))) {
        throw new Error('A run of this lesson is training, here or in another tab. Stop it first.');
      }
    } catch (error) {
      this.fault = messageOf(error);
      return;
    }
    this.#plan.current = plan;
    const ids = earlier.map(({ id }) => id);
    await Promise.all([runs.delete(ids, 'The earlier live run of this lesson'), this.goOn()]);
  }

  async goOn(): Promise<void> {
    this.fault = undefined;
    await this.queue.complete(this.members, {
      detail: `Lesson: ${this.#lesson.title}`,
      preset: this.#lesson.experiment.preset,
      experiment: this.#experiment,
    });
  }

  get #experiment(): string {
    return `lesson ${this.#lesson.name}`;
  }
}
