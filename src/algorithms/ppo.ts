/**
 * PPO (arXiv 1707.06347) with a learned value head, and GAE (arXiv 1506.02438) across environment steps.
 *
 *   δ_t = r_t + γ · V_(t+1) − V_t,   Â_t = δ_t + γλ · Â_(t+1),   and the value head learns Â_t + V_t
 *
 * V is 0 after the last step, at the step limit too. It needs no groups, so every episode gets a task of its own.
 * Departures from verl-agent: GAE runs over steps and not over one reply's tokens, and the critic is a head on the policy.
 */
import { z } from 'zod';
import type { PerStep, Rollout, Trajectory } from '../core/episode.ts';
import type { Learner } from '../core/learner.ts';
import { flag, real } from '../core/settings.ts';
import { assignCredit } from './credit/assign.ts';
import type { Cell, Estimator, Line, Working } from './credit/estimator.ts';
import { compared, listed } from './credit/explain.ts';
import { Figure, given, givenList, worked } from './credit/figures.ts';
import { centre, shapedLike } from './credit/pools.ts';
import type { WeightMethod } from './method.ts';
import { learnFrom, POLICY_GRADIENT_METRICS } from './update/policy-gradient.ts';

const settings = z.strictObject({
  name: z.literal('ppo'),
  gamma: real([0, 1], 0.99, 'Discount γ', 'Per step.'),
  lambda: real([0, 1], 0.95, 'GAE λ', '0 trusts the value head, and 1 the rewards that followed.'),
  whiten: flag(true, 'Whiten', 'Give the batch’s advantages mean 0 and variance 1.'),
  valueWeight: real([0, 1000], 1, 'Value weight', 'Of the value head’s loss, beside the policy’s.'),
  valueClip: real([0, 1e6], 0.5, 'Value clip', 'No gain from moving a value further than this in one iteration.'),
});
type Params = z.infer<typeof settings>;

const WHITENING = { scaling: 'whiten', epsilon: 1e-8 } as const;

function generalisedAdvantages({ steps }: Trajectory, { gamma, lambda }: Pick<Params, 'gamma' | 'lambda'>): number[] {
  let later = 0;
  return steps
    .map(({ reward, value = 0 }, t) => (reward ?? 0) + gamma * (steps[t + 1]?.value ?? 0) - value)
    .reverse()
    .map((delta) => (later = delta + gamma * lambda * later))
    .reverse();
}

const estimator: Estimator<Params> = {
  title: 'GAE',
  ignoresGroups: true,
  termWeights: () => ({ gae: 1 }),
  terms(batch, params) {
    const gae = batch.map((trajectory) => generalisedAdvantages(trajectory, params));
    return { gae: params.whiten ? shapedLike(gae, centre(gae.flat(), WHITENING)) : gae };
  },
  gpuTerms(steps, { gamma, lambda, whiten }) {
    const gae = steps.generalisedAdvantages(gamma, lambda);
    return { gae: whiten ? steps.centred(gae, WHITENING) : gae };
  },
};

async function estimateValues(learner: Learner, rollouts: readonly Rollout[]): Promise<PerStep> {
  const all = rollouts.flatMap(({ sequences }, episode) => sequences.map((sequence) => ({ ...sequence, episode })));
  const rows = all.map(({ tokens, replies }) => ({
    tokens,
    targets: replies.map(({ start }) => ({ position: start })),
  }));
  const values = rollouts.map(({ episode }) => episode.steps.map(() => 0));
  (await learner.values(rows)).forEach((row, i) =>
    row.forEach((value, j) => (values[all[i].episode][all[i].replies[j].step] = value)),
  );
  return values;
}

function explain(group: readonly Trajectory[], params: Params, { i, t }: Cell): Working[] {
  const all = group.map((episode) => generalisedAdvantages(episode, params));
  const { steps } = group[i];
  const [gamma, lambda, later] = [params.gamma, params.lambda, all[i][t + 1] ?? 0].map(given);
  const [reward, value, next] = [steps[t].reward, steps[t].value, steps[t + 1]?.value].map((x) => given(x ?? 0));
  const delta = worked([reward, gamma, next, value], ([r, g, after, before]) => r + g * after - before);
  const own = new Figure(all[i][t], [delta, gamma, lambda, later], ([d, g, l, a]) => d + g * l * a);
  const pool = givenList(all.flat(), own);
  const whitened = params.whiten ? compared(own, pool, WHITENING) : undefined;
  const lines = (): Line[] => [
    'V is the value head’s estimate, and ′ marks the next step.',
    `δ = r + γ · V′ − V = ${reward} + ${gamma} × ${next.operand} − ${value.operand} = ${delta}`,
    `Â = δ + γ · λ · Â′ = ${delta} + ${gamma} × ${lambda} × ${later.operand} = ${own}`,
    ...(whitened ? [listed('It is whitened among the steps here, which have', pool), ...whitened.lines()] : []),
  ];
  return [{ title: 'GAE', lines, term: whitened?.term ?? own, weight: 1 }];
}

export const ppo: WeightMethod<Params> = {
  kind: 'weights',
  name: 'ppo',
  title: 'PPO',
  settings,
  needsValueHead: true,
  estimator,
  explain,
  metrics: {
    ...POLICY_GRADIENT_METRICS,
    valueLoss: {
      title: 'Value loss',
      description: 'Half the critic’s squared error.',
      format: (value) => value.toPrecision(2),
    },
  },
  async iterate(context, params) {
    const rollouts = await context.rollout({ tasks: context.batch.tasks * context.batch.groupSize, groupSize: 1 });
    const values = await estimateValues(context.actor.learner, rollouts);
    const episodes = rollouts.map(({ episode }, i) => ({
      ...episode,
      steps: episode.steps.map((step, t) => ({ ...step, value: values[i][t] })),
    }));
    const unwhitened = { estimator, params: { ...params, whiten: false }, scoring: context.scoring };
    const { advantages } = await assignCredit(unwhitened, episodes, context);
    const targets = advantages.map((row, i) => row.map((advantage, t) => advantage + values[i][t]));
    const critic = { values, targets, weight: params.valueWeight, clip: params.valueClip };
    // The values stay on the episodes, so that the microscope can work out GAE.
    const valued = rollouts.map((rollout, i) => ({ ...rollout, episode: episodes[i] }));
    return learnFrom(context, valued, { estimator, params, extend: () => ({ critic }) });
  },
};
