/** What one update on one group would do to the probability of each of its actions. */
import { updateSettings } from '../../algorithms/update/settings.ts';
import { update } from '../../algorithms/update/update.ts';
import { sum } from '../../core/arrays.ts';
import type { CompactView } from '../../core/env.ts';
import { seenBefore, type PerStep, type Rollout } from '../../core/episode.ts';
import type { Target } from '../../core/learner.ts';
import { Random } from '../../core/random.ts';
import type { Device } from '../../kernels/device.ts';
import { tinyNetwork } from '../../models/architecture.ts';
import { initialWeights } from '../../models/initial-weights.ts';
import { DeviceLearner } from '../../models/learner.ts';
import { WordTokenizer } from '../../models/tokenizer.ts';
import type { Actor } from '../../prompting/prompter.ts';
import type { Transcript } from '../../prompting/transcript.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import { parseConfig, type Config } from '../config/config.ts';
import { architectureOf } from '../policy.ts';
import type { CreditedEpisode } from './sample-group.ts';

export type Shift = Record<'before' | 'after', PerStep>;

const STAND_IN = { model: { width: 32, heads: 2, kvHeads: 2, hidden: 64, context: 256 } };
const MAX_WORDS = 5000;
const WORDS_READ = 32;

/** Where a step's admissible actions were not recorded, they are all that the group took. */
function offeredIn(group: readonly CreditedEpisode[]): string[][][] {
  const taken = [...new Set(group.flatMap(({ steps }) => steps.map(({ action }) => action)))];
  return group.map(({ steps, offered }) => steps.map((_, t) => offered?.[t] ?? taken));
}

/** An untrained tiny model, for a group that comes without one. It chooses an action as one token, or writes its first words. */
export function standIn(
  device: Device,
  group: readonly CreditedEpisode[],
  actions: Config['rollout']['actions'] = 'constrained',
): Actor & { config: Config; group: CreditedEpisode[] } {
  const config = parseConfig({ ...STAND_IN, rollout: { actions } }, 'The stand-in');
  const offered = offeredIn(group).map((lists, i) =>
    lists.map((list, t) => [...new Set([...list, group[i].steps[t].action])]),
  );
  const formOf = (action: string, k: number): string[] =>
    actions === 'free' ? (action.match(/\S+/g) ?? []).slice(0, config.rollout.maxReplyTokens - 1) : [`<action-${k}>`];
  const forms = new Map([...new Set(offered.flat(2))].map((action, k) => [action, formOf(action, k)]));
  const shorten = (text: string): string[] => (text.match(/\S+/g) ?? []).slice(-WORDS_READ);
  const seen = new Set(group.flatMap((episode) => episode.steps.flatMap((_, t) => shorten(seenBefore(episode, t)))));
  const view: CompactView = {
    words: [...[...forms.values()].flat(), ...[...seen].slice(0, MAX_WORDS)],
    observation: (text) => shorten(text).join(' '),
    actions: (listed) => listed.map((action) => forms.get(action)!.join(' ')),
  };
  const tokenizer = WordTokenizer.over(view.words);
  const architecture = architectureOf({ config, vocabulary: tokenizer.words });
  return {
    config,
    group: group.map((episode, i) => ({ ...episode, offered: offered[i] })),
    learner: new DeviceLearner(device, tinyNetwork(architecture), initialWeights(architecture, new Random('stand-in'))),
    prompter: new WordPrompter(view, tokenizer, config.rollout),
  };
}

export function replayed({ learner, prompter }: Actor, group: readonly CreditedEpisode[]): Rollout[] {
  const offered = offeredIn(group);
  return group.map((episode, i) => {
    const transcripts: Transcript[] = [];
    episode.steps.forEach(({ agent = 0, action, thought }, t) => {
      const own = (transcripts[agent] ??= prompter.begin(learner.context));
      own.answer(
        prompter.ask(own, { text: seenBefore(episode, t), actions: offered[i][t] }).replyFor(action, thought),
        t,
      );
    });
    return { episode, sequences: transcripts.flatMap(({ sequences }) => sequences) };
  });
}

/** Also makes these the sampler's log-probabilities, so that an update starts from a ratio of 1. */
export async function probabilities({ learner }: Actor, rollouts: Rollout[], temperature: number): Promise<PerStep> {
  const rows = rollouts.flatMap(({ sequences }) =>
    sequences.map(({ tokens, replies }) => ({ tokens, targets: replies.flatMap(({ targets }) => targets) })),
  );
  const logprobs = await learner.score(rows, temperature);
  rows.forEach(({ targets }, row) => targets.forEach((target, j) => (target.logprob = logprobs[row][j])));
  const chance = (targets: Target[]): number => Math.exp(sum(targets.map(({ logprob }) => logprob!)));
  return rollouts.map(({ sequences }) =>
    sequences
      .flatMap(({ replies }) => replies)
      .sort((a, b) => a.step - b.step)
      .map(({ targets }) => chance(targets)),
  );
}

/** One step of a fresh AdamW on the policy loss alone, so that nothing but these advantages moves the weights. */
export async function oneUpdate(
  actor: Actor,
  config: Config,
  group: readonly CreditedEpisode[],
  advantages: PerStep,
): Promise<Shift> {
  const { temperature, maxReplyTokens } = config.rollout;
  const { aggregation, ...terms } = config.loss;
  const rollouts = replayed(actor, group);
  const before = await probabilities(actor, rollouts, temperature);
  const optimizer = updateSettings.parse({ learningRate: config.optimizer.learningRate, minibatches: 1 });
  const context = { actor, random: new Random('one update'), optimizer, maxReplyTokens, auxiliaryLosses: [] };
  await update(context, rollouts, {
    loss: { kind: 'clipped', temperature, ...terms, entropy: 0, kl: 0 },
    aggregation,
    advantages,
  });
  return { before, after: await probabilities(actor, rollouts, temperature) };
}
