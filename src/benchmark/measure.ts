import type { Work } from './work.ts';

export interface Trial {
  /** Does the work once, waits for it, and returns numbers by which it can be checked. */
  step(): Promise<number[]>;
  close?(): void;
}

export interface Measurement {
  /** The median of the steps. */
  seconds: number;
  /** Of the first two steps. A training step's second loss shows that the gradient and the update agree too. */
  results: number[];
}

export interface Peer {
  name: string;
  /** Undefined if it does not do this work. */
  measure(work: Work): Promise<Measurement | undefined>;
}

/** The first step compiles and is not timed. python/benchmark_peer.py follows the same rule. */
export async function measure(trial: Trial, leastSeconds: number): Promise<Measurement> {
  try {
    const results = await trial.step();
    const times: number[] = [];
    for (let spent = 0; times.length === 0 || spent < leastSeconds; spent += times.at(-1)!) {
      const start = performance.now();
      const result = await trial.step();
      if (times.push((performance.now() - start) / 1000) === 1) results.push(...result);
    }
    return { seconds: times.sort((a, b) => a - b)[times.length >> 1], results };
  } finally {
    trial.close?.();
  }
}

/** Where the two first differ by more than f32's rounding can explain. */
export function disagreement(ours: readonly number[], theirs: readonly number[]): string | undefined {
  const isClose = (a: number, b: number): boolean =>
    Number.isInteger(a) && Number.isInteger(b) ? a === b : Math.abs(a - b) <= 2e-3 * Math.abs(a) + 1e-5;
  const index = ours.findIndex((value, i) => !isClose(value, theirs[i]));
  return index < 0 ? undefined : `its result ${index + 1} is ${theirs[index]}, and ours is ${ours[index]}`;
}
