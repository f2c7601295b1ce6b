import type { Watch } from '../../core/progress.ts';

/** A healthy server on a laptop may take nearly this long. */
const QUIET_SECONDS = 10;

/** Says so while a server owes an answer and gives none, which would otherwise look like work until the last retry. */
export class SilenceWatch {
  #waiting = 0;
  #since = 0;
  #isReported = false;
  #timer?: ReturnType<typeof setInterval>;

  constructor(
    private readonly describe: (seconds: number) => string,
    private readonly report: Watch['report'],
  ) {}

  async during<T>(call: () => Promise<T>): Promise<T> {
    if (this.#waiting++ === 0 && this.report) {
      this.#since = Date.now();
      this.#timer = setInterval(() => this.#check(), 1000);
    }
    try {
      return await call();
    } finally {
      if (--this.#waiting === 0) {
        clearInterval(this.#timer);
        this.noteAnswer();
      }
    }
  }

  noteAnswer(): void {
    this.#since = Date.now();
    if (this.#isReported) this.report?.({ text: '' });
    this.#isReported = false;
  }

  #check(): void {
    const seconds = Math.floor((Date.now() - this.#since) / 1000);
    if (seconds < QUIET_SECONDS) return;
    this.#isReported = true;
    this.report?.({ text: this.describe(seconds), isStalled: true });
  }
}
