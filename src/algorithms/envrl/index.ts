/**
 * EnvRL (arXiv 2606.17680): the policy's own weights also learn the environment's dynamics, from the same rollouts.
 *
 *   L = L_RL + λ_SP(t) · −log p(s′ | s, a) + λ_ID(t) · −log p(a | s, s′),   each λ falling to 0 on a cosine
 *
 * This is the recipe on GRPO. The `dynamics` settings add the same losses to any method; dynamics.ts makes their rows.
 * Departure: the warm start has both tasks too, since they harm a tiny model that meets them first during RL.
 */
import { grpoNamed } from '../grpo/index.ts';
import type { Algorithm } from '../method.ts';

export const envrl: Algorithm = {
  ...grpoNamed('envrl', 'EnvRL'),
  recipe: {
    'dynamics.stateWeight': 0.2,
    'dynamics.inverseWeight': 0.2,
    'warmStart.observations': 0.5,
    'warmStart.inverse': 0.5,
  },
};
