/** Gives each of NLAC's roles to the model that the config names. */
import { InputError } from '../../core/errors.ts';
import type { ChatPrompter } from '../../prompting/chat-prompter.ts';
import type { Actor } from '../../prompting/prompter.ts';
import { UNKNOWN } from '../../models/tokenizer.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { WeightContext } from '../method.ts';
import {
  chatResponder,
  ownResponder,
  promptedEvaluator,
  promptedFormat,
  promptedRefiner,
  promptedWording,
  type Responder,
} from './prompted-roles.ts';
import { CRITIC, TARGET_NETWORK, type Roles } from './roles.ts';
import type { NlacSettings } from './settings.ts';
import { TokenSuccessorModel } from './successor-model.ts';
import { teachRoles } from './role-training.ts';
import { REVIEWER, ROLE_WORDS, wordEvaluator, WordForms, wordRefiner, wordWording } from './word-roles.ts';

type Critic = Pick<Roles, 'wording' | 'evaluator' | 'refiner'>;

type RoleContext = Pick<WeightContext, 'actor' | 'briefing' | 'thinking' | 'temperature' | 'chatFor' | 'report'>;

function prompted(respond: Responder, { briefing, thinking }: RoleContext): Critic {
  return {
    wording: promptedWording(respond),
    evaluator: promptedEvaluator(respond, briefing, thinking),
    refiner: promptedRefiner(respond, briefing),
  };
}

function ownRoles(context: RoleContext, { refinement }: NlacSettings): Roles {
  const { actor, temperature } = context;
  const { learner, prompter } = actor;
  if (!(prompter instanceof WordPrompter)) {
    const { tokenizer } = prompter as ChatPrompter;
    return {
      successorModel: new TokenSuccessorModel(actor, promptedFormat(tokenizer), temperature),
      ...prompted(ownResponder(learner, tokenizer), context),
    };
  }
  if (!ROLE_WORDS.every((word) => isOneToken(prompter.tokenizer.encode(word)))) {
    throw new InputError('A tiny model cannot play NLAC’s roles untaught. Set warmStart.roles to about 300.');
  }
  const forms = new WordForms(prompter);
  const successorModel = new TokenSuccessorModel(actor, forms.format, temperature);
  return {
    successorModel,
    wording: wordWording(forms),
    evaluator: wordEvaluator(learner, forms, refinement !== 'choose'),
    refiner: wordRefiner(learner, forms, (situations, random) => successorModel.act(situations, 1, random)),
  };
}

function castRoles(context: RoleContext, params: NlacSettings): Roles {
  const { chatFor, report } = context;
  const own = ownRoles(context, params);
  const playerOf = (role: 'evaluator' | 'refiner' | 'backup'): Critic =>
    params[role] === 'chat' ? prompted(chatResponder({ chat: chatFor(role), report }), context) : own;
  return {
    successorModel: own.successorModel,
    wording: playerOf('backup').wording,
    evaluator: playerOf('evaluator').evaluator,
    refiner: playerOf('refiner').refiner,
  };
}

/** A successor model caches the replay's prompts, so an actor keeps its roles from one iteration to the next. */
const rolesByActor = new WeakMap<Actor, Roles>();

export function nlacRoles(context: RoleContext, params: NlacSettings): Roles {
  if (!rolesByActor.has(context.actor)) rolesByActor.set(context.actor, castRoles(context, params));
  return rolesByActor.get(context.actor)!;
}

/** Makes the copies of the weights that a run does not have yet. */
export async function prepareWeights({ actor, warmStart, random, report }: WeightContext): Promise<void> {
  const { learner, prompter } = actor;
  for (const copy of [CRITIC, TARGET_NETWORK]) if (!learner.hasCopy(copy)) learner.copyWeights(copy);
  if (prompter instanceof WordPrompter && !learner.hasCopy(REVIEWER)) {
    await teachRoles(learner, new WordForms(prompter), Number(warmStart.roles), random, report);
  }
}

const isOneToken = (ids: readonly number[]): boolean => ids.length === 1 && ids[0] !== UNKNOWN;
