import { execFileSync } from 'node:child_process';
import { PYTHON } from './serving.ts';

/** What `transformers` and PEFT make of each `{ model, text, adapter?, conversations? }`. */
export const theirScores = (...jobs) =>
  JSON.parse(
    execFileSync(PYTHON, ['python/score_with_transformers.py'], { input: JSON.stringify(jobs), stdio: 'pipe' }),
  );
