/** NLAC's roles as prompts in plain language. */
import { range } from '../../core/arrays.ts';
import type { ChatTokenizer } from '../../models/pretrained/chat-tokenizer.ts';
import { listActions } from '../../prompting/free-replies.ts';
import type { Situation } from './replay.ts';
import type { Speech, Voice } from './responders.ts';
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
import type { Dialect } from './successor-model.ts';

const STORY_TOKENS = 32;
const GRADES = range(TOP_GRADE + 1).map(String);
const FORESEE = 'Foresee how this game ends. Then say briefly what happens next.';

export function spokenDialect(tokenizer: ChatTokenizer): Dialect {
  const cue = tokenizer.afterReply(FORESEE);
  return {
    cue: (action) => cue.slice(Number(action.at(-1) === tokenizer.endOfTurn)),
    endings: range(LONGEST_WIN + 1).map((wonIn) => tokenizer.encode(endingText(wonIn))),
    stop: tokenizer.stops,
    storyTokens: STORY_TOKENS,
    encode: (story) => tokenizer.encode(` ${story}`).filter((token) => !tokenizer.stops.includes(token)),
    decode: (tokens) => tokenizer.decode(tokens),
  };
}

/** The game so far, as its player saw it, and then `turns`: the user's and the assistant's by turns. */
function about(briefing: string, { trail, t }: Situation, ...turns: string[]): Pick<Speech, 'steps' | 'messages'> {
  const lines = trail.decisions.slice(0, t).map(({ action }, i) => `> ${action}\n${trail.seen[i + 1]}`);
  return {
    steps: t,
    messages(kept) {
      const game = [trail.seen[0], ...(kept < t ? [`[${t - kept} steps are left out]`] : []), ...lines.slice(t - kept)];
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

export function spokenWording(voice: Voice): Wording {
  function speech({ trail, t }: Situation, later?: string): Speech {
    const content =
      `After the action "${trail.decisions[t].action}", the player saw: ${trail.seen[t + 1]}\n` +
      (later === undefined ? 'The game ended there.' : `What came later: ${later}`) +
      '\n\nSay in one short sentence what followed the action. Give most of it to what the player saw, and few words to the rest.';
    return { steps: 0, messages: () => [{ role: 'user', content }], maxTokens: STORY_TOKENS };
  }
  return {
    merge: (steps, random) =>
      voice(
        steps.map(({ situation, later }) => speech(situation, later)),
        random,
      ),
  };
}

export function spokenEvaluator(voice: Voice, briefing: string, thinking: number): Evaluator {
  const GRADE = `Grade the action from 0 (hopeless) to ${TOP_GRADE} (the best there is), and write nothing else.`;
  const facts = ({ decision, futures }: Prospect): string =>
    `The player wants to do: ${decision.action}\nThese are possible futures:\n` +
    futures.map(({ wonIn, story }) => `- ${endingText(wonIn)} ${story}`).join('\n');
  const opening = (prospect: Prospect): string =>
    `${facts(prospect)}\n\nIn one or two sentences, say whether this action is the best one, and why.`;
  return {
    readsStories: true,
    async evaluate(prospects, random) {
      const reasons = prospects.map((prospect) => ({
        ...about(briefing, prospect.situation, opening(prospect)),
        maxTokens: thinking,
      }));
      const texts = thinking ? await voice(reasons, random) : prospects.map(() => '');
      const gradings = prospects.map((prospect, i) => ({
        ...about(
          briefing,
          prospect.situation,
          ...(thinking ? [opening(prospect), texts[i], GRADE] : [`${facts(prospect)}\n\n${GRADE}`]),
        ),
        choices: GRADES,
        maxTokens: 2,
      }));
      return (await voice(gradings, random)).map((grade, i) => ({ text: texts[i], grade: Number(grade) }));
    },
  };
}

export function spokenRefiner(voice: Voice, briefing: string): Refiner {
  const told = ({ decision, critique }: Attempt): string =>
    `Action: ${decision.action}\nCritique: ${critique.text} Grade ${critique.grade} of ${TOP_GRADE}.\n\n`;
  function speech(attempts: readonly Attempt[], question: string, choices: readonly string[]): Speech {
    return {
      ...about(briefing, attempts[0].situation, attempts.map(told).join('') + question),
      choices,
      maxTokens: 48,
    };
  }
  return {
    async rewrite(attempts, random) {
      const speeches = attempts.map((attempt) => {
        const offered = attempt.situation.trail.offered[attempt.situation.t];
        return speech(
          [attempt],
          `${listActions(offered)}\nRepeat the action if it is the best, or else give a better one.`,
          offered,
        );
      });
      return (await voice(speeches, random)).map((action, i) =>
        action === attempts[i].decision.action ? attempts[i].decision : { action },
      );
    },
    async prefersSecond(pairs, random) {
      const speeches = pairs.map((pair) =>
        speech(
          pair,
          'Give the better of these two actions.',
          pair.map(({ decision }) => decision.action),
        ),
      );
      return (await voice(speeches, random)).map((action, i) => action === pairs[i][1].decision.action);
    },
  };
}
