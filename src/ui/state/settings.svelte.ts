import type { Policies } from '../../algorithms/instructions/revision.ts';
import type { Method } from '../../algorithms/method.ts';
import { algorithmNamed, ALGORITHMS } from '../../algorithms/registry.ts';
import { agentsOf } from '../../core/env.ts';
import { isPluginEnv, pluginEnvironment } from '../../envs/plugin.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { DeviceChoice } from '../../kernels/adapter.ts';
import { OPEN_ENDED, parseConfig, type Config } from '../../training/config/config.ts';
import { valueAt, withSetting, withSettings } from '../../training/config/edits.ts';
import { inheritedSettings } from '../../training/config/inherited.ts';
import { formFaults, type FormFault } from '../../training/config/form-faults.ts';
import { takesOwnLoss } from '../../training/config/own-loss.ts';
import { algorithmsFor, partsUsed, withoutIdlePlugin } from '../../training/config/plugin-use.ts';
import { FIRST_PRESET, PLUGIN_PRESET, presetConfig, PRESETS } from '../../training/config/presets.ts';
import { chatRoles, policyKind } from '../../training/config/roles.ts';
import { describeDifference, differences, nearestPreset } from '../../training/config/settings-fields.ts';
import { roomFor } from '../../training/cost/context-length.ts';
import { Kept, KeptLarge } from './kept.svelte.ts';
import {
  filesSchema,
  FIRST_SHARING,
  storedDraftSchema,
  toStore,
  type Draft,
  type Loaded,
  type OwnCode,
} from './stored-draft.ts';
import { toasts } from './toasts.svelte.ts';

const FIRST_DRAFT = presetConfig(FIRST_PRESET);

export const PLUGIN_SETTING = 'plugin.settings.';

/** What the next run will use. Each tab has its own, and a new tab starts from the latest. */
class Settings {
  preset = $state(FIRST_PRESET);
  device = $state<DeviceChoice>('auto');
  /** The share of the time to compute for. */
  effort = $state(1);
  /** Has a config's shape, but holds whatever was typed. */
  draft = $state.raw(FIRST_DRAFT);
  ownCode = $state.raw<OwnCode>();
  /** What a person has written, by agent. */
  #policies = $state.raw<Policies>({});
  /** The settings of each algorithm that was chosen earlier, for when it is chosen again. */
  earlierAlgorithms = $state.raw<Draft['earlierAlgorithms']>({});
  /** The run whose weights the next one begins with. */
  from = $state.raw<Draft['from']>();
  /** What the link that filled in these settings held. */
  linkNote = $state<string>();
  /** Why the link in the address could not be opened. */
  linkFault = $state<string>();
  /** From a link for a class: the paths of the only settings to show. */
  controls = $state.raw<string[]>();
  sharing = $state.raw(FIRST_SHARING);
  readonly #files = new KeptLarge('draft files', filesSchema, {});
  /** The files from before a reload are back. */
  readonly loaded = this.#files.loaded;

  /** `fault` is the first of `faults`, with the name of its field. */
  readonly checked: { config?: Config; fault?: string; faults?: FormFault[] } = $derived.by(() => {
    try {
      return { config: withoutIdlePlugin(this.#completed(this.draft)) };
    } catch (error) {
      const faults = formFaults(error, this.draft);
      return { fault: faults[0].summary, faults };
    }
  });

  constructor() {
    const kept = new Kept<Draft | null>('draft', storedDraftSchema, null, { perTab: true });
    if (kept.current) this.#restore(kept.current);
    let isChanged = false;
    $effect.root(() => {
      $effect(() => {
        const stored = toStore(this.#whole);
        // Merely opening a tab must not replace what another one has stored.
        if (isChanged) kept.current = stored;
        isChanged = true;
      });
    });
  }

  /** By the environment's setting that holds each. They outlast a change of preset, as the plugin and policies do. */
  get files(): Record<string, Loaded | undefined> {
    return this.#files.current;
  }

  get isUntouched(): boolean {
    const hasOwnWork = [this.ownCode, this.from, ...Object.values(this.files), ...Object.values(this.policies)].some(
      Boolean,
    );
    return !hasOwnWork && JSON.stringify(this.draft) === JSON.stringify(FIRST_DRAFT);
  }

  get #whole(): Draft {
    const { preset, device, effort, draft, ownCode, policies, earlierAlgorithms, from, linkNote, controls, sharing } =
      this;
    return { preset, device, effort, draft, ownCode, policies, earlierAlgorithms, from, linkNote, controls, sharing };
  }

  /** The preset as it is for the chosen algorithm and environment. */
  get baseline(): Config {
    return this.#presetFor(this.draft.algorithm.name, this.draft.env.name);
  }

  /** The settings as typed, or the preset's while they are not valid. */
  get usable(): Config {
    return this.checked.config ?? this.baseline;
  }

  /** Where they depart from the preset. A chat model that is kept from an earlier preset counts only if it has a role. */
  get edits(): { path: string; value: unknown }[] {
    const hasChat = chatRoles(this.usable).length > 0;
    return differences(this.usable, this.baseline).filter(({ path }) => hasChat || !path.startsWith('chat.'));
  }

  /** The plugin's own settings, as far as they are known. */
  get pluginValues(): NonNullable<OwnCode['defaults']> {
    return { ...this.ownCode?.defaults, ...this.ownCode?.plugin.settings };
  }

  /** The preset, and what was changed. */
  get summary(): string {
    const config = this.usable;
    const edits = this.edits.map(describeDifference);
    const own = partsUsed(config).filter((part) => ['reward', 'loss', 'environment'].includes(part));
    return [
      this.preset,
      ...edits,
      this.#filesFor(config).map(([, { source }]) => source),
      own.map((part) => `${part} of ${config.plugin?.name}`),
    ]
      .flat()
      .join(', ');
  }

  get algorithms(): Method[] {
    return [...algorithmsFor(this.ownCode?.parts ?? []).map((name) => algorithmNamed(name)), ...ALGORITHMS];
  }

  /** What choosing this algorithm would give. It throws if that is not valid. */
  configFor(algorithm: string): Config {
    return this.#completed(algorithm === this.draft.algorithm.name ? this.draft : this.#draftFor(algorithm));
  }

  faultAt(path: string): string | undefined {
    return this.checked.faults?.find(({ paths }) => paths.includes(path))?.reason;
  }

  /** The chat model stays. The algorithm stays only between two presets of one environment that were made for none. */
  choosePreset(name: string): void {
    const own = presetConfig(name);
    const { algorithm, env, cast, chat } = this.draft;
    const keeps = !PRESETS[name].algorithm && !PRESETS[this.preset].algorithm && own.env.name === env.name;
    const fresh = keeps ? presetConfig(name, algorithm.name) : own;
    this.draft = { ...fresh, cast, chat: { ...chat, thinking: fresh.chat.thinking } };
    this.preset = name;
    this.earlierAlgorithms = {};
    this.from = undefined;
    this.linkNote = undefined;
    this.makeRoom();
  }

  /** A card is easily pressed just to look, so changed settings that it replaces can be had back. */
  choosePresetUndoably(name: string, title: string): void {
    if (this.edits.length === 0 && !this.checked.fault) this.choosePreset(name);
    else this.undoably(`“${title}” has replaced the settings that you changed.`, () => this.choosePreset(name));
  }

  reset(): void {
    this.undoably('The settings are the preset’s again.', () => {
      this.draft = this.baseline;
      this.from = undefined;
      this.earlierAlgorithms = {};
      this.linkNote = undefined;
      this.makeRoom();
    });
  }

  setFile(setting: string, loaded?: Loaded): void {
    this.#files.current = { ...this.files, [setting]: loaded };
    this.makeRoom();
  }

  /** For the longest texts of the files in use. */
  makeRoom(): void {
    if (this.checked.config) this.draft = withSettings(this.draft, roomFor(this.checked.config)) as Config;
  }

  /** A whole config, from a link or a stored run. Without a preset that is still known, the nearest labels it. The files of `omitted` settings stay. */
  load(config: Config, preset?: string, omitted: readonly string[] = []): void {
    const { plugin, ...rest } = config;
    const { content = [] } = environmentNamed(config.env.name);
    const env = Object.fromEntries(
      Object.entries(config.env).filter(([key]) => !content.includes(key)),
    ) as Config['env'];
    this.preset = preset !== undefined && Object.hasOwn(PRESETS, preset) ? preset : nearestPreset(config);
    this.draft = { ...rest, env, policies: {} };
    this.#policies = config.policies;
    this.from = undefined;
    this.earlierAlgorithms = {};
    this.linkNote = undefined;
    this.ownCode = plugin && { plugin, parts: partsUsed(config) };
    for (const setting of content.filter((some) => !omitted.includes(some))) {
      const value = valueAt(config.env, setting) as { source?: string } | undefined;
      this.#files.current = {
        ...this.files,
        [setting]: value && { source: value.source ?? `its own ${setting}`, value },
      };
    }
  }

  /** The settings of a run, without the budget that an experiment gave it. The draft that they replace can be had back. */
  copyFrom(config: Config, preset: string | undefined, message: string): void {
    this.undoably(message, () => {
      this.load(config, preset);
      if (config.iterations !== OPEN_ENDED) return;
      const { iterations, budget } = this.baseline;
      this.draft = { ...this.draft, iterations, budget };
    });
  }

  /** The next run begins with this one's weights and settings, without the curriculum that it has been through. */
  startFrom(from: NonNullable<Draft['from']>, config: Config, preset?: string): void {
    const inherited = withSettings({ ...config, curriculum: [] }, inheritedSettings(config, config)) as Config;
    this.copyFrom(inherited, preset, `The next run starts from the weights of ${from.name}.`);
    this.from = from;
  }

  undoably(message: string, change: () => void): void {
    const earlier = this.#whole;
    const { files } = this;
    change();
    toasts.offerUndo(message, () => {
      this.#restore(earlier);
      this.#files.current = files;
    });
  }

  /** Every part of it that can be used at once is. */
  usePlugin(code: OwnCode): void {
    if (!(this.preset === PLUGIN_PRESET && code.parts.includes('environment'))) this.dropPlugin();
    else this.#dropPluginAlgorithm();
    this.ownCode = code;
    if (code.parts.includes('environment') && !isPluginEnv(this.draft.env)) {
      this.chooseEnvironment(pluginEnvironment.name);
    }
    const [algorithm] = algorithmsFor(code.parts);
    if (algorithm) this.chooseAlgorithm(algorithm);
    else if (code.parts.includes('loss') && !takesOwnLoss(this.draft)) this.chooseAlgorithm('grpo');
  }

  dropPlugin(): void {
    const own = presetConfig(this.preset);
    this.#dropPluginAlgorithm();
    if (isPluginEnv(own.env)) this.choosePreset(FIRST_PRESET);
    else if (isPluginEnv(this.draft.env)) this.chooseEnvironment(own.env.name);
    this.ownCode = undefined;
  }

  chooseAlgorithm(name: string): void {
    const { algorithm } = this.draft;
    this.earlierAlgorithms = { ...this.earlierAlgorithms, [algorithm.name]: algorithm };
    this.draft = this.#draftFor(name);
  }

  chooseEnvironment(name: string): void {
    const { env, curriculum } = this.#presetFor(this.draft.algorithm.name, name);
    this.draft = { ...this.draft, env, curriculum };
    this.makeRoom();
  }

  get policies(): Policies {
    return this.#policies;
  }

  editPolicies(policies: Policies): void {
    this.#policies = { ...this.#policies, ...policies };
  }

  set(path: string, value: unknown): void {
    if (this.ownCode && path.startsWith(PLUGIN_SETTING)) {
      const { plugin } = this.ownCode;
      const own = { ...plugin.settings, [path.slice(PLUGIN_SETTING.length)]: value } as typeof plugin.settings;
      this.ownCode = { ...this.ownCode, plugin: { ...plugin, settings: own } };
    } else this.draft = withSetting(this.draft, path, value) as Config;
  }

  #dropPluginAlgorithm(): void {
    if (ALGORITHMS.some(({ name }) => name === this.draft.algorithm.name)) return;
    this.chooseAlgorithm(presetConfig(this.preset).algorithm.name);
  }

  #restore({ policies, from, ...rest }: Draft): void {
    Object.assign(this, rest, { from });
    this.#policies = policies;
  }

  /** Keeps what a person has changed outside the algorithm's own settings. */
  #draftFor(algorithm: string): Config {
    const edits = differences(this.draft, this.baseline).filter(({ path }) => !path.startsWith('algorithm.'));
    const own = this.#presetFor(algorithm, this.draft.env.name);
    const fresh = { ...own, algorithm: this.earlierAlgorithms[algorithm] ?? own.algorithm, cast: this.draft.cast };
    return withSettings(
      fresh,
      edits.map(({ path, value }) => [path, value]),
    ) as Config;
  }

  #filesFor({ env }: Config): [setting: string, Loaded][] {
    const { content = [] } = environmentNamed(env.name);
    return content.filter((setting) => this.files[setting]).map((setting) => [setting, this.files[setting]!]);
  }

  #completed(draft: Config): Config {
    const whole = withSettings(
      draft,
      this.#filesFor(draft).map(([setting, { value }]) => [`env.${setting}`, value]),
    );
    const config = parseConfig({ ...whole, plugin: this.ownCode?.plugin }, 'Settings');
    const agents = agentsOf(environmentNamed(config.env.name), config.env);
    const playing = Object.entries(this.#policies).filter(([agent]) => agents.includes(agent));
    return policyKind(config) === 'chat' ? { ...config, policies: Object.fromEntries(playing) } : config;
  }

  #presetFor(algorithm: string, env: string): Config {
    return parseConfig(withSetting(presetConfig(this.preset, algorithm), 'env.name', env), 'Settings');
  }
}

export const settings = new Settings();
