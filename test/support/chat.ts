import { ContextOverflow } from '../../src/core/chat.ts';

export const HELLO = { messages: [{ role: 'user', content: 'Hello' }], maxTokens: 8, temperature: 1, seed: 1 };

export const textOf = ({ messages }) => messages.map(({ content }) => content).join('\n');

/** A ChatModel that answers by `answer`, and has a context of so many characters. */
export function scriptedChat(answer, context = Infinity) {
  const requests = [];
  return {
    requests,
    async reply(request) {
      if (textOf(request).length > context) throw new ContextOverflow('the double');
      requests.push(request);
      return answer(request);
    },
    close() {},
  };
}
