import { z } from 'zod';
import type { Role } from '../../core/chat.ts';
import { flag, integer, real, word } from '../../core/settings.ts';
import { REFINEMENTS } from './review.ts';

const playedBy = (title: string, own: string) =>
  word(['own', 'chat'])
    .default('own')
    .meta({ title, description: `${own}, or the chat model.` });

export const nlacSettings = z.strictObject({
  name: z.literal('nlac'),
  futures: integer([1, 32], 8, 'Futures k', 'Imagined for each critique.'),
  refinement: word(REFINEMENTS).default('rewrite').meta({
    title: 'Refinement',
    description:
      'Rewrite: the refiner’s action is learned, as in the paper. Check: it is critiqued too, and the refiner takes one of the two. Choose: the second action is another draw of the policy.',
  }),
  boldness: real(
    [0.01, 100],
    1,
    'Second draw’s temperature',
    'For choose, as a multiple of the policy’s. Any but 1 changes the policy even without a critic.',
  ),
  replay: integer([1, 100_000], 8000, 'Replay size', 'The latest transitions that are kept.'),
  backups: integer([1, 4096], 128, 'Backups', 'Transitions in each optimiser step.'),
  targets: integer(
    [1, 64],
    8,
    'Targets',
    'Endings drawn from the target network for each backup. More are less noisy.',
  ),
  refinements: integer([1, 4096], 64, 'Refinements', 'Decisions that are reviewed in each optimiser step.'),
  slowRate: real(
    [0.001, 1],
    0.3,
    'Target network’s rate',
    'Share of the way to the critic’s weights that it moves in each step.',
  ),
  headStart: integer([0, 1e6], 15, 'Critic’s head start', 'Iterations in which only the critic learns.'),
  policyWeight: real([0, 100], 0.15, 'Policy weight', 'The policy’s learning rate, as a share of the critic’s.'),
  kl: real([0, 100], 0.03, 'KL weight', 'It holds the policy near the warm start, all through the run.'),
  storyWeight: real([0, 100], 0.2, 'Story weight', 'Of a description’s story, beside its ending.'),
  shuffleCritiques: flag(false, 'Shuffle the critiques', 'An ablation: each action gets the critique of another.'),
  gradesOnly: flag(false, 'Grades only', 'An ablation: the critiques keep their grades and lose their words.'),
  evaluator: playedBy('Evaluator', 'The weights in training'),
  refiner: playedBy('Refiner', 'The weights in training'),
  backup: playedBy('Backup’s wording', 'The weights in training (a template, for a tiny model)'),
});
export type NlacSettings = z.infer<typeof nlacSettings>;

const CRITIC_ROLES = ['evaluator', 'refiner', 'backup'] as const satisfies Role[];
export const chatRoles = (params: NlacSettings): (typeof CRITIC_ROLES)[number][] =>
  CRITIC_ROLES.filter((role) => params[role] === 'chat');
