/** Keeps one costly thing loaded between calls, and replaces it when another is asked for. */
export class LoadedModel<T> {
  #current?: { key: unknown; value: Promise<T>; release(): void };

  /** `lend` gives the thing to `use`, and cleans up once that has settled. A failed load is not remembered. */
  get(key: unknown, lend: (use: (value: T) => Promise<void>) => Promise<void>): Promise<T> {
    if (this.#current && this.#current.key === key) return this.#current.value;
    this.release();
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const value = new Promise<T>((resolve, reject) => {
      lend((lent) => (resolve(lent), released)).catch((error: unknown) => {
        if (this.#current?.value === value) this.#current = undefined;
        reject(error);
      });
    });
    this.#current = { key, value, release };
    return value;
  }

  release(): void {
    this.#current?.release();
    this.#current = undefined;
  }
}
