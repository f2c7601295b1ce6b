import { describe, expect, it } from 'vitest';
import { range } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { InputError, RunError } from '../../src/core/errors.ts';
import { EngineChat } from '../../src/models/chat/engine-chat.ts';
import { OpenAiChat } from '../../src/models/chat/openai-chat.ts';
import { chatSettings } from '../../src/models/chat/settings.ts';
import { openInference } from '../../src/models/pretrained/inference.ts';
import { HELLO } from '../support/chat.ts';
import { open } from '../support/devices.ts';
import { loadFixture } from '../support/pretrained.ts';
import { choicesIn, complete, serve } from '../support/servers.ts';

describe('our engine as a chat model', async () => {
  const device = await open('cpu');
  const { base, adapter } = await loadFixture(device);
  const chat = new EngineChat(device, base, 64, adapter);

  it('writes the likeliest tokens at temperature 0, and streams them', async () => {
    const { tokenizer, config } = base;
    const scorer = openInference(device, base, 64, adapter);
    const prompt = tokenizer.encode(tokenizer.prompt(HELLO.messages));
    const written = [];
    while (written.length < 6) {
      const targets = [{ position: prompt.length + written.length }];
      const rows = range(config.shape.vocabulary).map((token) => ({ tokens: [...prompt, ...written, token], targets }));
      const logprobs = (await scorer.score(rows, 1)).flat();
      written.push(logprobs.indexOf(Math.max(...logprobs)));
    }
    const heard = [];
    const reply = await chat.reply({ ...HELLO, temperature: 0, maxTokens: 6, onText: (text) => heard.push(text) });
    expect(reply).toBe(tokenizer.decode(written));
    expect(heard).toEqual([tokenizer.decode(written.slice(0, 4)), reply]);
  });

  it('keeps to the choices, one of which starts another, and repeats itself for a seed', async () => {
    const choices = ['go', 'go on', 'gé'];
    const ask = () => Promise.all(range(40).map((seed) => chat.reply({ ...HELLO, choices, seed, temperature: 5 })));
    const replies = await ask();
    expect(new Set(replies)).toEqual(new Set(choices));
    expect(await ask()).toEqual(replies);
  });

  it('fills in fields as JSON, whatever its weights write', async () => {
    const roomy = new EngineChat(device, base, 128, adapter);
    const fields = [{ name: 'Ada' }, { name: 'verdict', choices: ['go', 'go on'] }];
    const replies = await Promise.all(range(20).map((seed) => roomy.reply({ ...HELLO, fields, seed, temperature: 5 })));
    for (const reply of replies) {
      expect(JSON.parse(reply)).toEqual({ Ada: expect.any(String), verdict: expect.stringMatching(/^go( on)?$/) });
    }
    expect(new Set(replies).size).toBeGreaterThan(10);
  });

  it('refuses what does not fit, stops when cancelled, and goes on after either', async () => {
    const expected = await chat.reply(HELLO);
    const controller = new AbortController();
    await expect(chat.reply({ ...HELLO, maxTokens: 64 })).rejects.toThrow(ContextOverflow);
    const cancelling = { signal: controller.signal, onText: () => controller.abort() };
    await expect(chat.reply({ ...HELLO, ...cancelling })).rejects.toThrow(/abort/i);
    expect(await chat.reply(HELLO)).toBe(expected);
  });
});

describe('an OpenAI-compatible server', () => {
  const KEY = 'sk-secret';
  const chatAt = (url, changes = {}, key = KEY) =>
    new OpenAiChat(chatSettings.parse({ provider: 'openai', url, model: 'm', ...changes }), {
      key,
      retryMilliseconds: 1,
    });

  it.each(['', '/v1', '/v1/', '/v1/chat/completions'])('is reached from the address ending in "%s"', async (path) => {
    const { url, requests } = await serve((_, response) => complete(response, 'Hi.'));
    expect(await chatAt(url + path).reply(HELLO)).toBe('Hi.');
    expect(requests).toMatchObject([
      {
        url: '/v1/chat/completions',
        headers: { authorization: `Bearer ${KEY}` },
        body: { model: 'm', messages: HELLO.messages, max_tokens: 8, temperature: 1 },
      },
    ]);
  });

  it.each(['{"answer": "Go on"}', ' **go on.**\n'])('is held to the choices, and may answer %j', async (content) => {
    const { url, requests } = await serve((_, response, i) => complete(response, i ? content : 'Perhaps I go.'));
    expect(await chatAt(url).reply({ ...HELLO, choices: ['Go', 'Go on'] })).toBe('Go on');
    expect(requests.map(({ body }) => choicesIn(body))).toEqual(Array(2).fill(['Go', 'Go on']));
    expect(requests[0].body.seed).not.toBe(requests[1].body.seed);
  });

  it.each([
    ['is busy', (response) => response.writeHead(429).end(), /status 429/],
    ['fails, and repeats the key', (response) => response.writeHead(500).end(`bad ${KEY}`), /bad \[key\]/],
    ['hangs up', (response) => response.destroy(), /failed 3 times/],
    ['never answers', () => undefined, /no answer in 1 s/],
    ['stalls in mid-reply', (response) => response.write('{'), /no answer in 1 s/],
    ['sends a web page', (response) => response.end('<html>'), /no chat completion/],
    ['sends too much', (response) => response.end('x'.repeat(5e6)), /over 4 MB/],
    ['redirects', (response) => response.writeHead(307, { location: '/elsewhere' }).end(), /redirect/],
  ])('is tried a bounded number of times if it %s', async (_, fail, message) => {
    const { url, requests } = await serve((_, response, i) => (i === 3 ? complete(response, 'Hi.') : fail(response)));
    const chat = chatAt(url, { timeout: 1 });
    const error = await chat.reply(HELLO).catch((error) => error);
    expect(error).toBeInstanceOf(RunError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain(KEY);
    expect(requests.length).toBe(3);
    expect(await chat.reply(HELLO)).toBe('Hi.');
  });

  it.each([
    [401, `Wrong key ${KEY}`, InputError, /refused the key/],
    [404, `No model m for ${KEY}`, InputError, /No model m for \[key\].*chat.model/],
    [400, 'the request exceeds the available context size', ContextOverflow, /does not fit the context of m/],
  ])('is not asked again after status %i', async (status, body, kind, message) => {
    const { url, requests } = await serve((_, response) => response.writeHead(status).end(body));
    const reply = chatAt(url).reply(HELLO);
    await expect(reply).rejects.toThrow(kind);
    await expect(reply).rejects.toThrow(message);
    expect(requests.length).toBe(1);
  });

  it('is left at once when the call is cancelled', async () => {
    const controller = new AbortController();
    const { url, requests } = await serve(() => controller.abort());
    await expect(chatAt(url).reply({ ...HELLO, signal: controller.signal })).rejects.toThrow(/abort/i);
    expect(requests.length).toBe(1);
  });

  it('takes no address that could hold a secret, and never quotes a malformed key', () => {
    for (const url of ['http://me:secret@localhost/v1', 'http://localhost/v1?key=secret', 'file:///v1', 'localhost']) {
      expect(chatSettings.safeParse({ url }).success).toBe(false);
    }
    expect(() => chatAt('http://localhost', {}, 'sk\nsecret')).toThrow(/^The API key has a space/);
  });
});
