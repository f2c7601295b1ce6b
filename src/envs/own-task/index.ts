/** A person's own prompts and answers, with rewards that need no code. */
import { shares } from '../../core/arrays.ts';
import type { ChatModel } from '../../core/chat.ts';
import type { CompactView, Env, Environment, Player, RowText, RunScript } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { QuestionEnv } from '../questions/game.ts';
import { rowView } from '../questions/row-pieces.ts';
import { rowTextsOf, type RowTexts } from '../questions/row-texts.ts';
import {
  answerKey,
  describeSet,
  identityOf,
  prefaceOf,
  questionAt,
  textOf,
  type Question,
  type QuestionSet,
} from '../questions/set.ts';
import { NAMES, SpeakingTeam, teamOfSize } from '../speaking-team.ts';
import { choicesOf, describeUnknownLabels, labelAmong, labelsOf } from './labels.ts';
import {
  isStandalone,
  migrate,
  rewardsOf,
  settings,
  tasksOf,
  type Demonstrations,
  type OwnTaskSettings,
  type RewardName,
} from './settings.ts';
import { describeValidation, divisionOf, learnedRowAt } from './validation.ts';

const SHOWN_TESTS = 20;
/** Enough for a short program. */
const MAX_SPEECH = 4000;
/** A longer list would cost more than the prompt, and the warm start teaches the labels anyway. */
const MAX_LISTED_LABELS = 20;

const listedForm = (choices: readonly string[], reply: string): string => labelAmong(choices, reply) ?? reply;

/** Those that show no held-out prompt, alone or after a system message. */
const fairPart = cachedFor(({ heldOut }: QuestionSet) => {
  const hidden = new Set(heldOut.flatMap((some) => [some.prompt, textOf(some)]).map(identityOf));
  const shows = (prompt: string): boolean =>
    prompt.split('\n\n').some((_, i, parts) => hidden.has(identityOf(parts.slice(i).join(' '))));
  return cachedFor(({ conversations }: Demonstrations) =>
    conversations.filter((turns) => !turns.some(({ prompt }) => shows(prompt))),
  );
});

const conversationsOf = (chosen: OwnTaskSettings): Demonstrations['conversations'] =>
  chosen.demonstrations ? fairPart(tasksOf(chosen))(chosen.demonstrations) : [];

const textsWith = cachedFor((set: QuestionSet) => {
  const withShown = cachedFor((demonstrations: Demonstrations) => {
    const { source, conversations } = demonstrations;
    const fair = new Set(fairPart(set)(demonstrations));
    const shown = conversations.flatMap((turns, i) =>
      fair.has(turns)
        ? turns.map((turn): RowText => ({ source, row: i + 1, split: 'train', isShown: true, ...turn }))
        : [],
    );
    return rowTextsOf(set, shown);
  });
  return { alone: rowTextsOf(set), withShown };
});

function textsOf(chosen: OwnTaskSettings): RowTexts {
  const { alone, withShown } = textsWith(tasksOf(chosen));
  return chosen.demonstrations ? withShown(chosen.demonstrations) : alone;
}

/** Validation rows add no word, so that they meet unknown ones as often as new prompts do. */
const viewsOf = cachedFor(({ rows }: RowTexts) =>
  cachedFor((learned: readonly Question[]) =>
    cachedFor((labels: readonly string[]) => {
      const prompts = new Set(learned.map(textOf));
      return rowView(
        rows.filter(({ split, prompt, isShown }) => split === 'train' && (isShown || prompts.has(prompt))),
        labels,
      );
    }),
  ),
);

function viewOf(chosen: OwnTaskSettings): CompactView {
  const texts = textsOf(chosen);
  return isStandalone(chosen) ? viewsOf(texts)(divisionOf(chosen).learned)(labelsOf(chosen)) : texts.view;
}

const hasAnswers = (chosen: OwnTaskSettings): boolean => tasksOf(chosen).train[0].answer !== '';

const uses = (chosen: OwnTaskSettings, reward: RewardName): boolean => rewardsOf(chosen).includes(reward);

const weightsOf = ({ rewards, weights }: OwnTaskSettings): number[] =>
  shares(weights.length > 0 ? weights : rewards.map(() => 1));

function briefing(chosen: OwnTaskSettings): string {
  const choices = choicesOf(chosen);
  const usual = uses(chosen, 'tests') ? 'Write the JavaScript in one block of code.' : 'Answer briefly.';
  const isListed = choices.length <= MAX_LISTED_LABELS || !isStandalone(chosen);
  const choosing = isListed ? `Answer with one of: ${choices.join(', ')}.` : 'Answer with the right label.';
  const rules = [chosen.instructions, choices.length > 0 && choosing].filter(Boolean).join(' ') || usual;
  return chosen.agents > 1
    ? `Your team speaks in turn, and its last speaker’s answer counts. That speaker is told: ${rules}`
    : rules;
}

export function describeDemonstrations(chosen: OwnTaskSettings): string | undefined {
  if (!chosen.demonstrations) return;
  const { source, conversations, notes = [] } = chosen.demonstrations;
  const used = conversationsOf(chosen).length;
  const rest = conversations.length - used;
  const unfair = rest > 0 ? [`Left out for showing a held-out prompt: ${rest}.`] : [];
  return [`${source}: ${used} demonstrations.`, ...notes, ...unfair].join(' ');
}

function loneEnv(chosen: OwnTaskSettings, chat?: ChatModel, runScript?: RunScript): Env<Question> {
  return new QuestionEnv({
    choices: choicesOf(chosen),
    weights: weightsOf(chosen),
    async mark(question, reply) {
      const { markFor } = await import('./rewards.ts');
      const marks = [];
      for (const name of rewardsOf(chosen)) {
        marks.push(await markFor(name, { reply, question, settings: chosen, chat, runScript }));
      }
      const lines = marks.map(
        ({ rule, paid, remark }) => `${rule}: ${Number(paid.toFixed(2))}${remark ? ` (${remark})` : ''}.`,
      );
      return {
        text: lines.join(' '),
        rewards: marks.map(({ paid }) => paid),
        success: marks.every(({ isMet }) => isMet),
      };
    },
  });
}

/** In a team it passes over the speeches, and the line on whose turn it is. */
function scriptedPlayer(chosen: OwnTaskSettings): Player {
  const promptIn = (text: string): string =>
    chosen.agents > 1 ? text.slice(0, text.lastIndexOf('\n')).split(`\n${NAMES[0]} said: `)[0] : text;
  return ({ text, actions }) => listedForm(actions, answerKey(tasksOf(chosen))({ text: promptIn(text), actions }));
}

export const ownTask: Environment<OwnTaskSettings, Question> = {
  name: 'own-task',
  settings,
  task: (chosen, split, seed) =>
    split === 'train' && (isStandalone(chosen) || chosen.validation > 0)
      ? learnedRowAt(chosen, seed)
      : questionAt(tasksOf(chosen), split, seed),
  migrate,
  heldOutTasks: (chosen) => tasksOf(chosen).heldOut,
  validationTasks: (chosen) => divisionOf(chosen).validation,
  teachesWholeReplies: isStandalone,
  baselines: async (chosen) =>
    hasAnswers(chosen)
      ? (await import('./baselines.ts')).baselinesOf(tasksOf(chosen).train, labelsOf(chosen))
      : undefined,
  asking: (chosen) => ({
    form: !isStandalone(chosen) ? 'words' : labelsOf(chosen).length > 0 ? 'lowercase' : 'pieces',
    choices: choicesOf(chosen),
    preface: prefaceOf(tasksOf(chosen)),
  }),
  create(chosen, chat, runScript) {
    const { agents } = chosen;
    const alone = loneEnv(chosen, chat, runScript);
    if (agents === 1) return alone;
    return new SpeakingTeam(alone, {
      agents,
      posed: (text) => text,
      heard: (text) => text.trim().slice(0, MAX_SPEECH),
    });
  },
  agents: ({ agents }) => teamOfSize(agents),
  onlyForChat: ({ agents }) =>
    agents > 1 ? 'A team on your own file is made of chat agents. To train weights, set env.agents=1.' : undefined,
  needsChat: (chosen) => uses(chosen, 'judge'),
  scoredOutside: (chosen) => uses(chosen, 'judge') || uses(chosen, 'tests'),
  code(chosen) {
    if (!uses(chosen, 'tests')) return;
    const { source, train, heldOut } = tasksOf(chosen);
    const shown = train.slice(0, SHOWN_TESTS).map(({ row, tests }) => `// Row ${row}\n${tests}`);
    const rest = `// With the tests of ${train.length + heldOut.length - shown.length} more rows, and the code that the model writes.`;
    return { name: `The test code of ${source}`, code: [...shown, rest].join('\n\n') };
  },
  briefing,
  scriptedPlayer: (_, chosen) => scriptedPlayer(chosen),
  hasTeacher: (chosen) => chosen.demonstrations !== undefined || hasAnswers(chosen),
  demonstration(chosen, random) {
    if (!chosen.demonstrations) return;
    const conversations = conversationsOf(chosen);
    const choices = choicesOf(chosen);
    if (conversations.length === 0) {
      throw new InputError(`${chosen.demonstrations.source} shows only held-out prompts. Add others.`);
    }
    return random.pick(conversations).map(({ prompt, reply }) => {
      const action = listedForm(choices, reply);
      return { observation: { text: prompt, actions: choices.includes(action) ? choices : [] }, action };
    });
  },
  view: viewOf,
  viewSettings: ['format'],
  rowTexts: (chosen) => ({ rows: textsOf(chosen).rows, choices: choicesOf(chosen), reasons: uses(chosen, 'tests') }),
  checkReferences: async (chosen) => (await import('./reference-check.ts')).checkReferences(chosen),
  scoring: (chosen) => ({ floor: 0, weights: weightsOf(chosen) }),
  content: ['tasks', 'demonstrations'],
  describe: (chosen) =>
    [
      chosen.tasks && describeSet(chosen.tasks),
      chosen.tasks && describeValidation(chosen),
      describeUnknownLabels(chosen, tasksOf(chosen).heldOut),
      describeDemonstrations(chosen),
    ]
      .filter(Boolean)
      .join(' ') || undefined,
};
