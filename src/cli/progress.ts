import { SingleBar } from 'cli-progress';
import { duration, percent } from '../core/format.ts';
import { warmStepsOf } from '../training/config/roles.ts';
import { describeStage } from '../training/curriculum.ts';
import { EPISODES_FILE } from '../training/files/run-files.ts';
import { cellsOf, gainsOf, resultsOf } from '../training/gains.ts';
import type { Run, RunEvent } from '../training/run.ts';
import { stallOf, type Stall } from '../training/stalls.ts';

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
  #stage?: number;
  readonly #warned = new Set<Stall['kind']>();

  constructor(private readonly run: Run) {}

  show(event: RunEvent): void {
    const { config, history, ledger, progress, secondsLeft = 0 } = this.run;
    if (event.phase === 'warmStart') {
      const check = history.validation?.warmStart.at(-1);
      const validation = check?.score === undefined ? '' : `, validation ${percent(check.score)}`;
      this.#draw('Warm start', event.step, warmStepsOf(config), `loss ${event.loss.toFixed(2)}${validation}`);
    } else if (event.phase === 'learning') {
      const detail = `success ${percent(event.metrics.success)}, ${duration(secondsLeft)} left`;
      const { iteration, stage } = event.metrics;
      if (stage !== this.#stage) this.#say(describeStage(config, stage!));
      this.#stage = stage;
      this.#warn();
      const calls = ledger ? `, ${ledger.calls} calls of which ${ledger.cached} cached` : '';
      this.#draw('Iteration', iteration, Math.round(iteration / progress), detail + calls);
    } else {
      if (event.phase === 'after') this.#warn(true);
      const isWarm = event.phase === 'before' && warmStepsOf(config) > 0;
      this.#say(
        `Held-out success ${isWarm ? 'after the warm start' : `${event.phase} training`}: ${percent(event.outcome.success)}`,
      );
      if (event.phase !== 'after') return;
      for (const [title, success, gain, remark] of gainsOf(resultsOf(history)).map(cellsOf)) {
        this.#say(`  ${title.padEnd(22)}${success.padStart(6)}${gain.padStart(7)}  ${remark}`.trimEnd());
      }
    }
  }

  close(): void {
    this.#bar.stop();
    this.#label = undefined;
  }

  #say(line: string): void {
    this.close();
    console.error(line);
  }

  /** Once of each kind while the run goes on, and again if it ends so. */
  #warn(hasEnded = false): void {
    const { config, history } = this.run;
    const stall = stallOf(config, history.metrics, hasEnded);
    if (!stall || (this.#warned.has(stall.kind) && !hasEnded)) return;
    this.#warned.add(stall.kind);
    this.#say(`${stall.message} The run's ${EPISODES_FILE} shows what it does.`);
  }

  #draw(label: string, value: number, total: number, detail: string): void {
    if (label !== this.#label) this.#bar.start(total, value, { label, detail });
    this.#bar.setTotal(total);
    this.#bar.update(value, { label, detail });
    this.#label = label;
  }
}
