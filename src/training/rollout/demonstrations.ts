/** The episodes that a config's teacher gives to imitate. */
import { episodesOf, seenBefore, type Episode, type Rollout, type Sequence } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Row } from '../../core/learner.ts';
import { cachedFor } from '../../core/memo.ts';
import type { Question } from '../../envs/questions/set.ts';
import { environmentNamed } from '../../envs/registry.ts';
import { writtenReply, type Actor } from '../../prompting/prompter.ts';
import { LearningAgent } from '../agent.ts';
import type { Config } from '../config/config.ts';
import { hasScript } from '../config/roles.ts';
import type { Policy } from '../policy.ts';
import { chatClientOf, type Resources } from '../resources.ts';
import { playChat } from './chat-player.ts';
import type { EnvBatch } from './env-batch.ts';
import type { Assignment } from './rollouts.ts';
import { demonstrate, playScript, type Teacher } from './teacher.ts';
import { warmStartSkipsScores } from './warm-start-scores.ts';

/** For tasks of one reply: it ends each episode without scoring the reply. */
function unscored(envs: EnvBatch): EnvBatch {
  const observation = { text: '', stateKey: '', actions: [] };
  return {
    reset: (settings, tasks) => envs.reset(settings, tasks),
    step: async (moves) =>
      moves.map(() => ({ observation, reward: 0, done: true, truncated: false, valid: true, success: true })),
  };
}

/** A person's own conversation, as if it had been played. Nothing scores it. */
function ownDemonstration(
  { env }: Config,
  { learner, prompter }: Actor,
  { task, group, random }: Assignment,
): Rollout | undefined {
  const shown = environmentNamed(env.name).demonstration?.(env, random);
  if (!shown) return;
  const transcript = prompter.begin(learner.context);
  const steps = shown.map(({ observation, action }, t) => {
    transcript.answer(prompter.ask(transcript, observation).replyFor(action));
    return {
      stateKey: observation.text,
      action,
      observation: shown[t + 1]?.observation.text ?? '',
      reward: 0,
      valid: true,
    };
  });
  return { episode: { task, group, intro: steps[0].stateKey, steps, success: true }, sequences: transcript.sequences };
}

const agentOf = cachedFor((resources: Resources) =>
  cachedFor((policy: Policy) => new LearningAgent(resources, policy)),
);

/** The agent reads the episode in its own view, and at its own temperature. The learner then reads it in another. */
function agentTeacher(resources: Resources): Teacher {
  const policy = resources.teacher!;
  return async ({ settings }, assignments, onDecision) => {
    const rollouts = await agentOf(resources)(policy).play(assignments, policy.config.evaluation.temperature, settings);
    rollouts.forEach(({ episode, offered }, slot) =>
      episode.steps.forEach(({ agent = 0, stateKey, action }, step) => {
        const observation = { text: seenBefore(episode, step), stateKey, actions: offered![step] };
        onDecision?.({ slot, step, agent, observation }, { action });
      }),
    );
    return episodesOf(rollouts);
  };
}

function teacherOf(resources: Resources, config: Config): Teacher {
  const { warmStart, rollout, evaluation } = config;
  if (warmStart.teacher === 'agent') return agentTeacher(resources);
  if (warmStart.teacher === 'chat') {
    const sampling = { actions: rollout.actions, temperature: evaluation.temperature };
    return (setup, ...rest) => playChat(setup, chatClientOf(resources, config, 'teacher'), sampling, ...rest);
  }
  if (hasScript(config)) return playScript;
  throw new InputError('There is nothing to imitate in these tasks. Choose another algorithm, or a chat teacher.');
}

/**
 * A person's demonstrations, all of the scripted player's episodes, or another teacher's successful ones. Every one played
 * is added to `log`. The warm start keeps none, so it may go without their scores.
 */
export async function demonstrationsFor(
  resources: Resources,
  config: Config,
  actor: Actor,
  assignments: readonly Assignment[],
  log?: Episode[],
): Promise<Rollout[]> {
  const teacher = teacherOf(resources, config);
  const byScript = config.warmStart.teacher === 'script';
  const own = byScript ? assignments.flatMap((assignment) => ownDemonstration(config, actor, assignment) ?? []) : [];
  const envs = !log && warmStartSkipsScores(config) ? unscored(resources.envs) : resources.envs;
  const rollouts =
    own.length > 0 ? own : await demonstrate({ envs, settings: config.env }, actor, assignments, teacher);
  log?.push(...episodesOf(rollouts));
  return rollouts.filter(({ episode }) => byScript || episode.success);
}

/** Every token of a reply is a target, against the whole vocabulary. */
export function withWholeReplies({ tokens, replies }: Sequence): Sequence {
  const whole = replies.map((span) => ({
    ...span,
    targets: writtenReply(tokens.slice(span.start, span.end), span.start).targets,
  }));
  return { tokens, replies: whole };
}

/** The rows' own answers as the model would write them, whoever teaches it. None where the rows have no answers. */
export async function answersOf(
  resources: Resources,
  { env }: Config,
  actor: Actor,
  assignments: readonly Assignment[],
): Promise<Row[]> {
  const answered = assignments.filter(({ task }) => (task as Partial<Question>).answer);
  if (answered.length === 0) return [];
  const rollouts = await demonstrate({ envs: unscored(resources.envs), settings: env }, actor, answered);
  return rollouts
    .flatMap(({ sequences }) => sequences.map(withWholeReplies))
    .map(({ tokens, replies }) => ({ tokens, targets: replies.flatMap(({ targets }) => targets) }));
}
