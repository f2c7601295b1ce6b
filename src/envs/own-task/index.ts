/** A person's own prompts and answers, with rewards that need no code. */
import { groupBy, shares } from '../../core/arrays.ts';
import type { Environment } from '../../core/env.ts';
import { InputError } from '../../core/errors.ts';
import { cachedFor } from '../../core/memo.ts';
import { QuestionEnv } from '../questions/game.ts';
import {
  answerKey,
  describeSet,
  identityOf,
  longest,
  longestOf,
  questionAt,
  textOf,
  type Question,
  type QuestionSet,
} from '../questions/set.ts';
import { pieceView } from '../questions/word-pieces.ts';
import { settings, tasksOf, type Demonstrations, type OwnTaskSettings } from './settings.ts';

const MAX_LABELS = 100;
const MAX_LABEL_LENGTH = 60;
/** Fewer rows for each, and they are no labels but answers that happen to recur. */
const ROWS_PER_LABEL = 2;
/** Of a graded reward. */
const PASS_MARK = 0.5;
const SHOWN_TESTS = 20;

/** Of the training rows alone. */
const labelsOf = cachedFor(({ train }: QuestionSet): string[] => {
  const labels = [...groupBy(train, ({ answer }) => identityOf(answer)).values()].map(([{ answer }]) => answer);
  const areFew = labels.length > 1 && labels.length <= Math.min(MAX_LABELS, train.length / ROWS_PER_LABEL);
  return areFew && labels.every((label) => label.length <= MAX_LABEL_LENGTH && !label.includes('\n'))
    ? labels.sort()
    : [];
});

export function choicesOf(chosen: OwnTaskSettings): string[] {
  const byAnswer = chosen.rewards.every((name) => ['exact', 'numeric', 'contains', 'overlap'].includes(name));
  return chosen.choose && byAnswer ? labelsOf(tasksOf(chosen)) : [];
}

const listedForm = (choices: readonly string[], reply: string): string =>
  choices.find((choice) => identityOf(choice) === identityOf(reply)) ?? reply;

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

const weightsOf = ({ rewards, weights }: OwnTaskSettings): number[] =>
  shares(weights.length > 0 ? weights : rewards.map(() => 1));

function briefing(chosen: OwnTaskSettings): string {
  const choices = choicesOf(chosen);
  const usual = chosen.rewards.includes('tests') ? 'Write the JavaScript in one block of code.' : 'Answer briefly.';
  return (
    [chosen.instructions, choices.length > 0 && `Answer with one of: ${choices.join(', ')}.`]
      .filter(Boolean)
      .join(' ') || usual
  );
}

export function describeDemonstrations(chosen: OwnTaskSettings): string | undefined {
  if (!chosen.demonstrations) return;
  const [{ source, conversations }, used] = [chosen.demonstrations, conversationsOf(chosen).length];
  const rest = conversations.length - used;
  return `${source}: ${used} demonstrations.${rest > 0 ? ` Left out for showing a held-out prompt: ${rest}.` : ''}`;
}

export const ownTask: Environment<OwnTaskSettings, Question> = {
  name: 'own-task',
  settings,
  task: (chosen, split, seed) => questionAt(tasksOf(chosen), split, seed),
  everyTask: (chosen) => [...tasksOf(chosen).train, ...tasksOf(chosen).heldOut],
  create: (chosen, chat, runScript) =>
    new QuestionEnv({
      choices: choicesOf(chosen),
      weights: weightsOf(chosen),
      async mark(question, reply) {
        const { markFor } = await import('./rewards.ts');
        const marks = [];
        for (const name of chosen.rewards) {
          marks.push({ name, ...(await markFor(name, { reply, question, settings: chosen, chat, runScript })) });
        }
        const lines = marks.map(
          ({ name, paid, remark }) => `${name}: ${Number(paid.toFixed(2))}${remark ? ` (${remark})` : ''}.`,
        );
        return {
          text: lines.join(' '),
          rewards: marks.map(({ paid }) => paid),
          success: marks.every(({ paid }) => paid >= PASS_MARK),
        };
      },
    }),
  needsChat: ({ rewards }) => rewards.includes('judge'),
  scoredOutside: ({ rewards }) => rewards.includes('judge') || rewards.includes('tests'),
  code(chosen) {
    if (!chosen.rewards.includes('tests')) return;
    const { source, train, heldOut } = tasksOf(chosen);
    const shown = train.slice(0, SHOWN_TESTS).map(({ row, tests }) => `// Row ${row}\n${tests}`);
    const rest = `// With the tests of ${train.length + heldOut.length - shown.length} more rows, and the code that the model writes.`;
    return { name: `The test code of ${source}`, code: [...shown, rest].join('\n\n') };
  },
  briefing,
  scriptedPlayer: (_, chosen) => (seen) => listedForm(seen.actions, answerKey(tasksOf(chosen))(seen)),
  hasTeacher: (chosen) => chosen.demonstrations !== undefined || tasksOf(chosen).train[0].answer !== '',
  demonstration(chosen, random) {
    if (!chosen.demonstrations) return;
    const [conversations, choices] = [conversationsOf(chosen), choicesOf(chosen)];
    if (conversations.length === 0) {
      throw new InputError(`${chosen.demonstrations.source} shows only held-out prompts. Add others.`);
    }
    return random.pick(conversations).map(({ prompt, reply }) => {
      const action = listedForm(choices, reply);
      return { observation: { text: prompt, actions: choices.includes(action) ? choices : [] }, action };
    });
  },
  view(chosen) {
    const [{ train }, turns] = [tasksOf(chosen), conversationsOf(chosen).flat()];
    const prompts = [...train.map(textOf), ...turns.map(({ prompt }) => prompt)];
    const replies = [...train.map(({ answer }) => answer), ...turns.map(({ reply }) => reply)];
    return pieceView(prompts, replies, choicesOf(chosen));
  },
  longest(chosen) {
    const [{ prompts, replies }, turns] = [longestOf(tasksOf(chosen)), conversationsOf(chosen).flat()];
    return {
      prompts: longest([...prompts, ...turns.map(({ prompt }) => prompt)]),
      replies: longest([...replies, ...turns.map(({ reply }) => reply)]),
      reasons: chosen.rewards.includes('tests'),
    };
  },
  scoring: (chosen) => ({ floor: 0, weights: weightsOf(chosen) }),
  content: ['tasks', 'demonstrations'],
  describe: (chosen) =>
    [chosen.tasks && describeSet(chosen.tasks), describeDemonstrations(chosen)].filter(Boolean).join(' ') || undefined,
};
