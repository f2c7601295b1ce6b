/** Teams of chat agents, which learn in text. */
import type { Preset } from './preset.ts';

/** Every method that rewrites gets the same room for its replies. A small model fills whatever it is given. */
function withBudgets(tokens: number, ofChat: Record<string, unknown>): Preset['tuned'] {
  const advice = { ...ofChat, 'algorithm.adviceTokens': tokens };
  const rewriting = { ...advice, 'algorithm.policyTokens': tokens };
  const critic = { ...rewriting, 'algorithm.noteTokens': tokens };
  return {
    langmarl: critic,
    'langmarl-global': critic,
    textgrad: rewriting,
    reflexion: advice,
    cot: { ...ofChat, 'algorithm.tokens': 2 * tokens },
    react: ofChat,
    'well-written': ofChat,
  };
}

/** `ofChat` is for the methods whose policy is a chat model. */
function teamPreset(task: string, tokens: number, settings: object, ofChat = {}): Preset {
  return {
    description: `${task} A critic credits each in words, and their instructions are rewritten.`,
    algorithm: 'langmarl',
    settings: {
      iterations: 4,
      checkpointEvery: 1,
      chat: { thinking: 0 },
      rollout: { tasks: 1, groupSize: 2, temperature: 0.7 },
      evaluation: { episodes: 8, every: 0 },
      ...settings,
    },
    tuned: withBudgets(tokens, ofChat),
  };
}

/** A model's fitness for the roles is checked on this one. */
export const CHECK_PRESET = 'langmarl-passphrase';

export const TEAM_PRESETS: Record<string, Preset> = {
  'langmarl-maths': teamPreset('Two chat agents add in turn.', 128, {
    env: { name: 'maths', agents: 2, terms: 4, largest: 9 },
    chat: { thinking: 128 },
    rollout: { tasks: 2, groupSize: 2, temperature: 0.7 },
    evaluation: { episodes: 32, every: 0 },
  }),
  'langmarl-overcooked': teamPreset('Two chat agents must serve one soup.', 128, {
    env: { name: 'overcooked', horizon: 60, soups: 1 },
  }),
  'langmarl-pistonball': teamPreset('Five chat agents roll a ball.', 128, {
    env: { name: 'pistonball', agents: 5, rounds: 15 },
  }),
  [CHECK_PRESET]: teamPreset(
    'Four chat agents must each find out which word of a card to say.',
    32,
    {
      iterations: 2,
      env: { name: 'passphrase', agents: 4 },
      evaluation: { episodes: 200, every: 0, temperature: 0 },
    },
    { 'rollout.temperature': 0 },
  ),
};
