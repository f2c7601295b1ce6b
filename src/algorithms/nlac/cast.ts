/** Gives each of NLAC's roles to the model that the config names. */
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { ChatPrompter } from '../../prompting/chat-prompter.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Config } from '../../training/config/config.ts';
import { chatClientOf, type Resources } from '../../training/resources.ts';
import type { Actor } from '../../training/rollout/rollouts.ts';
import type { NlacSettings } from './index.ts';
import { promptedFormat, promptedEvaluator, promptedRefiner, promptedWording } from './prompted-roles.ts';
import { chatResponder, ownResponder, type Responder } from './responders.ts';
import type { Roles } from './roles.ts';
import { TokenSuccessorModel, type FutureFormat } from './successor-model.ts';
import { roleExamples } from './word-examples.ts';
import { wordEvaluator, WordForms, wordRefiner, wordWording } from './word-roles.ts';

const REHEARSED = 24;

type Critic = Pick<Roles, 'wording' | 'evaluator' | 'refiner'>;
type OwnRoles = Omit<Roles, 'successorModel'> & { format: FutureFormat };

function prompted(respond: Responder, { env, chat }: Config): Critic {
  const briefing = environmentNamed(env.name).briefing(env);
  return {
    wording: promptedWording(respond),
    evaluator: promptedEvaluator(respond, briefing, chat.thinking),
    refiner: promptedRefiner(respond, briefing),
  };
}

function ownRoles(config: Config, { learner, prompter }: Actor): OwnRoles {
  if (!(prompter instanceof WordPrompter)) {
    const { tokenizer } = prompter as ChatPrompter;
    return {
      ...prompted(ownResponder(learner, tokenizer), config),
      format: promptedFormat(tokenizer),
      rehearsal: () => [],
    };
  }
  if (config.warmStart.roles === 0) {
    throw new InputError('A tiny model cannot play NLAC’s roles untaught. Set warmStart.roles to about 300.');
  }
  const [forms, { futures }] = [new WordForms(prompter), config.algorithm as NlacSettings];
  return {
    format: forms.format,
    wording: wordWording(forms),
    evaluator: wordEvaluator(learner, forms),
    refiner: wordRefiner(learner, forms),
    rehearsal: (situations, random) =>
      roleExamples(
        forms,
        situations.slice(0, REHEARSED).map(({ episode, t }) => episode.offered[t]),
        random,
        futures,
      ),
  };
}

export function nlacRoles(resources: Resources, config: Config, actor: Actor): Roles {
  const own = ownRoles(config, actor);
  const playerOf = (role: 'evaluator' | 'refiner' | 'backup'): Critic =>
    (config.algorithm as NlacSettings)[role] === 'chat'
      ? prompted(chatResponder(chatClientOf(resources, config, role)), config)
      : own;
  return {
    successorModel: new TokenSuccessorModel(actor, own.format, config.rollout.temperature),
    wording: playerOf('backup').wording,
    evaluator: playerOf('evaluator').evaluator,
    refiner: playerOf('refiner').refiner,
    rehearsal: own.rehearsal,
  };
}
