/** LangMARL's steps, one by one, for a loop of one's own. */
import type { Coaching, Policies, WordCredit } from '../algorithms/instructions/revision.ts';
import { creditEpisode } from '../algorithms/langmarl/critic.ts';
import { langmarlFields } from '../algorithms/langmarl/index.ts';
import { addGradients, rewritePolicies, type Gradients } from '../algorithms/langmarl/optimiser.ts';
import { mean } from '../core/arrays.ts';
import { ROLES, withoutThoughts, type ChatModel, type Role } from '../core/chat.ts';
import { agentsOf } from '../core/env.ts';
import { scoreOf, type Episode } from '../core/episode.ts';
import { InputError } from '../core/errors.ts';
import type { Fetch } from '../core/network.ts';
import { validate } from '../core/parse.ts';
import { deriveSeed } from '../core/random.ts';
import { environmentNamed } from '../envs/registry.ts';
import { OpenAiChat } from '../models/chat/openai-chat.ts';
import { chatSettings } from '../models/chat/settings.ts';
import { parseConfig } from '../training/config/config.ts';
import { startingPolicies } from '../training/files/text-policies.ts';
import { trainingBatch } from '../training/rollout/batches.ts';
import { CallLedger } from '../training/rollout/call-ledger.ts';
import { playChat } from '../training/rollout/chat-player.ts';
import { LocalEnvBatch } from '../training/rollout/env-batch.ts';
import type * as Api from './gymlet.d.ts';

const MAX_EPISODES = 4096;
const TEMPERATURES = { rollout: 0.7, validation: 0.4 };

export function serverChatThrough(fetch?: Fetch): typeof Api.serverChat {
  return ({ key, ...given }) =>
    new OpenAiChat(validate(chatSettings, given, 'serverChat'), { key, fetch, remedy: 'Give serverChat its key.' });
}

export const serverChat = serverChatThrough();

export const createTeam: typeof Api.createTeam = ({ chat, cast = {}, ...given }) => {
  const config = parseConfig({ env: given.env, seed: given.seed }, 'createTeam');
  const { env } = config;
  const params = langmarlFields.parse({});
  const ledger = new CallLedger();
  const models = ROLES.map((role) => (cast as Partial<Record<Role, Api.ChatModel>>)[role] ?? chat);
  if (models.some((model) => typeof model?.reply !== 'function')) {
    throw new InputError('createTeam needs chat models with a reply method. Pass one such as serverChat({ url }).');
  }
  const coaching: Coaching = {
    agents: agentsOf(environmentNamed(env.name), env),
    briefing: environmentNamed(env.name).briefing(env),
    chatFor: (role) => ledger.wrap(withoutThoughts(models[ROLES.indexOf(role)] as ChatModel), role),
  };
  const checked = (policies: Policies): Policies => startingPolicies({ env, policies });
  /** A gradient reads the episode behind its credit. Of a copied credit, it reads only the note. */
  const episodeOf = new WeakMap<WordCredit, Episode>();
  let draws = 0;
  const nextSeed = (): number => deriveSeed(config.seed, draws++);

  function play(
    policies: Policies,
    tasks: number,
    stream: keyof typeof TEMPERATURES,
    index: number,
  ): Promise<Episode[]> {
    if (!Number.isInteger(tasks) || tasks < 1 || tasks > MAX_EPISODES) {
      throw new InputError(`A team cannot play ${tasks} episodes. Ask for 1 to ${MAX_EPISODES}.`);
    }
    return playChat(
      { envs: new LocalEnvBatch(coaching.chatFor('oracle')), settings: env },
      { chat: coaching.chatFor('policy'), thinking: config.chat.thinking },
      { actions: 'constrained', temperature: TEMPERATURES[stream], policies: checked(policies) },
      trainingBatch(config, stream, index, { tasks, groupSize: 1 }),
    );
  }

  return {
    policies: checked({}),
    play: async (policies, episodes) => play(policies, episodes, 'rollout', draws++),
    score: async (policies, episodes) => mean((await play(policies, episodes, 'validation', 0)).map(scoreOf)),
    async credit(episodes) {
      const credits: WordCredit[] = [];
      for (const episode of episodes as Episode[]) {
        const credit = await creditEpisode(coaching, episode, params, nextSeed());
        episodeOf.set(credit, episode);
        credits.push(credit);
      }
      return credits;
    },
    async gradients(given, credits) {
      const policies = checked(given);
      const gradients: Gradients = {};
      for (const credit of credits) {
        await addGradients(
          coaching,
          gradients,
          { policies, credit, episode: episodeOf.get(credit) },
          params.adviceTokens,
        );
      }
      return gradients;
    },
    rewrite: async (policies, gradients) =>
      (await rewritePolicies(coaching, checked(policies), gradients, params)).after,
  };
};
