import type { Policies } from '../../algorithms/langmarl/team.ts';
import { agentsOf } from '../../core/env.ts';
import { messageOf } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { twentyQuestions } from '../../envs/twenty-questions/index.ts';
import type { Table } from '../../envs/twenty-questions/table.ts';
import type { DeviceChoice } from '../../kernels/open-device.ts';
import { withSetting } from '../../training/config-edits.ts';
import { parseConfig, type Config } from '../../training/config.ts';
import { DEFAULT_PRESET, presetConfig, PRESETS } from '../../training/presets.ts';
import { policyKind } from '../../training/roles.ts';
import { differences } from '../../training/settings-fields.ts';

/** What the next run will use. */
class Settings {
  preset = $state(DEFAULT_PRESET);
  device = $state<DeviceChoice>('auto');
  /** Has a config's shape, but holds whatever was typed. */
  draft = $state.raw(presetConfig(DEFAULT_PRESET));
  /** A person's own table for 20 Questions. It outlasts a change of preset. */
  ownTable = $state.raw<{ source: string; table: Table }>();
  /** What a person has written, by agent. It outlasts a change of preset too. */
  #policies = $state.raw<Policies>({});
  readonly table = $derived(this.draft.env.name === twentyQuestions.name ? this.ownTable : undefined);

  readonly checked: { config?: Config; fault?: string } = $derived.by(() => {
    try {
      const whole = this.table ? withSetting(this.draft, 'env.table', this.table.table) : this.draft;
      const config = parseConfig(whole, 'Settings');
      const agents = agentsOf(environmentNamed(config.env.name), config.env);
      const playing = Object.entries(this.#policies).filter(([agent]) => agents.includes(agent));
      return { config: policyKind(config) === 'chat' ? { ...config, policies: Object.fromEntries(playing) } : config };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });

  /** The preset as it is for the chosen algorithm and environment. */
  get baseline(): Config {
    return this.#presetFor(this.draft.algorithm.name, this.draft.env.name);
  }

  /** The settings as typed, or the preset's while they are not valid. */
  get usable(): Config {
    return this.checked.config ?? this.baseline;
  }

  /** A preset that was made for one algorithm brings it along. Others keep the chosen one, within an environment. */
  choosePreset(name: string): void {
    const own = presetConfig(name);
    const keeps = !PRESETS[name].algorithm && own.env.name === this.draft.env.name;
    this.draft = keeps ? presetConfig(name, this.draft.algorithm.name) : own;
    this.preset = name;
  }

  reset(): void {
    this.draft = this.baseline;
  }

  /** Keeps what a person has changed outside the algorithm's own settings. */
  chooseAlgorithm(name: string): void {
    const edits = differences(this.draft, this.baseline).filter(({ path }) => !path.startsWith('algorithm.'));
    this.draft = { ...this.#presetFor(name, this.draft.env.name), cast: this.draft.cast };
    for (const { path, value } of edits) this.set(path, value);
  }

  chooseEnvironment(name: string): void {
    this.set('env', this.#presetFor(this.draft.algorithm.name, name).env);
  }

  editPolicies(policies: Policies): void {
    this.#policies = { ...this.#policies, ...policies };
  }

  set(path: string, value: unknown): void {
    this.draft = withSetting(this.draft, path, value) as Config;
  }

  #presetFor(algorithm: string, env: string): Config {
    return parseConfig(withSetting(presetConfig(this.preset, algorithm), 'env.name', env), 'Settings');
  }
}

export const settings = new Settings();
