/** Chat servers as they really behave, and what is sent to them. All are doubles. */
import { createServer } from 'node:http';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { nodeFetch } from '../../src/cli/network.ts';
import { range } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { browserAdvice } from '../../src/core/network.ts';
import { hidingSecret } from '../../src/core/secrets.ts';
import { MAX_PARALLEL_CALLS } from '../../src/models/chat/chat-server.ts';
import { OpenAiChat } from '../../src/models/chat/openai-chat.ts';
import { chatSettings } from '../../src/models/chat/settings.ts';
import { openChat } from '../../src/training/resources.ts';
import { HELLO } from '../support/chat.ts';
import { ollamaCases, serveOllama } from '../support/ollama.ts';
import { complete, serve } from '../support/servers.ts';

const settingsFor = ({ url }, changes) =>
  chatSettings.parse({ provider: 'openai', url, model: 'm', retries: 0, ...changes });
const chatAt = (server, changes, options) => new OpenAiChat(settingsFor(server, changes), options);
const saying = (content) => ({ ...HELLO, temperature: 0, messages: [{ role: 'user', content }] });

describe.each([{}, { isBehindGateway: true }])('Ollama, with %j', (options) => {
  ollamaCases(async (models) => (await serveOllama(models, options)).url);
});

it('asks Ollama nothing twice while the conversation is far from its context', async () => {
  const server = await serveOllama(['m']);
  const chat = chatAt(server);
  for (const word of ['a', 'b', 'c']) await chat.reply(saying(`${word} `.repeat(50)));
  expect(server.requests.map(({ url }) => url.split('/').at(-1))).toEqual([
    'completions',
    'ps',
    'completions',
    'completions',
  ]);
});

it('notices any server that reads far fewer tokens than there are words', async () => {
  const server = await serve((_, response) =>
    response.end(JSON.stringify({ choices: [{ message: { content: 'Hi.' } }], usage: { prompt_tokens: 512 } })),
  );
  expect(await chatAt(server).reply(saying('word '.repeat(400)))).toBe('Hi.');
  await expect(chatAt(server).reply(saying('word '.repeat(4000)))).rejects.toThrow(ContextOverflow);
});

describe('a server that refuses some fields', () => {
  const refusing = (rules, answer = (_, response) => complete(response, 'Hi.')) =>
    serve(({ body }, response) => {
      const [, message] = rules.find(([isBroken]) => isBroken(body)) ?? [];
      if (message) response.writeHead(400).end(JSON.stringify({ error: { message } }));
      else answer(body, response);
    });

  it('is asked in its way from then on, as GPT-5 must be', async () => {
    const rules = [
      [(body) => 'max_tokens' in body, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."],
      [(body) => body.reasoning_effort === 'none', "'reasoning_effort' takes 'minimal', 'low', 'medium' and 'high'."],
      [(body) => 'temperature' in body, "'temperature' does not support 0 with this model."],
    ];
    const server = await refusing(rules, (body, response) => {
      const [content, finish_reason] = body.max_completion_tokens > 64 ? ['Hi.', 'stop'] : ['', 'length'];
      const usage = { completion_tokens_details: { reasoning_tokens: 64 } };
      response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason }], usage }));
    });
    const note = vi.fn();
    const chat = chatAt(server, {}, { note });
    expect(await chat.reply(saying('a'))).toBe('Hi.');
    const asked = server.requests.length;
    expect(await chat.reply(saying('b'))).toBe('Hi.');
    expect(server.requests.slice(asked)).toMatchObject([{ body: { reasoning_effort: 'minimal' } }]);
    expect(note.mock.calls).toEqual([[expect.stringMatching(/refuses a temperature/)]]);
  });

  it.each(['reasoning_effort', 'seed'])('is no longer sent %s, and still gets the rest', async (field) => {
    const server = await refusing([[(body) => field in body, `Unknown field ${field}`]]);
    expect(await chatAt(server).reply(saying('a'))).toBe('Hi.');
    expect(server.requests.at(-1).body).toMatchObject({ temperature: 0, max_tokens: 8 });
  });

  it('is quoted when nothing pleases it', async () => {
    const server = await refusing([[() => true, 'Bad temperature or seed.']]);
    await expect(chatAt(server).reply(HELLO)).rejects.toThrow(/refused the request.*Bad temperature/);
  });
});

it('leaves out a thought, and names the cause when there is nothing else', async () => {
  const writing = (content) => serve((_, response) => complete(response, content));
  expect(await chatAt(await writing('<think>Hm.</think>\nHi.')).reply(HELLO)).toBe('Hi.');
  await expect(chatAt(await writing('<think>Hm, hm')).reply(HELLO)).rejects.toThrow(/only thought.*thinking off/);
});

describe('a judge that answers one call at a time', () => {
  it('gets a few calls at once, each only once, and none times out while it waits', async () => {
    const waiting = [];
    let most = 0;
    const server = await serve(({ body }, response) => {
      most = Math.max(
        most,
        waiting.push(() => complete(response, body.messages[0].content)),
      );
    });
    const chat = await openChat(undefined, settingsFor(server, { timeout: 3 }), {});
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const questions = range(60).map((i) => String(i % 10));
    let answered = 0;
    const replies = Promise.all(questions.map((text) => chat.reply(saying(text)).finally(() => answered++)));
    for (let turn = 0; turn < 10; turn++) {
      const sent = Math.min(10, turn + MAX_PARALLEL_CALLS);
      while (server.requests.length < sent || answered < 6 * turn) await new Promise(setImmediate);
      vi.advanceTimersByTime(2000);
      waiting.shift()();
    }
    expect(await replies).toEqual(questions);
    expect(await chat.reply(saying('7'))).toBe('7');
    expect([server.requests.length, most]).toEqual([10, MAX_PARALLEL_CALLS]);
  });

  it('gets no more calls once the run has ended', async () => {
    const server = await serve(() => undefined);
    const chat = chatAt(server);
    const replies = Promise.allSettled(range(20).map((i) => chat.reply(saying(String(i)))));
    await vi.waitUntil(() => server.requests.length === MAX_PARALLEL_CALLS, 100_000);
    chat.close();
    expect(new Set((await replies).map(({ status }) => status))).toEqual(new Set(['rejected']));
    expect(server.requests.length).toBe(MAX_PARALLEL_CALLS);
  });
});

describe('a key', () => {
  it('is taken out of a reply that repeats it, unless it is a mere placeholder', async () => {
    const server = await serve(({ headers }, response) => complete(response, `You sent ${headers.authorization}`));
    expect(await chatAt(server, {}, { key: 'sk-secret' }).reply(HELLO)).toBe('You sent Bearer [key]');
    expect(await chatAt(server, {}, { key: 'sent' }).reply(HELLO)).toBe('You sent Bearer sent');
  });

  it('is hidden however it is spelled', () => {
    const keys = fc.stringMatching(/^[!-~]{8,40}$/).map((rest) => `sk${rest}`);
    const property = fc.property(keys, (key) => {
      expect(hidingSecret(`<${key}> <${encodeURIComponent(key)}>`, key)).toBe('<[key]> <[key]>');
      expect(hidingSecret(JSON.stringify([key]), key)).toBe('["[key]"]');
    });
    fc.assert(property, { seed: 1 });
  });

  it('does not follow a redirect', async () => {
    const other = await serve((_, response) => complete(response, 'Hi.'));
    const server = await serve(({ url }, response) => response.writeHead(307, { location: other.url + url }).end());
    await expect(chatAt(server, {}, { key: 'sk-secret', fetch: nodeFetch }).reply(HELLO)).rejects.toThrow(/redirect/);
    expect(other.requests).toEqual([]);
  });
});

it('goes through the proxy of the environment, except to this machine', async () => {
  const asked = [];
  const proxy = createServer(({ url }, response) => (asked.push(url), response.end('proxied')));
  proxy.on('connect', ({ url }, socket) => (asked.push(url), socket.end('HTTP/1.1 502 No\r\n\r\n')));
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => (vi.unstubAllEnvs(), proxy.closeAllConnections(), void proxy.close()));
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, `127.0.0.1:${proxy.address().port}`);
  vi.stubEnv('no_proxy', '');
  const local = await serve((_, response) => response.end('direct'));
  expect(await (await nodeFetch(local.url, {})).text()).toBe('direct');
  expect(await (await nodeFetch('http://chat.invalid/v1', {})).text()).toBe('proxied');
  await expect(nodeFetch('https://hub.invalid/a', {})).rejects.toThrow();
  expect(asked).toEqual(['http://chat.invalid/v1', 'hub.invalid:443']);
});

it.each([
  [
    'https://site.example',
    'http://localhost:11434/v1',
    /Chrome .* local network access.*Safari blocks http:\/\/localhost/,
  ],
  ['https://site.example', 'ws://192.168.1.9:8000', /Chrome .*Browsers block ws:\/\/192/],
  ['https://site.example', 'https://api.example/v1', /^$/],
  ['http://127.0.0.1:4173', 'http://localhost:11434/v1', /^$/],
])('says what may keep the page at %s from %s', (page, address, advice) => {
  expect(browserAdvice(address, page)).toMatch(advice);
});
