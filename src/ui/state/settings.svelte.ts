import type { Policies } from '../../algorithms/instructions/revision.ts';
import type { Method } from '../../algorithms/method.ts';
import { algorithmNamed, ALGORITHMS } from '../../algorithms/registry.ts';
import { agentsOf } from '../../core/env.ts';
import { messageOf } from '../../core/errors.ts';
import { isPluginEnv, pluginEnvironment } from '../../envs/plugin.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { DeviceChoice } from '../../kernels/adapter.ts';
import type { Part, PluginSettings } from '../../plugins/settings.ts';
import { OPEN_ENDED, parseConfig, type Config } from '../../training/config/config.ts';
import { valueAt, withSetting, withSettings } from '../../training/config/edits.ts';
import { algorithmsFor, partsUsed, withoutIdlePlugin } from '../../training/config/plugin-use.ts';
import { DEFAULT_PRESET, presetConfig, PRESETS } from '../../training/config/presets.ts';
import { policyKind } from '../../training/config/roles.ts';
import { differences, nearestPreset } from '../../training/config/settings-fields.ts';
import { roomFor } from '../../training/cost/context-length.ts';
import { toasts } from './toasts.svelte.ts';

interface OwnCode {
  plugin: PluginSettings;
  parts: Part[];
  /** Its exported settings, where it has been run. */
  defaults?: PluginSettings['settings'];
}

/** What a person's files were read into. */
interface Loaded {
  source: string;
  value: object;
}

const FIRST_DRAFT = presetConfig(DEFAULT_PRESET);

/** What the next run will use. */
class Settings {
  preset = $state(DEFAULT_PRESET);
  device = $state<DeviceChoice>('auto');
  /** The share of the time to compute for. */
  effort = $state(1);
  /** Has a config's shape, but holds whatever was typed. */
  draft = $state.raw(FIRST_DRAFT);
  /** By the environment's setting that holds each. They outlast a change of preset, as the next two do. */
  files = $state.raw<Record<string, Loaded | undefined>>({});
  ownCode = $state.raw<OwnCode>();
  /** What a person has written, by agent. */
  #policies = $state.raw<Policies>({});
  /** What came of opening a link. */
  linkMessage = $state.raw<{ text: string; isFault?: boolean }>();
  /** From a link for a class: the paths of the only settings to show. */
  controls = $state.raw<string[]>();

  readonly checked: { config?: Config; fault?: string } = $derived.by(() => {
    try {
      return { config: withoutIdlePlugin(this.#completed(this.draft)) };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });

  get isUntouched(): boolean {
    return this.draft === FIRST_DRAFT;
  }

  /** The preset as it is for the chosen algorithm and environment. */
  get baseline(): Config {
    return this.#presetFor(this.draft.algorithm.name, this.draft.env.name);
  }

  /** The settings as typed, or the preset's while they are not valid. */
  get usable(): Config {
    return this.checked.config ?? this.baseline;
  }

  /** The preset, and what was changed. */
  get summary(): string {
    const config = this.usable;
    const edits = differences(config, this.baseline).map(({ path, value }) => `${path} ${value}`);
    const own = partsUsed(config).filter((part) => part === 'reward' || part === 'environment');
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

  /** A preset that was made for one algorithm brings it along. Others keep the chosen one, within an environment. */
  choosePreset(name: string): void {
    const own = presetConfig(name);
    const keeps = !PRESETS[name].algorithm && own.env.name === this.draft.env.name;
    this.draft = keeps ? presetConfig(name, this.draft.algorithm.name) : own;
    this.preset = name;
    this.makeRoom();
  }

  reset(): void {
    this.draft = this.baseline;
    this.makeRoom();
  }

  setFile(setting: string, loaded?: Loaded): void {
    this.files = { ...this.files, [setting]: loaded };
    this.makeRoom();
  }

  /** For the longest texts of the files in use. */
  makeRoom(): void {
    if (this.checked.config) this.draft = withSettings(this.draft, roomFor(this.checked.config)) as Config;
  }

  /** A whole config, from a link or a stored run. Without a preset that is still known, the nearest labels it. */
  load(config: Config, preset?: string): void {
    const { plugin, ...rest } = config;
    const { content = [] } = environmentNamed(config.env.name);
    const env = Object.fromEntries(
      Object.entries(config.env).filter(([key]) => !content.includes(key)),
    ) as Config['env'];
    this.preset = preset !== undefined && Object.hasOwn(PRESETS, preset) ? preset : nearestPreset(config);
    this.draft = { ...rest, env, policies: {} };
    this.#policies = config.policies;
    this.ownCode = plugin && { plugin, parts: partsUsed(config) };
    for (const setting of content) {
      const value = valueAt(config.env, setting) as { source?: string } | undefined;
      this.files = { ...this.files, [setting]: value && { source: value.source ?? `its own ${setting}`, value } };
    }
  }

  /** The settings of a run, without the budget that an experiment gave it. The draft that they replace can be had back. */
  copyFrom(config: Config, preset: string | undefined, message: string): void {
    const earlier = { draft: this.draft, preset: this.preset, files: this.files, ownCode: this.ownCode };
    const policies = this.#policies;
    this.load(config, preset);
    if (config.iterations === OPEN_ENDED) {
      const { iterations, budget } = this.baseline;
      this.draft = { ...this.draft, iterations, budget };
    }
    toasts.offerUndo(message, () => {
      Object.assign(this, earlier);
      this.#policies = policies;
    });
  }

  /** Every part of it that can be used at once is. */
  usePlugin(code: OwnCode): void {
    this.dropPlugin();
    this.ownCode = code;
    if (code.parts.includes('environment')) this.chooseEnvironment(pluginEnvironment.name);
    const [algorithm] = algorithmsFor(code.parts);
    if (algorithm) this.chooseAlgorithm(algorithm);
  }

  dropPlugin(): void {
    const own = presetConfig(this.preset);
    if (!ALGORITHMS.some(({ name }) => name === this.draft.algorithm.name)) this.chooseAlgorithm(own.algorithm.name);
    if (isPluginEnv(this.draft.env)) this.chooseEnvironment(own.env.name);
    this.ownCode = undefined;
  }

  chooseAlgorithm(name: string): void {
    this.draft = this.#draftFor(name);
  }

  chooseEnvironment(name: string): void {
    this.set('env', this.#presetFor(this.draft.algorithm.name, name).env);
    this.makeRoom();
  }

  editPolicies(policies: Policies): void {
    this.#policies = { ...this.#policies, ...policies };
  }

  set(path: string, value: unknown): void {
    this.draft = withSetting(this.draft, path, value) as Config;
  }

  /** Keeps what a person has changed outside the algorithm's own settings. */
  #draftFor(algorithm: string): Config {
    const edits = differences(this.draft, this.baseline).filter(({ path }) => !path.startsWith('algorithm.'));
    const fresh = { ...this.#presetFor(algorithm, this.draft.env.name), cast: this.draft.cast };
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
