import { SingleBar } from 'cli-progress';
import { duration, percent } from '../core/format.ts';
import { warmStepsOf } from '../training/config/roles.ts';
import type { Run, RunEvent } from '../training/run.ts';

/** A bar on standard error. Where that is not a terminal, it is printed as a line every few seconds. */
export class Progress {
  readonly #bar = new SingleBar({
    format: '{label} [{bar}] {value}/{total}  {detail}',
    barsize: 24,
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: 5000,
    linewrap: true,
  });
  #label?: string;

  constructor(private readonly run: Run) {}

  show(event: RunEvent): void {
    const { config, ledger, progress, secondsLeft = 0 } = this.run;
    if (event.phase === 'warmStart') {
      this.#draw('Warm start', event.step, warmStepsOf(config), `loss ${event.loss.toFixed(2)}`);
    } else if (event.phase === 'learning') {
      const detail = `success ${percent(event.metrics.success)}, ${duration(secondsLeft)} left`;
      const { iteration } = event.metrics;
      const calls = ledger ? `, ${ledger.calls} calls of which ${ledger.cached} cached` : '';
      this.#draw('Iteration', iteration, Math.round(iteration / progress), detail + calls);
    } else {
      this.close();
      console.error(`Held-out success ${event.phase} training: ${percent(event.outcome.success)}`);
    }
  }

  close(): void {
    this.#bar.stop();
    this.#label = undefined;
  }

  #draw(label: string, value: number, total: number, detail: string): void {
    if (label !== this.#label) this.#bar.start(total, value, { label, detail });
    this.#bar.setTotal(total);
    this.#bar.update(value, { label, detail });
    this.#label = label;
  }
}
