/** First-fit allocation of byte ranges. A Wasm memory never shrinks, so freed ranges must serve again. */
export class Heap {
  /** In rising order, and never adjacent. The last has no end. */
  readonly #gaps: { start: number; end: number }[];

  constructor(start: number) {
    this.#gaps = [{ start, end: Infinity }];
  }

  take(bytes: number): number {
    const index = this.#gaps.findIndex(({ start, end }) => end - start >= bytes);
    const gap = this.#gaps[index];
    gap.start += bytes;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    return gap.start - bytes;
  }

  free(start: number, bytes: number): void {
    const index = this.#gaps.findIndex((gap) => gap.start > start);
    const [before, after] = [this.#gaps[index - 1], this.#gaps[index]];
    const [joinsBefore, joinsAfter] = [before?.end === start, after.start === start + bytes];
    const gap = { start: joinsBefore ? before.start : start, end: joinsAfter ? after.end : start + bytes };
    this.#gaps.splice(index - Number(joinsBefore), Number(joinsBefore) + Number(joinsAfter), gap);
  }
}
