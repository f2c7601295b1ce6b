/** Gives each of NLAC's roles to the model that the config names. */
import { InputError } from '../../core/errors.ts';
import { environmentNamed } from '../../envs/registry.ts';
import type { ChatPrompter } from '../../prompting/chat-prompter.ts';
import { WordPrompter } from '../../prompting/word-prompter.ts';
import type { Config } from '../../training/config/config.ts';
import { counselOf, type Hosts } from '../../training/resources.ts';
import type { Speaker } from '../../training/rollout/rollouts.ts';
import type { NlacSettings } from './index.ts';
import { spokenDialect, spokenEvaluator, spokenRefiner, spokenWording } from './prompted-roles.ts';
import { chatVoice, ownVoice, type Voice } from './responders.ts';
import type { Roles } from './roles.ts';
import { TokenImagination, type Dialect } from './successor-model.ts';
import { roleExamples } from './word-examples.ts';
import { wordEvaluator, WordForms, wordRefiner, wordWording } from './word-roles.ts';

const REHEARSED = 24;

type Critic = Pick<Roles, 'wording' | 'evaluator' | 'refiner'>;
type OwnRoles = Omit<Roles, 'imagination'> & { dialect: Dialect };

function spoken(voice: Voice, { env, chat }: Config): Critic {
  const briefing = environmentNamed(env.name).briefing(env);
  return {
    wording: spokenWording(voice),
    evaluator: spokenEvaluator(voice, briefing, chat.thinking),
    refiner: spokenRefiner(voice, briefing),
  };
}

function ownRoles(config: Config, { learner, prompter }: Speaker): OwnRoles {
  if (!(prompter instanceof WordPrompter)) {
    const { tokenizer } = prompter as ChatPrompter;
    return { ...spoken(ownVoice(learner, tokenizer), config), dialect: spokenDialect(tokenizer), rehearsal: () => [] };
  }
  if (config.warmStart.roles === 0) {
    throw new InputError('A tiny model cannot play NLAC’s roles untaught. Set warmStart.roles to about 300.');
  }
  const [forms, { futures }] = [new WordForms(prompter), config.algorithm as NlacSettings];
  return {
    dialect: forms.dialect,
    wording: wordWording(forms),
    evaluator: wordEvaluator(learner, forms),
    refiner: wordRefiner(learner, forms),
    rehearsal: (situations, random) =>
      roleExamples(
        forms,
        situations.slice(0, REHEARSED).map(({ trail, t }) => trail.offered[t]),
        random,
        futures,
      ),
  };
}

export function nlacRoles(hosts: Hosts, config: Config, speaker: Speaker): Roles {
  const own = ownRoles(config, speaker);
  const playerOf = (role: 'evaluator' | 'refiner' | 'backup'): Critic =>
    (config.algorithm as NlacSettings)[role] === 'chat'
      ? spoken(chatVoice(counselOf(hosts, config, role)), config)
      : own;
  return {
    imagination: new TokenImagination(speaker, own.dialect, config.rollout.temperature),
    wording: playerOf('backup').wording,
    evaluator: playerOf('evaluator').evaluator,
    refiner: playerOf('refiner').refiner,
    rehearsal: own.rehearsal,
  };
}
