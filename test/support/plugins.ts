import { openVmSandbox } from '../../src/cli/sandbox.ts';
import { Plugin } from '../../src/plugins/plugin.ts';
import { starterCode } from '../../src/plugins/starters.ts';
import { presetConfig } from '../../src/training/config/presets.ts';

export const tuned = (name) => presetConfig('alfworld-quick', name).algorithm;

export const starter = (name) => starterCode(name, tuned);

export const pluginOf = (code, settings) => Plugin.open({ name: 'mine.ts', code, settings }, openVmSandbox);
