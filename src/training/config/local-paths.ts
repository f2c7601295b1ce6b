/** A config names a model's folder by its absolute path, which may hold the person's name and means nothing elsewhere. */
import { baseName } from '../../core/parse.ts';
import type { Config } from './config.ts';

const ABSOLUTE_PATH = /^([a-z]:)?[\\/]/i;

const bare = (name: string): string => (ABSOLUTE_PATH.test(name) ? baseName(name.replace(/[\\/]+$/, '')) : name);

/** For whatever leaves the run's folder. Each folder keeps only its own name. */
export function withoutLocalPaths(config: Config): Config {
  const { pretrained, chat, warmStart } = config;
  // A server knows its model by whatever name it was given.
  const cast = Object.entries(config.cast).map(([role, own]) => [
    role,
    own.model && (own.provider ?? chat.provider) === 'engine' ? { ...own, model: bare(own.model) } : own,
  ]);
  return {
    ...config,
    pretrained: { ...pretrained, model: bare(pretrained.model), adapter: bare(pretrained.adapter) },
    warmStart: { ...warmStart, agent: bare(warmStart.agent) },
    chat: chat.provider === 'engine' ? { ...chat, model: bare(chat.model) } : chat,
    cast: Object.fromEntries(cast),
  };
}
