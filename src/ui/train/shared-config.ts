/** What of the draft goes into a link. */
import { environmentNamed } from '../../envs/registry.ts';
import { chatSettings } from '../../models/chat/settings.ts';
import { configSchema, type Config } from '../../training/config/config.ts';
import { valueAt, withSettings } from '../../training/config/edits.ts';
import { chatRoles } from '../../training/config/roles.ts';

/** The environment's settings that hold a person's files. */
export function fileSettingsOf({ env }: Config): string[] {
  return (environmentNamed(env.name).content ?? []).filter((setting) => valueAt(env, setting) !== undefined);
}

/** Without the files of `omitted`, and without the address of a chat model that has no role. */
export function sharedConfig(config: Config, omitted: readonly string[]): Config {
  const shared = withSettings(
    config,
    omitted.map((setting) => [`env.${setting}`, undefined]),
  ) as Config;
  if (!configSchema.safeParse(shared).success) {
    throw new Error('These settings are not valid without your files. Tick the box to put them in the link.');
  }
  return chatRoles(config).length > 0 ? shared : { ...shared, chat: chatSettings.parse({}), cast: {} };
}
