/**
 * EnvRL (arXiv 2606.17680): the policy's own weights also learn the environment's dynamics, from the same rollouts.
 *
 *   L = L_RL + λ_SP(t) · −log p(s′ | s, a) + λ_ID(t) · −log p(a | s, s′),   each λ falling to 0 on a cosine
 *
 * The `dynamics` settings add these two auxiliary losses to any method, and `envrl` is the paper's recipe on GRPO.
 * Departure: a warm start has both tasks too, since they undo a tiny model's policy if it first meets them during RL.
 */
import { z } from 'zod';
import { decimal } from '../../core/format.ts';
import { flag, real } from '../../core/settings.ts';
import { grpoNamed } from '../grpo/index.ts';
import type { AuxiliaryLoss, WeightMethod } from '../method.ts';
import { cosineDecay } from '../update/settings.ts';
import { inverseRow, predictObservations, stateRow, transitionsOf, withShuffledObservations } from './tasks.ts';

const DECAY = 'Share of the run over which that weight falls to 0 on a cosine. 0 keeps it constant.';

const dynamicsSettings = z.strictObject({
  stateWeight: real([0, 100], 0, 'State prediction', 'Weight of predicting the next observation.'),
  stateDecay: real([0, 1], 1, 'Decay of state prediction', DECAY),
  inverseWeight: real([0, 100], 0, 'Inverse dynamics', 'Weight of naming the action between two observations.'),
  inverseDecay: real([0, 1], 1, 'Decay of inverse dynamics', DECAY),
  freeKl: real(
    [0, 100],
    0.05,
    'KL for written commands',
    'Stands in for a loss.kl of 0 where a tiny model writes its commands. Without it, the model may write observations instead.',
  ),
  shuffleObservations: flag(
    false,
    'Shuffle the observations',
    'A control: each action gets the next observation of another.',
  ),
});

export const dynamicsSection = { dynamics: dynamicsSettings.prefault({}).meta({ title: 'Dynamics (EnvRL)' }) };

export const dynamicsWarmStart = {
  observations: real([0, 100], 0, 'Observations', 'Weight of state prediction in the warm start.'),
  inverse: real([0, 100], 0, 'Inverse task', 'Weight of inverse dynamics in the warm start.'),
};

export interface DynamicsSettings {
  dynamics: z.infer<typeof dynamicsSettings>;
  warmStart: Record<keyof typeof dynamicsWarmStart, number>;
}

function rowsBy(rowOf: typeof stateRow): AuxiliaryLoss<DynamicsSettings>['rows'] {
  return (actor, played, random, settings) => {
    const real = transitionsOf(played);
    const transitions = settings?.dynamics.shuffleObservations ? withShuffledObservations(real, random) : real;
    return transitions.map((transition) => rowOf(actor, transition));
  };
}

export const statePrediction: AuxiliaryLoss<DynamicsSettings> = {
  name: 'stateLoss',
  metric: { title: 'State prediction', description: 'Loss on the next observation.', format: decimal },
  weight: ({ dynamics }, progress) => dynamics.stateWeight * cosineDecay(progress, dynamics.stateDecay),
  warmStartWeight: ({ warmStart }) => warmStart.observations,
  freeKl: ({ dynamics }) => dynamics.freeKl,
  rows: rowsBy(stateRow),
  predict: predictObservations,
};

export const inverseDynamics: AuxiliaryLoss<DynamicsSettings> = {
  name: 'inverseLoss',
  metric: { title: 'Inverse dynamics', description: 'Loss on the action taken.', format: decimal },
  weight: ({ dynamics }, progress) => dynamics.inverseWeight * cosineDecay(progress, dynamics.inverseDecay),
  warmStartWeight: ({ warmStart }) => warmStart.inverse,
  rows: rowsBy(inverseRow),
};

export const envrl: WeightMethod = {
  ...grpoNamed('envrl', 'EnvRL'),
  recipe: {
    'dynamics.stateWeight': 0.2,
    'dynamics.inverseWeight': 0.2,
    'warmStart.observations': 0.5,
    'warmStart.inverse': 0.5,
  },
};
