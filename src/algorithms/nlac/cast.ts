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
import type { Roles } from './roles.ts';
import type { NlacSettings } from './settings.ts';
import { TokenSuccessorModel, type FutureFormat } from './successor-model.ts';
import { ROLE_WORDS, roleExamples, wordEvaluator, WordForms, wordRefiner, wordWording } from './word-roles.ts';

const REHEARSED = 24;

type Critic = Pick<Roles, 'wording' | 'evaluator' | 'refiner'>;
type OwnRoles = Omit<Roles, 'successorModel'> & { format: FutureFormat };

type RoleContext = Pick<WeightContext, 'actor' | 'briefing' | 'thinking' | 'temperature' | 'chatFor' | 'report'>;

function prompted(respond: Responder, { briefing, thinking }: RoleContext): Critic {
  return {
    wording: promptedWording(respond),
    evaluator: promptedEvaluator(respond, briefing, thinking),
    refiner: promptedRefiner(respond, briefing),
  };
}

function ownRoles(context: RoleContext, { futures }: NlacSettings): OwnRoles {
  const { learner, prompter } = context.actor;
  if (!(prompter instanceof WordPrompter)) {
    const { tokenizer } = prompter as ChatPrompter;
    return {
      ...prompted(ownResponder(learner, tokenizer), context),
      format: promptedFormat(tokenizer),
      rehearsal: () => [],
    };
  }
  if (!ROLE_WORDS.every((word) => isOneToken(prompter.tokenizer.encode(word)))) {
    throw new InputError('A tiny model cannot play NLAC’s roles untaught. Set warmStart.roles to about 300.');
  }
  const forms = new WordForms(prompter);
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

function castRoles(context: RoleContext, params: NlacSettings): Roles {
  const { actor, chatFor, report, temperature } = context;
  const own = ownRoles(context, params);
  const playerOf = (role: 'evaluator' | 'refiner' | 'backup'): Critic =>
    params[role] === 'chat' ? prompted(chatResponder({ chat: chatFor(role), report }), context) : own;
  return {
    successorModel: new TokenSuccessorModel(actor, own.format, temperature),
    wording: playerOf('backup').wording,
    evaluator: playerOf('evaluator').evaluator,
    refiner: playerOf('refiner').refiner,
    rehearsal: own.rehearsal,
  };
}

/** A successor model caches the replay's prompts, so an actor keeps its roles from one iteration to the next. */
const rolesByActor = new WeakMap<Actor, Roles>();

export function nlacRoles(context: RoleContext, params: NlacSettings): Roles {
  if (!rolesByActor.has(context.actor)) rolesByActor.set(context.actor, castRoles(context, params));
  return rolesByActor.get(context.actor)!;
}

const isOneToken = (ids: readonly number[]): boolean => ids.length === 1 && ids[0] !== UNKNOWN;
