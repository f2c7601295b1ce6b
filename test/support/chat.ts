import { sum } from '../../src/core/arrays.ts';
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

/**
 * A team of two that adds. Ada passes on the right sum, and Ben answers 999 until his instructions say "Copy". The critic
 * blames whoever it reads saying 999, and the coach writes `rewrite`.
 */
export function plantedMistake(request, rewrite = 'Copy the number that you hear.') {
  const text = textOf(request);
  if (request.fields) {
    const judged = (name) => {
      const erred = new RegExp(`${name === 'Team' ? '' : name} did: 999`).test(text);
      return [
        [name, erred ? `<b>${name} made up a number.` : `${name} was right.`],
        [`${name} verdict`, erred ? 'hurt' : 'helped'],
      ];
    };
    return JSON.stringify(
      Object.fromEntries(request.fields.filter(({ choices }) => !choices).flatMap(({ name }) => judged(name))),
    );
  }
  if (text.startsWith('You coach')) return /Rewrite|went wrong/.test(text) ? rewrite : 'Stop making up numbers.';
  if (text.includes('You are Ada')) {
    return text.includes('Mumble') ? 'Er.' : String(sum(/What is (.*)\?/.exec(text)[1].split('+').map(Number)));
  }
  return text.includes('Copy') ? /Ada said: (.*)/.exec(text)[1] : '999';
}
