/** A new run names each model of the hub by its commit, so that it resumes and is measured with the same weights. */
import { chatModelName, chatSettingsFor } from '../../models/chat/settings.ts';
import { isCommit, isModelId, splitId } from '../../models/pretrained/model-cache.ts';
import { baseOfAdapter } from '../../models/pretrained/peft.ts';
import type { PrecisionChoice } from '../../models/pretrained/precision.ts';
import type { Platform } from '../resources.ts';
import type { Config } from './config.ts';
import { withSettings, type Change } from './edits.ts';
import { chatRoles, policyKind } from './roles.ts';

/** The models that a run loads into our engine, by the setting that names each. */
function loadedModels(config: Config): Map<string, string> {
  const { pretrained, cast, chat } = config;
  const models = new Map<string, string>();
  if (policyKind(config) === 'pretrained') {
    models.set('pretrained.model', pretrained.model);
    if (pretrained.adapter) models.set('pretrained.adapter', pretrained.adapter);
  }
  for (const role of chatRoles(config)) {
    const settings = chatSettingsFor(config, role);
    if (settings.provider !== 'engine') continue;
    const isShared = cast[role]?.model === undefined && chat.provider === 'engine';
    models.set(isShared ? 'chat.model' : `cast.${role}.model`, chatModelName(settings));
  }
  return models;
}

/** Whether `earlier` may be what `name` was pinned to. */
function standsFor(earlier: string, name: string): boolean {
  if (earlier === name) return true;
  const { repository, revision = '' } = splitId(name);
  return isModelId(name) && !isCommit(revision) && splitId(earlier).repository === repository;
}

/** Where `auto` had to round the weights, a run keeps to that on any device. */
export function withPinnedPrecision(config: Config, used?: PrecisionChoice): Config {
  const isRounded = config.pretrained.precision === 'auto' && (used === 8 || used === 4);
  return isRounded ? { ...config, pretrained: { ...config.pretrained, precision: used } } : config;
}

/** `stored` is the config with which the same run was begun earlier. Its commits then hold. */
export async function withPinnedModels(
  config: Config,
  platform: Pick<Platform, 'locate'>,
  stored?: Config,
): Promise<Config> {
  async function pin(path: string, name: string): Promise<string | undefined> {
    const files = platform.locate(name);
    const { adapter } = config.pretrained;
    if (path !== 'pretrained.model' || !adapter || !files.pinnedName) return files.pinnedName?.();
    return platform.locate(await baseOfAdapter(name, platform.locate(adapter))).pinnedName?.();
  }
  const changes: Change[] = [];
  for (const [path, name] of loadedModels(config)) {
    const earlier = stored && loadedModels(stored).get(path);
    const pinned = earlier && standsFor(earlier, name) ? earlier : await pin(path, name);
    if (pinned && pinned !== name) changes.push([path, pinned]);
  }
  return withPinnedPrecision(withSettings(config, changes) as Config, stored?.pretrained.precision);
}
