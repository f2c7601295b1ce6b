/** A plugin's vectors against PyTorch, the starters against TRL's own code, and the paired test against SciPy. */
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { Random } from '../../src/core/random.ts';
import { withPlugin } from '../../src/plugins/plugin.ts';
import { pairedTest } from '../../src/training/comparison/statistics.ts';
import { differentiate, OPERATIONS, programs, randomActions } from '../support/losses.ts';
import { pluginOf, starter } from '../support/plugins.ts';
import { startPython } from '../support/serving.ts';

// Quarters meet each other and the bounds, where libraries could differ.
const quarters = (length) =>
  fc.array(
    fc.integer({ min: -6, max: 6 }).map((n) => n / 4),
    { minLength: length, maxLength: length },
  );
const GSPO = { loss_type: 'grpo', importance_sampling_level: 'sequence', epsilon_low: 3e-4, epsilon_high: 4e-4 };
const CISPO = { loss_type: 'cispo', importance_sampling_level: 'token', epsilon_high: 5 };

const jobs = {
  programs: fc.sample(programs(Object.keys(OPERATIONS), fc.tuple(quarters(3), quarters(3), quarters(1))), 300),
  losses: [0, 5e-4, 0.3, 2].flatMap((spread, seed) => [
    { name: 'gspo', options: GSPO, actions: randomActions(seed, spread) },
    { name: 'cispo', options: CISPO, actions: randomActions(seed, spread) },
  ]),
  tests: range(60).map((i) => {
    const random = new Random('pairs', i);
    const baseline = range(random.between(2, 12)).map(() => random.uniform());
    const method = baseline.map((value) => value + 0.04 + 0.05 * random.normal());
    return { baseline, method, comparisons: random.between(1, 4) };
  }),
};

describe('beside Python’s libraries', () => {
  let theirs;
  beforeAll(async () => {
    const child = startPython('test/support/loss_oracles.py');
    child.stdin.end(JSON.stringify(jobs));
    const [answer, log] = await Promise.all([text(child.stdout), text(child.stderr)]);
    expect(answer, log).not.toBe('');
    theirs = JSON.parse(answer);
  });

  it('vectors have PyTorch’s gradients, at ties and bounds too', () => {
    jobs.programs.forEach((program, i) => {
      const { value, gradients } = differentiate(program);
      expect([value, gradients], JSON.stringify(program)).toBeAllClose(Object.values(theirs.programs[i]), 1e-9);
    });
  });

  it('GSPO and CISPO have TRL’s value and gradient', async () => {
    for (const [i, { name, actions }] of jobs.losses.entries()) {
      const { loss, gradients } = await withPlugin(pluginOf(starter(name)), (plugin) => plugin.loss.evaluate(actions));
      expect(gradients.flat().some(Boolean)).toBe(true);
      expect([loss, gradients], `${name} ${i}`).toBeAllClose(Object.values(theirs.losses[i]), 1e-10);
    }
  });

  it('a paired test has SciPy’s interval and p, and nearly its count of seeds', () => {
    const counted = jobs.tests.filter(({ method, baseline, comparisons }, i) => {
      const ours = pairedTest(
        method.map((value, seed) => value - baseline[seed]),
        comparisons,
      );
      const { low, high, p, needed } = theirs.tests[i];
      expect([ours.low, ours.high, ours.p]).toBeAllClose([low, high, p], 1e-6);
      if (p < 0.05) return expect(ours.pairsNeeded).toBeUndefined();
      expect(Math.min(ours.pairsNeeded, 101)).toBeAllClose(needed ?? 101, 1);
      return true;
    });
    expect(counted.length).toBeGreaterThan(15);
  });
});
