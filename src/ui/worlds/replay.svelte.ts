import type { Env, Task } from '../../core/env.ts';
import type { Step } from '../../core/episode.ts';

/** A fresh environment after these steps, for a scene to draw. It follows what `given` reads. */
export function replayed<World extends Env<T>, T extends Task>(
  given: () => { world: World; task: T; steps: Pick<Step, 'action'>[] },
): { readonly world?: World } {
  let shown = $state.raw<World>();
  $effect(() => {
    const { world, task, steps } = given();
    let isCurrent = true;
    void (async () => {
      await world.reset(task);
      for (const { action } of steps) await world.step(action);
      if (isCurrent) shown = world;
    })();
    return () => (isCurrent = false);
  });
  return {
    get world() {
      return shown;
    },
  };
}
