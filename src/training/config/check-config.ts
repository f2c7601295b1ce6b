import type { Config } from './config.ts';
import { withSettings } from './edits.ts';
import { presetConfig } from './presets.ts';
import { CHECK_PRESET } from './team-presets.ts';

const AGENTS = 3;

/** The game on which a model is tried as an actor and a critic. It takes the models of `from`, and nothing else. */
export function checkConfig(from?: Pick<Config, 'chat' | 'cast'>): Config {
  const config = withSettings(presetConfig(CHECK_PRESET), [['env.agents', AGENTS]]) as Config;
  return from ? { ...config, chat: { ...from.chat, thinking: config.chat.thinking }, cast: from.cast } : config;
}
