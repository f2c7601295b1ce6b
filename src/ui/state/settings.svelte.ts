import { messageOf } from '../../core/errors.ts';
import type { DeviceChoice } from '../../kernels/open-device.ts';
import { parseConfig, withSetting, type Config } from '../../training/config.ts';
import { DEFAULT_PRESET, presetConfig } from '../../training/presets.ts';
import { differences } from '../../training/settings-fields.ts';

/** What the next run will use. */
class Settings {
  preset = $state(DEFAULT_PRESET);
  device = $state<DeviceChoice>('auto');
  /** Has a config's shape, but holds whatever was typed. */
  draft = $state.raw(presetConfig(DEFAULT_PRESET));

  readonly checked: { config?: Config; fault?: string } = $derived.by(() => {
    try {
      return { config: parseConfig(this.draft, 'Settings') };
    } catch (error) {
      return { fault: messageOf(error) };
    }
  });

  /** The preset as it is for the chosen algorithm. */
  get baseline(): Config {
    return presetConfig(this.preset, this.draft.algorithm.name);
  }

  choosePreset(name: string): void {
    this.preset = name;
    this.draft = this.baseline;
  }

  /** Keeps what a person has changed outside the algorithm's own settings. */
  chooseAlgorithm(name: string): void {
    const edits = differences(this.draft, this.baseline).filter(({ path }) => !path.startsWith('algorithm.'));
    this.draft = presetConfig(this.preset, name);
    for (const { path, value } of edits) this.set(path, value);
  }

  set(path: string, value: unknown): void {
    this.draft = withSetting(this.draft, path, value) as Config;
  }
}

export const settings = new Settings();
