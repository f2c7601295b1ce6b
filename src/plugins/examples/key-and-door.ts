/** Find the key, and unlock the door. A note says what the key lies under. */
import type { Observation, Rules } from '../../core/env.ts';
import { Random } from '../../core/random.ts';

export const settings = { places: ['mat', 'vase', 'book', 'chair', 'lamp'] };

type Task = { kind: string; hidden: string };

export const environment: Rules<typeof settings, Task> = {
  briefing: () => 'Find the key, and unlock the door. A note may help.',

  // This world is closed, so held-out tasks are fresh draws. In a larger one, keep some
  // tasks for `split === 'heldOut'`.
  task: ({ places }, split, seed) => ({
    kind: 'escape',
    hidden: new Random(split, seed).pick(places),
  }),

  create({ places }) {
    const state = { hidden: '', hasRead: false, hasKey: false };
    // A tiny model takes each word between spaces as a token.
    const see = (text: string): Observation => ({
      text,
      stateKey: `${state.hasRead} ${state.hasKey}`,
      actions: ['read note', 'unlock door', ...places.map((place) => `lift ${place}`)],
    });
    return {
      reset(task) {
        state.hidden = task.hidden;
        return see('locked room');
      },
      step(action) {
        const finds = !state.hasKey && action === `lift ${state.hidden}`;
        const success = state.hasKey && action === 'unlock door';
        state.hasKey ||= finds;
        state.hasRead ||= action === 'read note';
        const reply =
          action === 'read note'
            ? `try ${state.hidden}`
            : finds
              ? 'key'
              : success
                ? 'free'
                : 'nothing';
        const milestone = finds ? 'key' : success ? 'door' : undefined;
        return {
          observation: see(reply),
          reward: Number(success),
          done: success,
          truncated: false,
          success,
          valid: true,
          milestone,
        };
      },
    };
  },

  // The warm start imitates it. It reads only what the agent reads.
  scriptedPlayer:
    () =>
    ({ text }) =>
      text === 'key'
        ? 'unlock door'
        : text.startsWith('try')
          ? text.replace('try', 'lift')
          : 'read note',
};
