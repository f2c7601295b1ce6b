/** Countdown: combine all the numbers, two at a time, to make the target. */
import { Random, type Observation, type Rules, type RunState } from 'gymlet/plugin';

export const settings = { count: 3, largest: 15, largestTarget: 20 };

type Task = { kind: string; numbers: number[]; target: number };

const ascending = (numbers: number[]): number[] => numbers.toSorted((a, b) => a - b);

/** Each way to combine two of the numbers, and the numbers that it leaves. */
function movesFrom(numbers: number[]): Map<string, number[]> {
  const moves = new Map<string, number[]>();
  numbers.forEach((a, i) =>
    numbers.slice(0, i).forEach((b, j) => {
      const rest = numbers.filter((_, k) => k !== i && k !== j);
      for (const [sign, result] of Object.entries({ '+': a + b, '-': a - b, '*': a * b })) {
        moves.set(`${result} = ${a} ${sign} ${b}`, ascending([...rest, result]));
      }
    }),
  );
  return moves;
}

/** The curriculum: tasks of two numbers give way to the real ones as the model masters them. */
const easyShare = ({ success }: RunState): number => 1 - 0.95 * (success['2 numbers'] ?? 0);

export const environment: Rules<typeof settings, Task> = {
  briefing: () => 'Combine two numbers at a time until one is left, which must be the target.',

  task({ count, largest, largestTarget }, split, seed, run) {
    const random = new Random(split, seed);
    const size = split === 'train' && random.chance(easyShare(run)) ? 2 : count;
    for (;;) {
      const numbers = ascending(Array.from({ length: size }, () => random.between(1, largest)));
      // One set of numbers in five is held out, whatever its target.
      if (size > 2 && new Random(...numbers).chance(0.2) !== (split === 'heldOut')) continue;
      let left = numbers;
      while (left.length > 1) left = random.pick([...movesFrom(left).values()]);
      if (left[0] < 1 || left[0] > largestTarget) continue;
      return { kind: `${size} numbers`, numbers, target: left[0] };
    }
  },

  create() {
    let numbers: number[];
    let target: number;
    const see = (): Observation => ({
      text: `${numbers.join(' ')} make ${target}`,
      actions: [...movesFrom(numbers).keys()],
    });
    return {
      reset(task) {
        ({ numbers, target } = task);
        return see();
      },
      step(action) {
        const next = movesFrom(numbers).get(action);
        numbers = next ?? numbers;
        const done = numbers.length === 1;
        const success = done && numbers[0] === target;
        return { observation: see(), reward: Number(success), done, success, valid: Boolean(next) };
      },
    };
  },
};
