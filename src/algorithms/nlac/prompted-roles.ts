/** NLAC's roles as prompts in plain language, which go to a chat model or to the pretrained weights in training. */
import { range } from '../../core/arrays.ts';
import { firstThatFits, halvings, type ChatRequest, type Message } from '../../core/chat.ts';
import type { Learner } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import type { ChatClient } from '../../prompting/deliberation.ts';
import { listActions } from '../../prompting/free-replies.ts';
import type { Situation } from './replay.ts';
import {
  endingText,
  LONGEST_WIN,
  TOP_GRADE,
  type Attempt,
  type Evaluator,
  type Prospect,
  type Refiner,
  type Wording,
} from './roles.ts';
import { fitted, sampleEach } from '../../prompting/sampling.ts';
import type { FutureFormat } from './successor-model.ts';

const TEMPERATURE = 0.7;

export interface RolePrompt extends Pick<ChatRequest, 'choices' | 'maxTokens'> {
  /** How many steps of history there are to keep. */
  steps: number;
  messages(kept: number): Message[];
}

export type Responder = (prompts: readonly RolePrompt[], random: Random) => Promise<string[]>;

export function chatResponder({ chat, report }: Pick<ChatClient, 'chat' | 'report'>): Responder {
  return async (prompts, random) => {
    const replies: string[] = [];
    for (const { steps, messages, ...rest } of prompts) {
      const request = { ...rest, temperature: TEMPERATURE, seed: random.between(0, 2 ** 24) };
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
    return (await sampleEach(learner, asked, TEMPERATURE, random)).map(
      ({ tokens, choice }, i) =>
        asked[i].texts?.[choice!] ?? tokenizer.decode(tokens.filter((token) => !stop.includes(token))).trim(),
    );
  };
}

const STORY_TOKENS = 32;
const GRADES = range(TOP_GRADE + 1).map(String);
const FORESEE = 'Foresee how this game ends. Then say briefly what happens next.';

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

/** The game so far, as its player saw it, and then `turns`: the user's and the assistant's by turns. */
function about(
  briefing: string,
  { episode, t }: Situation,
  ...turns: string[]
): Pick<RolePrompt, 'steps' | 'messages'> {
  const lines = episode.decisions.slice(0, t).map(({ action }, i) => `> ${action}\n${episode.seen[i + 1]}`);
  return {
    steps: t,
    messages(kept) {
      const game = [
        episode.seen[0],
        ...(kept < t ? [`[${t - kept} steps are left out]`] : []),
        ...lines.slice(t - kept),
      ];
      return [
        {
          role: 'system',
          content: `You review a player's actions, which follow ">". The player was told: ${briefing}`,
        },
        { role: 'user', content: `${game.join('\n')}\n\n${turns[0]}` },
        ...turns.slice(1).map((content, i) => ({ role: i % 2 ? ('user' as const) : ('assistant' as const), content })),
      ];
    },
  };
}

export function promptedWording(respond: Responder): Wording {
  function promptFor({ episode, t }: Situation, later?: string): RolePrompt {
    const content =
      `After the action "${episode.decisions[t].action}", the player saw: ${episode.seen[t + 1]}\n` +
      (later === undefined ? 'The game ended there.' : `What came later: ${later}`) +
      '\n\nSay in one short sentence what followed the action. Give most of it to what the player saw, and few words to the rest.';
    return { steps: 0, messages: () => [{ role: 'user', content }], maxTokens: STORY_TOKENS };
  }
  return {
    merge: (steps, random) =>
      respond(
        steps.map(({ situation, later }) => promptFor(situation, later)),
        random,
      ),
  };
}

export function promptedEvaluator(respond: Responder, briefing: string, thinking: number): Evaluator {
  const GRADE = `Grade the action from 0 (hopeless) to ${TOP_GRADE} (the best there is), and write nothing else.`;
  const facts = ({ decision, futures }: Prospect): string =>
    `The player wants to do: ${decision.action}\nThese are possible futures:\n` +
    futures.map(({ wonIn, told }) => `- ${endingText(wonIn)} ${told}`).join('\n');
  const opening = (prospect: Prospect): string =>
    `${facts(prospect)}\n\nIn one or two sentences, say whether this action is the best one, and why.`;
  return {
    readsStories: true,
    async evaluate(prospects, random) {
      const reasons = prospects.map((prospect) => ({
        ...about(briefing, prospect.situation, opening(prospect)),
        maxTokens: thinking,
      }));
      const texts = thinking ? await respond(reasons, random) : prospects.map(() => '');
      const gradings = prospects.map((prospect, i) => ({
        ...about(
          briefing,
          prospect.situation,
          ...(thinking ? [opening(prospect), texts[i], GRADE] : [`${facts(prospect)}\n\n${GRADE}`]),
        ),
        choices: GRADES,
        maxTokens: 2,
      }));
      return (await respond(gradings, random)).map((grade, i) => ({ text: texts[i], grade: Number(grade) }));
    },
  };
}

export function promptedRefiner(respond: Responder, briefing: string): Refiner {
  const told = ({ decision, critique }: Attempt): string =>
    `Action: ${decision.action}\nCritique: ${critique.text} Grade ${critique.grade} of ${TOP_GRADE}.\n\n`;
  function promptFor(attempts: readonly Attempt[], question: string, choices: readonly string[]): RolePrompt {
    return {
      ...about(briefing, attempts[0].situation, attempts.map(told).join('') + question),
      choices,
      maxTokens: 48,
    };
  }
  return {
    async rewrite(attempts, random) {
      const prompts = attempts.map((attempt) => {
        const offered = attempt.situation.episode.offered[attempt.situation.t];
        return promptFor(
          [attempt],
          `${listActions(offered)}\nRepeat the action if it is the best, or else give a better one.`,
          offered,
        );
      });
      return (await respond(prompts, random)).map((action, i) => ({
        refined: action === attempts[i].decision.action ? attempts[i].decision : { action },
      }));
    },
    async prefersSecond(pairs, random) {
      const prompts = pairs.map((pair) =>
        promptFor(
          pair,
          'Give the better of these two actions.',
          pair.map(({ decision }) => decision.action),
        ),
      );
      return (await respond(prompts, random)).map((action, i) => action === pairs[i][1].decision.action);
    },
  };
}
