import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { RunFolder } from '../../src/cli/run-folder.ts';
import { WordTokenizer } from '../../src/models/tokenizer.ts';
import { architectureOf } from '../../src/training/agent.ts';
import { scratchFolder } from '../support/available.ts';
import { open } from '../support/devices.ts';
import { fileWith, gymletJson } from '../support/program.ts';
import { MINIMAL } from '../support/runs.ts';

const PYTHON = process.env.GYMLET_PYTHON ?? 'python3';
const TEXT = '<s> heat egg fridge <act> cabinet 12 closed <act> open cabinet 12 zeppelin </act>';

it("transformers loads a run's model, and agrees on tokens and log-probabilities", async () => {
  const folder = scratchFolder();
  await gymletJson(['train', '--config', fileWith(MINIMAL), '--device', 'cpu', '--out', folder]);
  const theirs = JSON.parse(
    execFileSync(PYTHON, ['python/score_with_transformers.py', join(folder, 'model'), TEXT], {
      encoding: 'utf8',
      stdio: 'pipe',
    }),
  );

  const policy = new RunFolder(folder).readPolicy();
  const tokens = new WordTokenizer(policy.vocabulary).encode(TEXT);
  const learner = tinyLearner(await open('cpu'), architectureOf(policy), policy.weights);
  const [logprobs] = await learner.score(
    [{ tokens, targets: tokens.slice(1).map((_, i) => ({ position: i + 1 })) }],
    1,
  );
  expect(theirs).toMatchObject({ tokens, unmatched: [] });
  expect(logprobs).toBeAllClose(theirs.logprobs, 1e-4);
});
