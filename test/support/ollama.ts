/** What Gymlet needs of Ollama. The same cases run against the real server and against the double here. */
import { expect, it } from 'vitest';
import { sum } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { OpenAiChat } from '../../src/models/chat/openai-chat.ts';
import { choicesIn, serve } from './servers.ts';

export const OLLAMA_CONTEXT = 256;

const tokensIn = (messages) => sum(messages.map(({ content }) => 5 + content.split(' ').length));

/** It keeps the system's messages, the last message, and as many before that as fit. */
function keptOf(messages) {
  const system = messages.filter(({ role }) => role === 'system');
  let others = messages.filter(({ role }) => role !== 'system');
  while (others.length > 1 && tokensIn([...system, ...others]) > OLLAMA_CONTEXT) others = others.slice(1);
  return [...system, ...others];
}

/** Answers as Ollama 0.24 does. A word is a token, and the model `thinker` thinks unless it is told not to. */
export function serveOllama(models, { isBehindGateway = false } = {}) {
  const ids = models.map((name) => `${name}:latest`);
  return serve(({ url, body }, response) => {
    const send = (json, status = 200) => response.writeHead(status).end(JSON.stringify(json));
    if (url === '/v1/models') return send({ data: ids.map((id) => ({ id })) });
    if (url === '/api/ps') {
      const loaded = { models: ids.map((model) => ({ model, context_length: OLLAMA_CONTEXT })) };
      return isBehindGateway ? send({}, 404) : send(loaded);
    }
    const { model, messages, reasoning_effort: effort } = body;
    if (![...models, ...ids].includes(model)) return send({ error: { message: `model '${model}' not found` } }, 404);
    const choices = choicesIn(body);
    const thinks = model.startsWith('thinker') && effort !== 'none';
    const content = choices ? JSON.stringify({ answer: choices[0] }) : 'Paris.';
    const message = thinks ? { content: '', reasoning: 'Paris.' } : { content };
    send({
      model,
      system_fingerprint: 'fp_ollama',
      choices: [{ message, finish_reason: thinks ? 'length' : 'stop' }],
      usage: { prompt_tokens: Math.min(OLLAMA_CONTEXT, tokensIn(keptOf(messages))), completion_tokens: 1 },
    });
  });
}

/** `addressWith` gives the address of a server that has just these models. */
export function ollamaCases(addressWith) {
  const user = (content) => ({ role: 'user', content });
  const filler = (words) => 'one two '.repeat(words / 2).trim();
  const QUESTION = [user('What is the capital of France?')];
  const episode = (...lengths) => [
    { role: 'system', content: 'Be brief.' },
    user('The secret is kiwi.'),
    ...lengths.flatMap((words) => [{ role: 'assistant', content: 'ok' }, user(filler(words))]),
  ];

  async function ask(models, model, request = {}) {
    const chat = new OpenAiChat({ url: await addressWith(models), model, timeout: 200, retries: 0 });
    return chat.reply({ messages: QUESTION, maxTokens: 8, temperature: 0, seed: 1, ...request });
  }

  it('finds the only model when none is named, and names them when there are several', async () => {
    expect(await ask(['smol'], '')).toContain('Paris');
    await expect(ask(['smol', 'thinker'], '')).rejects.toThrow(/has 2 models. Set chat.model .*"smol:latest"/);
    await expect(ask(['smol', 'thinker'], 'other')).rejects.toThrow(/status 404.*not found.*chat.model/);
  });

  it('gets a reply and a choice from a model that would think', async () => {
    expect(await ask(['smol', 'thinker'], 'thinker')).toContain('Paris');
    const choices = ['say "zq"', 'go to ünit 7'];
    expect(choices).toContain(await ask(['smol', 'thinker'], 'thinker', { choices }));
  });

  it.each([
    ['a short conversation', episode(10, 10)],
    ['one that nearly fills the context', episode(90, 90)],
  ])('takes %s', async (_, messages) => {
    await expect(ask(['smol', 'thinker'], 'smol', { messages })).resolves.toBeTypeOf('string');
  });

  it.each([
    ['one long message', [user(filler(400))]],
    ['a long history', episode(120, 120, 120)],
    ['a history of which only the opening is lost', episode(110, 116)],
  ])('notices that %s does not fit', async (_, messages) => {
    await expect(ask(['smol', 'thinker'], 'smol', { messages })).rejects.toThrow(ContextOverflow);
  });
}
