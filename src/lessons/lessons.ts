/** The six lessons: what each asks, and the experiment that answers it. */
import type { CreditedEpisode } from '../training/inspect/sample-group.ts';

export interface Lesson {
  name: string;
  title: string;
  summary: string;
  idea: string;
  question: string;
  choices: string[];
  answer: number;
  explanation: string;
  /** What to look for in the exhibit, and in the curves. */
  look: string;
  experiment: { task: string; preset: string; algorithms: string[]; changes?: Record<string, unknown> };
  exhibit: 'credit' | 'predictions' | 'policies' | 'reviews' | 'revisions';
  /** The group with the highest is shown. It only illustrates, and no figure rests on it. */
  interest?(group: readonly CreditedEpisode[], iteration: number): number;
}

const madeProgress = ({ steps }: CreditedEpisode): boolean => steps.some(({ milestone }) => milestone);
const count = (group: readonly CreditedEpisode[], test: (episode: CreditedEpisode) => boolean): number =>
  group.filter(test).length;

const SHORT_RUN = { iterations: 120, 'rollout.tasks': 8, 'evaluation.episodes': 100, 'evaluation.every': 10 };

export const LESSONS: Lesson[] = [
  {
    name: 'grpo',
    title: 'Why GRPO punishes good moves',
    summary: 'One score for a whole episode, and every step shares the blame.',
    idea: 'GRPO plays the same task several times, and compares each episode’s score with the mean of that group. Every step of an episode gets that one number as its advantage. A positive advantage pushes the action’s probability up, and a negative one pushes it down.',
    question:
      'An agent finds the right object and picks it up. Then it wanders, and runs out of steps. Others in its group win. What does GRPO do to “pick it up” in that episode?',
    choices: ['It pushes it up, since it was progress', 'It leaves it alone', 'It pushes it down'],
    answer: 2,
    explanation:
      'The episode scored below its group, so all of its steps are pushed down, the good one too. The same move in a winning episode is pushed up, and the two pull against each other. GRPO still learns, because good moves turn up in wins more often, but it spends samples on cancelling its own noise.',
    look: 'Find a ★ in a lost episode, and click it. GiGPO compares steps taken from the same state, but reads only the final reward, so it can punish that step too.',
    experiment: {
      task: 'Starting from random weights, find a thing and look at it under a lamp, in 10 steps.',
      preset: 'alfworld-zero-quick',
      algorithms: ['grpo', 'gigpo'],
      changes: { ...SHORT_RUN, 'env.kinds': ['look'], 'env.maxSteps': 10 },
    },
    exhibit: 'credit',
    interest: (group) =>
      Math.min(
        count(group, ({ success }) => success),
        count(group, (one) => !one.success && madeProgress(one)),
      ),
  },
  {
    name: 'beacon',
    title: 'BEACON',
    summary: 'Milestones give a lost episode something to teach.',
    idea: 'BEACON cuts an episode at its milestones, such as taking the object or heating it. A step earns more the sooner a milestone follows, and is compared with the steps that have as many milestones behind them. That term is added to the episode’s own, with a weight λ.',
    question:
      'All eight episodes of a group lose. Some of them found the object, and some never did. Which method learns from this group?',
    choices: ['Both GRPO and BEACON', 'Only BEACON', 'Neither'],
    answer: 1,
    explanation:
      'Equal scores give GRPO an advantage of exactly 0 at every step. BEACON’s episode term is 0 as well, but its segment term still favours the steps that led to a milestone. The longer the task, the more groups lose together, and the more that matters.',
    look: 'Set λ to 0, and BEACON goes as blank as GRPO. Lower γ, and the credit gathers just before each ★.',
    experiment: {
      task: 'Starting from random weights, find a thing, heat it and put it away, in 14 steps.',
      preset: 'alfworld-zero-quick',
      algorithms: ['beacon', 'grpo'],
      changes: { ...SHORT_RUN, iterations: 240, 'env.kinds': ['heat'], 'env.maxSteps': 14 },
    },
    exhibit: 'credit',
    interest: (group) =>
      group.some(({ success }) => success)
        ? 0
        : Math.min(
            count(group, madeProgress),
            count(group, (one) => !madeProgress(one)),
          ),
  },
  {
    name: 'envrl',
    title: 'EnvRL',
    summary: 'Learn what the world does, from the same rollouts.',
    idea: 'EnvRL adds two losses to GRPO: predict the next observation, and name the action that lay between two observations. Neither needs a reward. Their weights fall to 0 during the run, so that the policy has the last word.',
    question:
      'All episodes of a group lose, so every advantage is 0. Apart from the entropy bonus, does EnvRL learn anything from them?',
    choices: [
      'No: without an advantage there is no gradient',
      'Yes: which action was best',
      'Yes: what the actions do',
    ],
    answer: 2,
    explanation:
      'The two extra losses are plain supervised learning on what happened, whether it was won or lost. They say nothing about which action was best. The paper finds that they speed up a large pretrained model. A tiny one learns to predict, but wins no more games for it: over 30 seeds of this task, EnvRL ends level with GRPO.',
    look: 'Under each step is what the model expected to read, and what it did read. It cannot know what lies in a place that it has not visited, and a model this small misses more than that.',
    experiment: {
      task: 'Put a thing in its place or look at it under a lamp, in 10 steps and from reward alone.',
      preset: 'envrl-alfworld',
      algorithms: ['envrl', 'grpo'],
    },
    exhibit: 'predictions',
    interest: (_, iteration) => -Math.abs(iteration - 120),
  },
  {
    name: 'rosa',
    title: 'ROSA',
    summary: 'When the reward is in doubt, the best policy hedges.',
    idea: 'One of three arms pays, and nobody knows which: the chances are 50%, 30% and 20%. Plain policy gradient maximises the mean reward of one pull. ROSA maximises the best reward in a set of four pulls, and pays each pull what the set would lose without it.',
    question: 'Plain policy gradient ends up always pulling the first arm. How often will ROSA pull it?',
    choices: ['Always too', '50% of the time, like its chance', 'More than a third of the time, but less than half'],
    answer: 2,
    explanation:
      'A second pull of the same arm adds nothing to the best of a set, so it earns nothing. The optimum is where every arm adds the same at the margin, which for four pulls is flatter than the chances themselves. ROSA gives up success on one pull, and gains on the best of four.',
    look: 'The lines mark ROSA’s optimum. In the table, compare success with pass@4.',
    experiment: { task: 'Pull one of three arms.', preset: 'rosa-bandit', algorithms: ['rosa', 'pg'] },
    exhibit: 'policies',
  },
  {
    name: 'nlac',
    title: 'NLAC',
    summary: 'A critic that answers in words, and no advantages at all.',
    idea: 'NLAC’s critic imagines how an episode would go on after an action, and writes a critique from those futures. The model then refines its action with the critique in view. Tiny models play all of these roles here, and a script taught the evaluator and the refiner their parts.',
    question: 'What is the policy trained on in the end?',
    choices: [
      'The critique’s grade, as an advantage',
      'The refined action, given the state alone',
      'The refined action, given the state and the critique',
    ],
    answer: 1,
    explanation:
      'The refined action is distilled into the policy by plain imitation, without the critique in its context, so playing needs no critic. A grade says only that a guess was bad, while words can say which guess would have been better. With the grades alone, NLAC gains a quarter as much here. Even with the words it is only about level with a well-tuned GRPO, and it takes far longer, because every review costs several imagined futures.',
    look: 'Follow one decision through its stages. Where the futures agree on the secret, the critique names it and the refiner guesses it. The curve is flat at first, while only the critic learns.',
    experiment: {
      task: 'Find one of 24 objects in seven questions. A lost game reveals it.',
      preset: 'nlac-language',
      algorithms: ['nlac', 'grpo'],
      changes: { 'budget.steps': 12_000, 'evaluation.every': 2 },
    },
    exhibit: 'reviews',
  },
  {
    name: 'langmarl',
    title: 'LangMARL',
    summary: 'A team that learns by rewriting its instructions.',
    idea: 'In LangMARL no weight changes: each agent’s policy is its instructions. A central critic reads the whole episode, and writes a note on each agent. That credit becomes advice, and an optimiser rewrites the instructions. The paper’s ablation writes one critique for the whole team instead.',
    question:
      'Four agents start with the same instructions, and each must learn a different part. What does a note on each agent give them that one critique of the team does not?',
    choices: ['A higher reward for the same play', 'Advice that differs by agent', 'A view of the others’ cards'],
    answer: 1,
    explanation:
      'The reward is shared, and an agent only ever sees its own card. What differs is who hears what. With a note of its own, each agent is told its part, and the instructions grow apart into roles. One critique must carry every part in one text, from which each rewrite has to pick its own. The small model of this recording mostly fails at that. Here the lock names who was wrong, so the critic only has to read the credit, and a harder game needs a stronger critic.',
    look: 'Check each note against how its episode ended. Added words are blue, and removed ones orange.',
    experiment: {
      task: 'Four chat agents each say one word of a private card, and together these must make a passphrase.',
      preset: 'langmarl-passphrase',
      algorithms: ['langmarl', 'langmarl-global'],
    },
    exhibit: 'revisions',
  },
];
