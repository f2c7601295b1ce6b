/** BEACON and ROSA on a made-up batch: the device's path, transfers included, beside the plain function. */
import { assignCredit } from '../algorithms/credit/assign.ts';
import type { Credit } from '../algorithms/credit/estimator.ts';
import { algorithmNamed, estimatorOf } from '../algorithms/registry.ts';
import { range } from '../core/arrays.ts';
import type { Trajectory } from '../core/episode.ts';
import { Random } from '../core/random.ts';
import type { Device } from '../kernels/device.ts';
import type { Trial } from './work.ts';

const STEPS = 25;
const GROUP_SIZE = 8;
const WEIGHTS = [0.5, 0.3, 0.2];

export function madeUpBatch(steps: number): Trajectory[] {
  const random = new Random('advantages');
  return range(steps / STEPS).map((i) => ({
    group: String(Math.floor(i / GROUP_SIZE)),
    rewards: WEIGHTS.map(() => random.between(0, 8) / 8),
    steps: range(STEPS).map((t) => ({
      stateKey: '',
      reward: Number(t === STEPS - 1 && random.chance(0.4)),
      milestone: random.chance(0.1),
    })),
  }));
}

/** Without a device, the plain function. */
export function advantagesTrial(batch: Trajectory[], device?: Device): Trial {
  async function creditOf(name: string): Promise<Credit> {
    const method = algorithmNamed(name);
    const params = method.settings.parse({ name });
    return assignCredit({ estimator: estimatorOf(method)!, params, scoring: { floor: 0, weights: WEIGHTS } }, batch, {
      device,
    });
  }
  return {
    async step() {
      const credits = [await creditOf('beacon'), await creditOf('rosa')];
      return credits.flatMap(({ advantages }) => advantages.slice(-GROUP_SIZE).flat());
    },
  };
}
