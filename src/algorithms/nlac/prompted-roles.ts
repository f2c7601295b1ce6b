/** NLAC's roles as prompts in plain language, which go to a chat model or to the pretrained weights in training. */
import { groupBy, range } from '../../core/arrays.ts';
import { firstThatFits, halvings, type ChatRequest, type Message } from '../../core/chat.ts';
import type { Learner } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import type { ChatClient } from '../../prompting/deliberation.ts';
import { listActions } from '../../prompting/free-replies.ts';
import { fitted, NEARLY_GREEDY, sampleEach } from '../../prompting/sampling.ts';
import type { Situation } from './replay.ts';
import {
  endingText,
  gradeOf,
  LONGEST_WIN,
  TOP_GRADE,
  type Attempt,
  type Critique,
  type Evaluator,
  type Prospect,
  type Refiner,
  type Wording,
} from './roles.ts';
import type { FutureFormat } from './successor-model.ts';

export interface RolePrompt extends Pick<ChatRequest, 'choices' | 'maxTokens'> {
  /** How many steps of history there are to keep. */
  steps: number;
  messages(kept: number): Message[];
}

/** It answers greedily, since the futures already vary and a small model's other words are mostly slips. */
export type Responder = (prompts: readonly RolePrompt[], random: Random) => Promise<string[]>;

export function chatResponder({ chat, report }: Pick<ChatClient, 'chat' | 'report'>): Responder {
  return async (prompts, random) => {
    const replies: string[] = [];
    for (const { steps, messages, ...rest } of prompts) {
      const request = { ...rest, temperature: 0, seed: random.between(0, 2 ** 24) };
      const reply = await firstThatFits(halvings(steps), (kept) =>
        chat.reply({ ...request, messages: messages(kept) }),
      );
      replies.push(reply.trim());
      report?.({ text: reply, share: replies.length / prompts.length });
    }
    return replies;
  };
}

export function ownResponder(learner: Learner, tokenizer: ChatTokenizer): Responder {
  const { stops: stop } = tokenizer;
  return async (prompts, random) => {
    const asked = prompts.map(({ steps, messages, choices, maxTokens: wanted }) => {
      const menu = choices && tokenizer.menu(choices);
      const maxTokens = Math.min(wanted, Math.floor(learner.context / 2));
      const room = learner.context - (menu ? Math.max(...menu.choices.map(({ length }) => length)) : maxTokens);
      const promptWith = (kept: number): number[] => tokenizer.encode(tokenizer.prompt(messages(kept)));
      const prompt = promptWith(halvings(steps).find((kept) => promptWith(kept).length <= room) ?? 0);
      return { prompt: fitted(prompt, room), reply: menu ?? { stop, maxTokens }, texts: menu?.texts };
    });
    return (await sampleEach(learner, asked, NEARLY_GREEDY, random)).map(
      ({ tokens, choice }, i) =>
        asked[i].texts?.[choice!] ?? tokenizer.decode(tokens.filter((token) => !stop.includes(token))).trim(),
    );
  };
}

const STORY_TOKENS = 32;
/** About as many characters as fill a story. */
const STORY_LENGTH = 100;
const LEAST_CRITIQUE_TOKENS = 48;
const FORESEE = 'How does it end?';

export function promptedFormat(tokenizer: ChatTokenizer): FutureFormat {
  const cue = tokenizer.afterReply(FORESEE);
  return {
    cue: (action) => cue.slice(Number(action.at(-1) === tokenizer.endOfTurn)),
    endings: range(LONGEST_WIN + 1).map((wonIn) => tokenizer.encode(endingText(wonIn))),
    stop: tokenizer.stops,
    storyTokens: STORY_TOKENS,
    encode: (story) => tokenizer.encode(` ${story}`).filter((token) => !tokenizer.stops.includes(token)),
    decode: (tokens) => tokenizer.decode(tokens),
    inSentences: (story) => story,
  };
}

export function promptedWording(respond: Responder): Wording {
  function promptFor(seen: string, later?: string): RolePrompt {
    const content =
      `A player saw: ${seen}\n` +
      (later === undefined ? 'The game ended there.' : `What came later: ${later}`) +
      '\n\nSay in one short sentence what the player saw, and how the game ended.';
    return { steps: 0, messages: () => [{ role: 'user', content }], maxTokens: STORY_TOKENS };
  }
  return {
    async merge(steps, random) {
      const parts = steps.map(({ situation: { episode, t }, later }) => ({ seen: episode.seen[t + 1], later }));
      // A short last observation is its own story, which retelling could only garble.
      const retold = parts.filter(({ seen, later }) => later !== undefined || seen.length > STORY_LENGTH);
      const stories = await respond(
        retold.map(({ seen, later }) => promptFor(seen, later)),
        random,
      );
      return parts.map((part) => stories[retold.indexOf(part)] ?? part.seen);
    },
  };
}

/** From no game of Gymlet's. Without them a small model does not read the futures. */
const EXAMPLES = [
  {
    game: 'Which key opens the chest?',
    action: 'iron key',
    future: 'Lost. The chest needs the brass key.',
    critique: 'It loses, because the chest needs the brass key. So the right action is "brass key".',
  },
  {
    game: 'You stand at a crossroads.',
    action: 'go north',
    future: 'Won in 2 steps. You reach the inn.',
    critique: 'It wins, because you reach the inn. So the right action is "go north".',
  },
  {
    game: 'Name the capital of Peru.',
    action: 'Cusco',
    future: 'Lost. No, it is Lima.',
    critique: 'It loses, because it is Lima. So the right action is "Lima".',
  },
];

const exchange = (question: string, answer: string): Message[] => [
  { role: 'user', content: question },
  { role: 'assistant', content: answer },
];

/** After `opening`: the game so far, as its player saw it, and then `question`. */
function about(
  opening: readonly Message[],
  briefing: string,
  { episode, t }: Situation,
  question: string,
): Pick<RolePrompt, 'steps' | 'messages'> {
  const lines = episode.decisions.slice(0, t).map(({ action }, i) => `> ${action}\n${episode.seen[i + 1]}`);
  return {
    steps: t,
    messages(kept) {
      const gap = kept < t ? [`[${t - kept} steps are left out]`] : [];
      const content = [briefing, episode.seen[0], ...gap, ...lines.slice(t - kept), question].join('\n');
      return [...opening, { role: 'user', content }];
    },
  };
}

function withFutures(action: string, futures: readonly string[]): string {
  const lines = [...groupBy(futures, String)].map(
    ([future, { length }]) => `Future${length > 1 && length < futures.length ? ` (${length} times)` : ''}: ${future}`,
  );
  return [`Action: "${action}"`, ...lines].join('\n');
}

const EVALUATOR_OPENING: Message[] = [
  { role: 'system', content: 'Say from its futures whether an action wins, and why. Then name the right action.' },
  ...EXAMPLES.flatMap(({ game, action, future, critique }) =>
    exchange(`${game}\n${withFutures(action, [future])}`, critique),
  ),
];

/** The model writes the words. The grade follows from the endings, as a tiny evaluator's does. */
export function promptedEvaluator(respond: Responder, briefing: string, thinking: number): Evaluator {
  function promptFor({ situation, decision, futures }: Prospect): RolePrompt {
    const described = futures.map(({ wonIn, told }) => `${endingText(wonIn)} ${told}`);
    return {
      ...about(EVALUATOR_OPENING, briefing, situation, withFutures(decision.action, described)),
      maxTokens: Math.max(thinking, LEAST_CRITIQUE_TOKENS),
    };
  }
  return {
    readsStories: true,
    async evaluate(prospects, random) {
      const texts = await respond(prospects.map(promptFor), random);
      return prospects.map(({ futures }, i) => ({ text: texts[i], grade: gradeOf(futures.map(({ wonIn }) => wonIn)) }));
    },
  };
}

const withCritique = (action: string, { text, grade }: Critique): string =>
  `Action: "${action}"\nGrade: ${grade} of ${TOP_GRADE}${text && `\nCritique: ${text}`}`;

const [CHEST] = EXAMPLES;
const REFINER_OPENING: Message[] = [
  { role: 'system', content: 'Give the action that the critique calls right.' },
  ...exchange(`${CHEST.game}\n${withCritique(CHEST.action, { text: CHEST.critique, grade: 0 })}`, 'brass key'),
];

export function promptedRefiner(respond: Responder, briefing: string): Refiner {
  function promptFor(attempts: readonly Attempt[], choices: readonly string[]): RolePrompt {
    const told = attempts.map(({ decision, critique }) => withCritique(decision.action, critique));
    const question = [listActions(choices), ...told].join('\n');
    return { ...about(REFINER_OPENING, briefing, attempts[0].situation, question), choices, maxTokens: 48 };
  }
  return {
    async rewrite(attempts, random) {
      const prompts = attempts.map((attempt) => {
        const { episode, t } = attempt.situation;
        return promptFor([attempt], episode.offered[t]);
      });
      return (await respond(prompts, random)).map((action, i) => ({
        refined: action === attempts[i].decision.action ? attempts[i].decision : { action },
      }));
    },
    async prefersSecond(pairs, random) {
      const prompts = pairs.map((pair) =>
        promptFor(
          pair,
          pair.map(({ decision }) => decision.action),
        ),
      );
      return (await respond(prompts, random)).map((action, i) => action === pairs[i][1].decision.action);
    },
  };
}
