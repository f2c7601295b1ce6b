/** Walk along a corridor to the door that the task names. */
import { Random, type Observation, type Rules } from 'gymlet/plugin';

export const settings = { doors: ['red', 'green', 'blue', 'white'] };

type Task = { order: string[]; wanted: string };

export const environment: Rules<typeof settings, Task> = {
  briefing: () => 'Walk on until you stand at the wanted door, and open it.',

  // Only held-out corridors end with the first colour.
  task({ doors }, split, seed) {
    const random = new Random(split, seed);
    for (;;) {
      const order = random.shuffled(doors);
      if ((order.at(-1) === doors[0]) === (split === 'heldOut')) return { order, wanted: random.pick(doors) };
    }
  },

  create() {
    let task: Task;
    let at = 0;
    const see = (): Observation => ({ text: `want ${task.wanted} at ${task.order[at]}`, actions: ['walk', 'open'] });
    return {
      reset(given) {
        [task, at] = [given, 0];
        return see();
      },
      step(action) {
        if (action === 'walk') at = (at + 1) % task.order.length;
        const success = action === 'open' && task.order[at] === task.wanted;
        return { observation: see(), reward: Number(success), done: action === 'open', success };
      },
    };
  },
};
