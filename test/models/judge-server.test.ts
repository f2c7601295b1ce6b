import { afterEach, expect, it, vi } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { OpenAiChat } from '../../src/models/chat/openai-chat.ts';

const SETTINGS = { url: 'http://localhost/v1', model: 'm', timeout: 120, retries: 0 };
const REQUEST = { messages: [], choices: range(11).map(String), maxTokens: 4, temperature: 0, seed: 0 };

const completion = (content) => Response.json({ choices: [{ message: { content } }] });
const scoreOf = (content) => new OpenAiChat(SETTINGS, { fetch: async () => completion(content) }).reply(REQUEST);

afterEach(() => vi.useRealTimers());

it.each(['Score: 8/10', '**Score:** 8', '8 out of 10.', 'It names 3 causes. The score is 8.', '{"score": 8}'])(
  'reads %s',
  async (text) => expect(await scoreOf(text)).toBe('8'),
);

it.each(['Score: 4/5', '7.5/10', 'Score: 7-8', 'Score: -1', '3/10, or 8/10', 'Score: 85', 'It names 3 causes.'])(
  'blames the model, and not the server, for %s',
  (text) => expect(scoreOf(text)).rejects.toThrow(/^The model at .* wrote .* Choose a model/),
);

it('keeps the reason for status 403, without the key', async () => {
  const fetch = async () => new Response('No such model for my-secret-key', { status: 403 });
  const chat = new OpenAiChat(SETTINGS, { fetch, key: 'my-secret-key' });
  await expect(chat.reply(REQUEST)).rejects.toThrow('status 403, "No such model for [key]"');
});

it('reports a silent server until it answers', async () => {
  vi.useFakeTimers();
  const onSilence = vi.fn();
  const fetch = () => new Promise((resolve) => setTimeout(() => resolve(completion('8')), 11_500));
  const reply = new OpenAiChat(SETTINGS, { fetch, onSilence }).reply(REQUEST);
  await vi.advanceTimersByTimeAsync(20_000);
  await reply;
  expect(onSilence.mock.calls.flat()).toEqual([
    { text: expect.stringContaining('has not answered for 10 s'), isStalled: true },
    { text: expect.stringContaining('for 11 s. A call fails after 120 s'), isStalled: true },
    { text: '' },
  ]);
});
