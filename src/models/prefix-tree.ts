/** Which row of a KV cache holds which token. Sequences that start alike hold the same rows, which are computed once. */

const NONE = -1;

export class PrefixTree {
  /** By row. The root is one more, and holds no token. */
  readonly #token: Int32Array;
  readonly #firstChild: Int32Array;
  readonly #nextSibling: Int32Array;
  /** How many slots hold it. */
  readonly #holders: Int32Array;
  readonly #free: number[] = [];
  #neverUsed = 0;
  /** By slot: the row of each token. */
  readonly #paths = new Map<number, number[]>();

  constructor(readonly capacity: number) {
    this.#token = new Int32Array(capacity);
    this.#firstChild = new Int32Array(capacity + 1).fill(NONE);
    this.#nextSibling = new Int32Array(capacity);
    this.#holders = new Int32Array(capacity);
  }

  get rowsInUse(): number {
    return this.#neverUsed - this.#free.length;
  }

  /** It changes as the slot does. */
  pathOf(slot: number): number[] {
    let path = this.#paths.get(slot);
    if (!path) this.#paths.set(slot, (path = []));
    return path;
  }

  /** Leaves the slot with all the rows that exist for the start of `tokens`, up to `most` of them. */
  follow(slot: number, tokens: readonly number[], most: number): number[] {
    const path = this.pathOf(slot);
    let kept = 0;
    while (kept < most && kept < path.length && this.#token[path[kept]] === tokens[kept]) kept++;
    this.#cut(path, kept);
    while (path.length < most) {
      const row = this.rowAfter(path, tokens[path.length]);
      if (row === undefined) break;
      this.hold(path, row);
    }
    return path;
  }

  /** The newest, if there are several. */
  rowAfter(path: readonly number[], token: number): number | undefined {
    let row = this.#firstChild[this.#endOf(path)];
    while (row !== NONE && this.#token[row] !== token) row = this.#nextSibling[row];
    return row === NONE ? undefined : row;
  }

  hold(path: number[], row: number): void {
    this.#holders[row]++;
    path.push(row);
  }

  /** Adds a row, which the caller must fill. Without a token, it is for one that the device has yet to draw. */
  append(path: number[], token = NONE): number {
    const row = this.#free.pop() ?? this.#neverUsed++;
    const parent = this.#endOf(path);
    this.#token[row] = token;
    this.#nextSibling[row] = this.#firstChild[parent];
    this.#firstChild[parent] = row;
    this.hold(path, row);
    return row;
  }

  /** Names the tokens of the path's last rows. A slot that drew what another has gives up its own rows for the other's. */
  name(path: number[], tokens: readonly number[]): void {
    const first = path.length - tokens.length;
    const twin = tokens.length ? this.rowAfter(path.slice(0, first), tokens[0]) : undefined;
    const shared: number[] = [];
    for (let row = twin; row !== undefined; row = this.rowAfter(shared, tokens[shared.length])) shared.push(row);
    if (shared.length < tokens.length) return tokens.forEach((token, i) => (this.#token[path[first + i]] = token));
    this.#cut(path, first);
    for (const row of shared) this.hold(path, row);
  }

  keepOnly(slots: ReadonlySet<number>): void {
    for (const [slot, path] of this.#paths) if (!slots.has(slot)) this.#cut(path, 0);
  }

  #endOf(path: readonly number[]): number {
    return path.length ? path[path.length - 1] : this.capacity;
  }

  #cut(path: number[], length: number): void {
    while (path.length > length) {
      const row = path.pop()!;
      if (--this.#holders[row] > 0) continue;
      const parent = this.#endOf(path);
      let before = this.#firstChild[parent];
      if (before === row) this.#firstChild[parent] = this.#nextSibling[row];
      else {
        while (this.#nextSibling[before] !== row) before = this.#nextSibling[before];
        this.#nextSibling[before] = this.#nextSibling[row];
      }
      this.#free.push(row);
    }
  }
}
