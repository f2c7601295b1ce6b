// Trains with estimator.ts, and with GRPO from the same warm start.
import { readFileSync } from 'node:fs';
import { train } from 'gymlet';

const plugin = readFileSync(new URL('estimator.ts', import.meta.url), 'utf8');
// The preset tunes GRPO's entropy bonus. Both get the same one, so that only the estimators differ.
const set = { iterations: 40, 'loss.entropy': 0.01, 'evaluation.every': 0 };

const own = await train({ preset: 'alfworld-quick', plugin, set });
const grpo = await train({ preset: 'alfworld-quick', algorithm: 'grpo', set });

console.log(JSON.stringify({ warmStart: own.before.success, own: own.after.success, grpo: grpo.after.success }));
