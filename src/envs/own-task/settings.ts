import { z } from 'zod';
import { bulk, flag, integer, real, text, word } from '../../core/settings.ts';
import { LIMITS, questionSetSchema, type QuestionSet } from '../questions/set.ts';
import { NAMES } from '../speaking-team.ts';
import { EXAMPLE } from './example.ts';
import { bracketFault } from './pattern.ts';

export const REWARDS = [
  'auto',
  'exact',
  'numeric',
  'contains',
  'overlap',
  'pattern',
  'json',
  'length',
  'judge',
  'tests',
] as const;
export type RewardName = (typeof REWARDS)[number];

export const comparesAnswers = (name: RewardName): boolean =>
  ['auto', 'exact', 'numeric', 'contains', 'overlap'].includes(name);

/**
 * Format 1, which has no number, offered labels only where every reward compared answers. It is read as format 2, whose
 * models read whole words, are told every label and learn only their choices. A stored run needs that to go on.
 */
const FORMAT = 3;

const demonstrationsSchema = z.object({
  source: z.string(),
  /** What the reader left out. */
  notes: z.array(z.string()).optional(),
  conversations: z
    .array(z.array(z.object({ prompt: z.string(), reply: z.string() })).min(1))
    .min(1)
    .max(LIMITS.rows),
});
export type Demonstrations = z.infer<typeof demonstrationsSchema>;

export function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

const fields = z.strictObject({
  name: z.literal('own-task'),
  format: z.literal([2, FORMAT], 'these settings are from a later release. Update Gymlet').default(FORMAT),
  rewards: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.trim().split(/\s*,\s*|\s+/) : value),
      z.array(word(REWARDS), 'use a list, such as exact,length').min(1, 'choose at least one reward'),
    )
    .default(['auto'])
    .meta({
      title: 'Rewards',
      description:
        'Each is a reward function, and success is meeting them all. Auto follows from what the answers are.',
    }),
  weights: z
    .array(z.number('use a number above 0').positive().max(1000), 'use a list, such as [3,1]')
    .default([])
    .meta({ title: 'Weights', description: 'One for each reward, in that order. Empty weighs them alike.' }),
  pattern: text('', 'Pattern', 'A regular expression that the reply must contain a match of.'),
  shape: z
    .preprocess(
      (value) => (typeof value === 'object' ? JSON.stringify(value) : value),
      z.string('use JSON').trim().max(1000),
    )
    .default('')
    .meta({
      title: 'JSON shape',
      description:
        'An example whose keys and types the reply must have. Empty compares with the row’s answer, or takes any object.',
    }),
  minWords: integer([0, 10_000], 1, 'Fewest words', 'For the length reward.'),
  maxWords: integer([1, 10_000], 20, 'Most words', 'For the length reward.'),
  criterion: text('The reply answers the prompt correctly.', 'Criterion', 'What the judge scores each reply by.'),
  instructions: text('', 'Instructions', 'What a language model is told before each prompt.'),
  choose: flag(true, 'Choose labels', 'Where the answers are labels, the model picks one and does not write.'),
  validation: real(
    [0, 0.5],
    0.1,
    'Validation share',
    'Of the training rows, up to 500. They end the warm start, and choose the weights to keep. 0 sets none aside.',
  ),
  agents: integer([1, NAMES.length], 1, 'Agents', 'Chat agents speak in turn, and the last one’s answer is scored.'),
  tasks: bulk(questionSetSchema),
  demonstrations: bulk(demonstrationsSchema),
});
export type OwnTaskSettings = z.infer<typeof fields>;

export const tasksOf = ({ tasks }: OwnTaskSettings): QuestionSet => tasks ?? EXAMPLE;

export const isStandalone = ({ format }: OwnTaskSettings): boolean => format === FORMAT;

/** Rows that have tests are scored by them. Any other `auto` is settled row by row. */
export const rewardsOf = (chosen: OwnTaskSettings): RewardName[] =>
  chosen.rewards.map((name) => (name === 'auto' && tasksOf(chosen).train[0].tests ? 'tests' : name));

/** A stored config has every setting, and its model goes on writing if that is what it learned. */
export function migrate(stored: Record<string, unknown>): Record<string, unknown> {
  const isFormat1 = !('format' in stored) && ['choose', 'criterion', 'shape'].every((key) => key in stored);
  const wrote = isFormat1 && Array.isArray(stored.rewards) && !stored.rewards.every(comparesAnswers);
  if (!isFormat1 && stored.format !== 2) return stored;
  return { validation: 0, ...stored, format: 2, ...(wrote && { choose: false }) };
}

function faultsIn(chosen: OwnTaskSettings): Record<string, unknown> {
  const { weights, pattern, shape, minWords, maxWords } = chosen;
  const rewards = rewardsOf(chosen);
  const [{ answer, tests }] = tasksOf(chosen).train;
  const needy = rewards.find((name) => (name === 'tests' ? !tests : comparesAnswers(name) && !answer));
  return {
    rewards:
      needy && `${needy} needs a column of ${needy === 'tests' ? 'tests' : 'answers'}. Choose one, or another reward`,
    weights:
      weights.length > 0 &&
      weights.length !== rewards.length &&
      `give one for each of the ${rewards.length} rewards, or none`,
    pattern: rewards.includes('pattern') && (pattern ? bracketFault(pattern) : 'write one, such as ^\\d+$'),
    shape: shape && parsed(shape) === undefined && 'write valid JSON, such as {"name": "", "age": 0}',
    minWords: minWords > maxWords && 'it is above the most words. Lower it',
  };
}

export const settings = fields.superRefine(
  (chosen, context) => {
    for (const [path, message] of Object.entries(faultsIn(chosen))) {
      if (message) context.addIssue({ code: 'custom', path: [path], message: String(message) });
    }
  },
  { when: ({ issues }) => issues.length === 0 },
);

/** What one reward pays for one reply. */
export interface Mark {
  paid: number;
  /** Whether it counts towards success, where the pass mark does not decide that. */
  isMet?: boolean;
  /** Why, where the number does not say. */
  remark?: string;
}
