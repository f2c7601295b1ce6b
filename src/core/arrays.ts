export function range(count: number): number[] {
  // Several times faster than `Array.from`, and it is called in every inner loop.
  const values = [];
  for (let i = 0; i + 1 <= count; i++) values.push(i);
  return values;
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** 0 for an empty list. */
export function mean(values: readonly number[]): number {
  return values.length ? sum(values) / values.length : 0;
}

/** With Bessel's correction. 0 for fewer than two values. */
export function variance(values: readonly number[]): number {
  const average = mean(values);
  return values.length < 2 ? 0 : sum(values.map((value) => (value - average) ** 2)) / (values.length - 1);
}

export function dot(a: readonly number[], b: readonly number[]): number {
  return sum(a.map((value, i) => value * b[i]));
}

/** Scaled to add up to 1. */
export function shares(weights: readonly number[]): number[] {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Numbers ids by when each is first met. `indexOf` ends up with them in that order. */
export function renumber(ids: readonly number[], indexOf: Map<number, number>): number[] {
  return ids.map((id) => indexOf.get(id) ?? indexOf.set(id, indexOf.size).size - 1);
}

/** Consecutive runs of items whose sizes add up to at most `budget`. An item over the budget stands alone. */
export function chunk<T>(items: readonly T[], budget: number, sizeOf: (item: T) => number = () => 1): T[][] {
  const chunks: T[][] = [];
  let used = Infinity;
  for (const item of items) {
    const size = sizeOf(item);
    if (used + size > budget) {
      chunks.push([]);
      used = 0;
    }
    chunks[chunks.length - 1].push(item);
    used += size;
  }
  return chunks;
}

/** Ragged lists as kernels read them: list i is `items[starts[i]]` up to `items[starts[i + 1]]`. */
export function flattenLists(lists: readonly (readonly number[])[]): { starts: Int32Array; items: Int32Array } {
  const starts = new Int32Array(lists.length + 1);
  lists.forEach((list, i) => (starts[i + 1] = starts[i] + list.length));
  const items = new Int32Array(starts[lists.length]);
  let next = 0;
  for (const list of lists) for (const item of list) items[next++] = item;
  return { starts, items };
}
