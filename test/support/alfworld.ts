import { AlfworldEnv } from '../../src/envs/alfworld/engine.ts';
import { alfworld } from '../../src/envs/alfworld/index.ts';

export const settingsWith = (changes = {}) => alfworld.settings.parse({ name: 'alfworld', ...changes });

/** Plays a list of commands, or a player until the game ends. */
export function play(game, player, maxSteps = 1000) {
  const env = new AlfworldEnv(maxSteps);
  const opening = env.reset(game);
  const steps = [];
  const over = () =>
    Array.isArray(player) ? steps.length === player.length : steps.at(-1)?.done || steps.at(-1)?.truncated;
  while (!over()) {
    const { text, actions } = steps.at(-1)?.observation ?? opening;
    steps.push(env.step(Array.isArray(player) ? player[steps.length] : player({ text, actions })));
  }
  return {
    opening,
    steps,
    last: steps.at(-1),
    observations: [opening, ...steps.map(({ observation }) => observation)],
  };
}

/** Picks a verb first, so that rare commands are tried. */
export function randomPlayer(random) {
  const verbOf = (action) => action.split(' ')[0];
  return ({ actions }) => {
    const verb = random.pick([...new Set(actions.map(verbOf))]);
    return random.pick(actions.filter((action) => verbOf(action) === verb));
  };
}
