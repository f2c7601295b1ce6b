/** Code to start a plugin from. The first three and the bandit are the very files that Gymlet runs. */
import beacon from '../algorithms/beacon/estimator.ts?raw';
import gigpo from '../algorithms/gigpo/estimator.ts?raw';
import grpo from '../algorithms/grpo/estimator.ts?raw';
import { bandit as banditEnv } from '../envs/bandit/index.ts';
import bandit from '../envs/bandit/rules.ts?raw';
import countdown from '../../examples/countdown/environment.ts?raw';
import byStepIndex from './examples/by-step-index.ts?raw';
import cispo from './examples/cispo.ts?raw';
import clippedLoss from './examples/clipped-loss.ts?raw';
import gspo from './examples/gspo.ts?raw';
import highEntropy from './examples/high-entropy.ts?raw';
import keyAndDoor from './examples/key-and-door.ts?raw';
import pairwise from './examples/pairwise.ts?raw';
import reward from './examples/reward.ts?raw';
import setFunction from './examples/set-function.ts?raw';

type Named = { name: string };

interface Starter {
  kind: string;
  title: string;
  source: string;
  /** `algorithm` gives a built-in's settings as they are tuned now. */
  settings?(algorithm: (name: string) => Named): Named;
}

export const STARTERS: Record<string, Starter> = {
  beacon: { kind: 'Estimator', title: 'BEACON', source: beacon, settings: (algorithm) => algorithm('beacon') },
  gigpo: { kind: 'Estimator', title: 'GiGPO', source: gigpo, settings: (algorithm) => algorithm('gigpo') },
  grpo: { kind: 'Estimator', title: 'GRPO', source: grpo, settings: (algorithm) => algorithm('grpo') },
  'by-step-index': { kind: 'Estimator', title: 'By step index (a mistake)', source: byStepIndex },
  'clipped-loss': { kind: 'Loss', title: 'Clipped (the built-in loss)', source: clippedLoss },
  gspo: { kind: 'Loss', title: 'GSPO', source: gspo },
  cispo: { kind: 'Loss', title: 'CISPO', source: cispo },
  'high-entropy': { kind: 'Loss', title: 'The highest-entropy fifth', source: highEntropy },
  pairwise: { kind: 'Loss', title: 'Pairwise, within a group', source: pairwise },
  softmax: { kind: 'ROSA set function', title: 'Softmax', source: setFunction },
  reward: { kind: 'Reward', title: 'Milestone bonus', source: reward },
  bandit: {
    kind: 'Environment',
    title: 'Bandit',
    source: bandit,
    settings: () => banditEnv.settings.parse({ name: 'bandit' }),
  },
  'key-and-door': { kind: 'Environment', title: 'Key and door', source: keyAndDoor },
  countdown: { kind: 'Environment', title: 'Countdown, with a curriculum', source: countdown },
};

const IMPORTS = /^import (type )?\{([^}]*)\} from '.*';\n/gm;
/** Those that a built-in's file has for Gymlet's other files, and that a plugin would be told are unused. */
const OTHER_EXPORTS =
  /^export (?=(?:function|const) (?!(?:estimator|termWeights|setFunction|reward|loss|environment|settings)\b))/gm;

export function starterCode(name: string, algorithm: (name: string) => Named): string {
  const { source, settings } = STARTERS[name];
  const names = [...source.matchAll(IMPORTS)].flatMap(([, type = '', list]) =>
    list.split(',').map((one) => type + one.trim()),
  );
  const isType = (one: string): boolean => one.startsWith('type ');
  const values = names.filter((one) => !isType(one));
  const types = names.filter(isType).map((one) => one.slice(5));
  const lines = [
    `import { ${values.join(', ')} } from 'gymlet/plugin';`,
    `import type { ${types.join(', ')} } from 'gymlet/plugin';`,
  ];
  const head = lines.filter((line) => !line.includes('{  }'));
  if (settings) {
    const entries = Object.entries(settings(algorithm)).filter(([key]) => key !== 'name');
    const rows = entries.map(([key, value]) => `  ${key}: ${JSON.stringify(value).replaceAll('"', "'")},`);
    head.push('', 'export const settings = {', ...rows, '};');
  }
  const first = source.search(IMPORTS);
  return `${source.slice(0, first)}${head.join('\n')}\n${source.slice(first).replace(IMPORTS, '').replace(OTHER_EXPORTS, '')}`;
}
