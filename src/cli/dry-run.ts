/** What a run will cost, said before it starts. */
import { InputError } from '../core/errors.ts';
import type { DeviceChoice } from '../kernels/adapter.ts';
import { chatSettingsFor } from '../models/chat/settings.ts';
import type { Config } from '../training/config/config.ts';
import { chatRoles, policyKind } from '../training/config/roles.ts';
import { describeCalls } from '../training/cost/call-estimate.ts';
import { checkAdaptable, describeCost, estimateCost } from '../training/cost/cost-estimate.ts';
import { runsDemand } from '../training/devices/demand.ts';
import { serverNote } from '../training/resources.ts';
import { nodePlatform } from './platform.ts';
import { withDevice } from './resources.ts';

/** A line for each chat server that these runs call, which says whether it gets the key. */
export function serverNotes(configs: readonly Config[]): string[] {
  const models = configs.flatMap((config) => chatRoles(config).map((role) => chatSettingsFor(config, role)));
  const servers = models.filter(({ provider }) => provider === 'openai');
  return [...new Set(servers.map(({ url }) => serverNote(url, nodePlatform())))];
}

export async function dryRun(config: Config, choice: DeviceChoice): Promise<void> {
  const isPretrained = policyKind(config) === 'pretrained';
  const callsChat = chatRoles(config).length > 0;
  if (!isPretrained && !callsChat) {
    throw new InputError(
      '--dry-run is for a run with a chat model or a pretrained model. Add --set pretrained.model=ID_OR_DIR, or leave it out.',
    );
  }
  if (isPretrained) {
    const platform = nodePlatform();
    const files = platform.locate(config.pretrained.model);
    const demand = () => runsDemand([config], 'train', platform);
    const expected = await withDevice({ choice, demand }, (device) => estimateCost(device, files, config));
    if (expected.misfit) throw new InputError(expected.misfit);
    // Of a model on the hub, only the config is fetched.
    if (!files.pinnedName) await checkAdaptable(files);
    console.log(describeCost(files.name, expected));
  }
  if (callsChat) console.log(await describeCalls(config));
  for (const line of serverNotes([config])) console.error(line);
}
