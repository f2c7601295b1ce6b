import { range } from '../core/arrays.ts';

export type Scaling =
  | { kind: 'linear'; factor: number }
  | { kind: 'llama3'; factor: number; low: number; high: number; original: number }
  | { kind: 'yarn'; factor: number; fast: number; slow: number; original: number; gain: number };

export interface Rope {
  theta: number;
  scaling?: Scaling;
}

const clamp = (value: number): number => Math.min(1, Math.max(0, value));

/** From 0, for a pair that turns fast enough to be left alone, to 1, for one that is slowed by the whole factor. */
function slowedShare(pair: number, frequency: number, headSize: number, theta: number, scaling: Scaling): number {
  if (scaling.kind === 'linear') return 1;
  if (scaling.kind === 'llama3') {
    const turns = (scaling.original * frequency) / (2 * Math.PI);
    return 1 - clamp((turns - scaling.low) / (scaling.high - scaling.low));
  }
  const pairTurning = (turns: number): number =>
    (headSize * Math.log(scaling.original / (2 * Math.PI * turns))) / (2 * Math.log(theta));
  const first = Math.max(0, Math.floor(pairTurning(scaling.fast)));
  const last = Math.min(headSize - 1, Math.ceil(pairTurning(scaling.slow)));
  return clamp((pair - first) / (last - first || 0.001));
}

/** The positions in which each pair turns by a radian. */
export function ropePeriods(headSize: number, { theta, scaling }: Rope): number[] {
  return range(headSize / 2).map((pair) => {
    const period = theta ** ((2 * pair) / headSize);
    if (!scaling) return period;
    const share = slowedShare(pair, 1 / period, headSize, theta, scaling);
    return period / (1 - share + share / scaling.factor);
  });
}

/** For the `rope` kernel. Computed here, because WGSL promises little precision for the sine of a large angle. */
export function ropeAngles({ headSize, context }: Record<'headSize' | 'context', number>, rope: Rope): Float32Array {
  const gain = rope.scaling?.kind === 'yarn' ? rope.scaling.gain : 1;
  const periods = ropePeriods(headSize, rope);
  const angles = new Float32Array(context * headSize);
  for (let position = 0; position < context; position++) {
    periods.forEach((period, i) => {
      angles[position * headSize + i] = gain * Math.cos(position / period);
      angles[position * headSize + headSize / 2 + i] = gain * Math.sin(position / period);
    });
  }
  return angles;
}
