function mix(state: number): number {
  state = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  state = Math.imul(state ^ (state >>> 15), 0x735a2d97);
  return (state ^ (state >>> 15)) >>> 0;
}

/**
 * A 32-bit seed for one purpose, such as `deriveSeed(seed, 'task', iteration, index)`.
 * Every random draw of a run starts from such a seed, so a checkpoint needs no generator state.
 */
export function deriveSeed(...parts: (string | number)[]): number {
  const text = parts.join('/');
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = mix(hash + text.charCodeAt(i) + 0x9e3779b9);
  return hash;
}

/** SplitMix32. */
export class Random {
  #state: number;

  constructor(...parts: (string | number)[]) {
    this.#state = deriveSeed(...parts);
  }

  /** In [0, 1), with 24 bits so that it stays below 1 as an f32. */
  uniform(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    return (mix(this.#state) >>> 8) / 2 ** 24;
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  /** Both ends included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.uniform() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.uniform() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)];
  }

  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T {
    const weights = items.map(weightOf);
    let left = this.uniform() * weights.reduce((total, weight) => total + weight, 0);
    return items.find((_, i) => (left -= weights[i]) < 0) ?? items[items.length - 1];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.between(0, i);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }
}
