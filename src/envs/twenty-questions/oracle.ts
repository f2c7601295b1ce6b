import type { ChatModel } from '../../core/chat.ts';

/** Whether the answer to `question` is yes, for `object`. */
export type Oracle = (object: string, question: string) => Promise<boolean>;

const MAX_QUESTION_LENGTH = 300;

/** It is told nothing of earlier questions, and does not sample, so a question always has the same answer. */
export function chatOracle(chat: ChatModel): Oracle {
  return async (object, question) => {
    const messages = [
      { role: 'system', content: 'You answer questions about an object truthfully, with yes or no.' },
      { role: 'user', content: `The object is: ${object}.\nQuestion: ${question.slice(0, MAX_QUESTION_LENGTH)}` },
    ] as const;
    return (await chat.reply({ messages, choices: ['Yes', 'No'], maxTokens: 4, temperature: 0, seed: 0 })) === 'Yes';
  };
}
