/** Teams under the gradient methods, with one shared model. */
import { expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { seenBefore } from '../../src/core/episode.ts';
import { open } from '../support/devices.ts';
import { finish, minimalConfig, startRun } from '../support/runs.ts';

const device = await open('cpu');
const TEAMS = [
  { name: 'overcooked', horizon: 20 },
  { name: 'pistonball', agents: 3, rounds: 3 },
  { name: 'maths', agents: 2 },
];

it.each(TEAMS.flatMap((env) => ['beacon', 'ppo', 'envrl'].map((algorithm) => [algorithm, env.name, env])))(
  '%s trains a team on %s, in which each agent reads only its own turns',
  async (algorithm, _, env) => {
    const run = startRun(
      device,
      minimalConfig({ algorithm: { name: algorithm }, env, iterations: 1, 'model.context': 256 }),
    );
    const { result, metrics } = (await finish(run)).find(({ phase }) => phase === 'learning');
    const { view, tokenizer } = run.actor.prompter;
    expect(metrics.logprobGap).toBeLessThan(1e-4);
    for (const { episode, sequences } of result.rollouts) {
      expect(sequences.flatMap(({ replies }) => replies.map(({ step }) => step)).sort((a, b) => a - b)).toEqual(
        range(episode.steps.length),
      );
      sequences.forEach(({ tokens, replies }, agent) => {
        const own = replies.flatMap(({ step }) => {
          expect(episode.steps[step].agent).toBe(agent);
          return [view.observation(seenBefore(episode, step)), '<act>', ...view.actions([episode.steps[step].action])];
        });
        expect(tokenizer.decode(tokens)).toBe(['<s>', ...own].join(' '));
      });
    }
  },
);
