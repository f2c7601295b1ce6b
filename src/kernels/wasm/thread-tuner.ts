/** In milliseconds of matrix products: how long the faster way is kept to, and how long the other is then tried. */
const [STAY, TRY] = [1000, 25];
/** Threads must beat one by this much, since they also take a core from whatever else runs. */
const MARGIN = 1.15;

/** Threads are slower than one when other programs have the cores, so it keeps timing both ways. No result depends on it. */
export class ThreadTuner {
  shares = true;
  /** Of sharing over one thread, smoothed so that one disturbed moment decides nothing. */
  #gain = 1.5;
  #work = 0;
  #milliseconds = 0;
  /** Of the way that was kept to, while the other is being tried. */
  #usualRate?: number;

  note(work: number, milliseconds: number): void {
    this.#work += work;
    this.#milliseconds += milliseconds;
    if (this.#milliseconds < (this.#usualRate === undefined ? STAY : TRY)) return;
    const [rate, usual] = [this.#work / this.#milliseconds, this.#usualRate];
    this.#work = this.#milliseconds = 0;
    if (usual === undefined) {
      [this.#usualRate, this.shares] = [rate, !this.shares];
    } else {
      const [shared, alone] = this.shares ? [rate, usual] : [usual, rate];
      this.#gain = (this.#gain + shared / alone) / 2;
      [this.#usualRate, this.shares] = [undefined, this.#gain > MARGIN];
    }
  }
}
