import { sum } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { kindOf } from '../../src/envs/passphrase/cards.ts';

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
 * blames whoever it reads saying 999, and the coach writes `rewrite` for that agent.
 */
export function plantedMistake(request, rewrite = 'Copy the number that you hear.') {
  const text = textOf(request);
  if (request.fields) {
    const judged = (name) => {
      const erred = new RegExp(`${name === 'Team' ? '' : name} did: 999`).test(text);
      return [
        [name, erred ? `<b>${name} made up a number.` : `${name} was right.`],
        [`${name} verdict`, erred ? 'wrong' : 'right'],
      ];
    };
    return JSON.stringify(
      Object.fromEntries(request.fields.filter(({ choices }) => !choices).flatMap(({ name }) => judged(name))),
    );
  }
  if (text.startsWith('You coach')) {
    if (text.includes('Advice: Go on.')) return /Old instructions: (.*)/.exec(text)[1];
    if (/Rewrite|went wrong/.test(text)) return rewrite;
    return /made up|making up|Bad\.|did: 999[^]*said in the end/.test(text) ? 'Stop making up numbers.' : 'Go on.';
  }
  if (text.includes('You are Ada')) {
    return text.includes('Mumble') ? 'Er.' : String(sum(/What is (.*)\?/.exec(text)[1].split('+').map(Number)));
  }
  return text.includes('Copy') ? /Ada said: (.*)/.exec(text)[1] : '999';
}

const KINDS = ['city', 'colour', 'animal', 'number'];

/**
 * Plays every role of Passphrase as well as its prompts allow. An actor says the kind that its instructions name, or else
 * its card's first word. A coach passes on what its prompt says that the agent in question must say.
 */
export function ablePlayer(request) {
  const text = textOf(request);
  if (request.choices) {
    const kind = KINDS.find((one) => request.messages[0].content.includes(`the ${one}`));
    return request.choices.find((word) => kindOf(word) === kind) ?? request.choices[0];
  }
  if (request.fields) {
    const names = request.fields.filter(({ choices }) => !choices).map(({ name }) => name);
    const entries = names.flatMap((name) => {
      const [note, verdict] = new RegExp(`${name} was (\\w+).*?\\.`).exec(text) ?? ['Somebody erred.', 'wrong'];
      return [
        [name, note],
        [`${name} verdict`, verdict],
      ];
    });
    return JSON.stringify(Object.fromEntries(entries));
  }
  const [, agent] = /(?:what (?:should|must) |Begin with ")(\w+)/.exec(text) ?? [];
  return new RegExp(`${agent} must say the \\w+\\.`).exec(text)?.[0] ?? 'Hm.';
}
