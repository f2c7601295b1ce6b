/** The next run's policies, and the files that hold them. */
import type { Policies } from '../../algorithms/instructions/revision.ts';
import type { EnvSettings } from '../../core/env.ts';
import { InputError, quote } from '../../core/errors.ts';
import { readFileText } from '../../core/parse.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { presetConfig, PRESETS } from '../../training/config/presets.ts';
import { policyKind } from '../../training/config/roles.ts';
import { MAX_POLICIES_BYTES, readPolicies, startingPolicies } from '../../training/files/text-policies.ts';
import { settings } from '../state/settings.svelte.ts';
import { toasts } from '../state/toasts.svelte.ts';

/** A wrong setting elsewhere, such as an address, changes nothing about who plays. */
function draftEnv(): EnvSettings {
  const { env } = settings.draft;
  return (
    settings.checked.config?.env ?? environmentNamed(env.name).settings.safeParse(env).data ?? settings.baseline.env
  );
}

const agentsIn = (env: EnvSettings): string[] => Object.keys(startingPolicies({ env, policies: {} }));

const isNamed = (agent: string, name: string): boolean => agent.toLowerCase() === name.trim().toLowerCase();

/** One for each agent that plays. */
export function draftPolicies(): Policies {
  const first = startingPolicies({ env: draftEnv(), policies: {} });
  return Object.fromEntries(Object.entries(first).map(([agent, text]) => [agent, settings.policies[agent] ?? text]));
}

/** Agents that `policies` does not name keep their text. It throws if it names one who does not play. */
export function adoptPolicies(policies: Policies, source: string): void {
  const earlier = draftPolicies();
  const named = Object.entries(startingPolicies({ env: draftEnv(), policies })).filter(([agent]) =>
    Object.keys(policies).some((name) => isNamed(agent, name)),
  );
  if (named.length === 0) throw new InputError(`${source} holds no policy. Give it a text for an agent.`);
  settings.editPolicies(Object.fromEntries(named));
  const agents = new Intl.ListFormat('en').format(named.map(([agent]) => agent));
  toasts.offerUndo(`The instructions for ${agents} are now those of ${source}.`, () => settings.editPolicies(earlier));
}

export const policiesIn = async (file: File): Promise<Policies> =>
  readPolicies(await readFileText(file, MAX_POLICIES_BYTES), file.name);

const playIn = (env: EnvSettings, policies: Policies): boolean =>
  Object.keys(policies).every((name) => agentsIn(env).some((agent) => isNamed(agent, name)));

export const playInDraft = (policies: Policies): boolean => playIn(draftEnv(), policies);

/** The card may be far down the page, and not yet loaded, when a file is dropped. */
export const droppedPolicies = $state({ areUnseen: false });

/** If the next run has no use for them, it becomes the first preset that has. */
export async function openDroppedPolicies(file: File): Promise<void> {
  const policies = await policiesIn(file);
  if (policyKind(settings.draft) !== 'chat' || !playInDraft(policies)) {
    const preset = Object.keys(PRESETS).find((name) => {
      const config = presetConfig(name);
      return policyKind(config) === 'chat' && playIn(config.env, policies);
    });
    if (!preset) {
      const names = Object.keys(policies).map((name) => quote(name));
      throw new InputError(
        `${file.name} has policies for ${names.join(', ')}, who play together in no preset. Choose their environment and a method that learns instructions, and drop it again.`,
      );
    }
    settings.undoably(`The next run is now of the preset ${preset}, in which those agents play.`, () =>
      settings.choosePreset(preset),
    );
  }
  adoptPolicies(policies, file.name);
  droppedPolicies.areUnseen = true;
}
