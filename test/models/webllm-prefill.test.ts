/** How many tokens WebLLM's real engine prefills, and that its cache holds each prompt exactly. */
import { describe, expect, it } from 'vitest';
import { sum } from '../../src/core/arrays.ts';
import { ContextOverflow } from '../../src/core/chat.ts';
import { Random } from '../../src/core/random.ts';
import { parseConfig } from '../../src/training/config/config.ts';
import { withSettings } from '../../src/training/config/edits.ts';
import { presetConfig } from '../../src/training/config/presets.ts';
import { chatClientOf } from '../../src/training/resources.ts';
import { playChat } from '../../src/training/rollout/chat-player.ts';
import { LocalEnvBatch } from '../../src/training/rollout/env-batch.ts';
import { trainingBatch } from '../../src/training/rollout/batches.ts';
import { HELLO } from '../support/chat.ts';
import { startChat, withEachBrowser } from '../support/webllm-browser.ts';
import { countTokens } from '../support/webllm-real.ts';

withEachBrowser();

const QWEN3 = 'Qwen3-0.6B-q4f32_1-MLC';
const user = (content) => ({ role: 'user', content });
const system = (content) => ({ role: 'system', content });
const total = (calls, key) => sum(calls.map((call) => call[key]));

function written(messages, { extra_body: thinks }) {
  const turns = messages.map(({ role, content }) => `<|start|>${role}\n${content}<|end|>\n`);
  return `${turns.join('')}<|start|>assistant\n${thinks ? '<think>\n\n</think>\n\n' : ''}`;
}

const withSystem = (messages) => (messages[0].role === 'system' ? messages : [system('Help.'), ...messages]);

/** Whether more was prefilled than the last reply, the end of the message before it, and the new message. */
const rereads = ({ request, prefilled }) =>
  prefilled > countTokens(`.<|end|>\n${written(request.messages.slice(-2), request)}`);

/** Those that were refused for their length are left out. */
function checked(calls) {
  const read = calls.filter(({ length }) => length > 0);
  expect(read.map(({ prompt }) => prompt)).toEqual(
    read.map(({ request }) => written(withSystem(request.messages), request)),
  );
  return read;
}

describe('an iteration of webllm-policy', () => {
  /** The fixtures' tokenizer has short tokens, so the context is longer than a real model's. */
  async function play(changes = {}, { id, ...model } = {}) {
    const config = parseConfig(withSettings(presetConfig('webllm-policy'), Object.entries(changes)), 'test');
    const { chat, calls } = await startChat({ context: 3 * 4096, ...model }, { id });
    const episodes = await playChat(
      { envs: new LocalEnvBatch(chat), settings: config.env },
      chatClientOf({ chats: { policy: chat } }, config, 'policy'),
      config.rollout,
      trainingBatch(config, 'rollout', 0, config.rollout),
    );
    return { episodes, calls: checked(calls) };
  }

  it('prefills each step once', async () => {
    const { episodes, calls } = await play();
    expect(episodes.map(({ steps }) => steps.length)).toEqual([15, 15]);
    expect(calls.filter(rereads).length).toBe(0);
    expect([total(calls, 'length'), total(calls, 'prefilled')]).toEqual([68_600, 8455]);
  });

  const SHORT = { 'env.maxSteps': 5 };
  const ORACLE = { env: { name: 'twenty-questions', oracle: 'chat', maxSteps: 4 }, 'rollout.actions': 'free' };

  it.each([
    ['thoughts that are cut off', { ...SHORT, 'chat.thinking': 3 }, {}, 1],
    ['Qwen3’s empty thought', SHORT, { id: QWEN3 }, 1],
    ['a team, whose agents take turns', { env: { name: 'pistonball', agents: 3, rounds: 4 } }, {}, 3],
    ['an oracle on the same model', ORACLE, {}, 2],
  ])('does so with %s', async (_, changes, model, speakers) => {
    const { calls } = await play(changes, model);
    expect(new Set(calls.map(({ request }) => request.messages[0].content)).size).toBe(speakers);
    expect(calls.filter(rereads).length).toBe(0);
  });

  it('seldom moves the start of a history that outgrows the context', async () => {
    const { episodes, calls } = await play({ 'env.maxSteps': 40, 'chat.thinking': 0 }, { context: 1500 });
    expect(episodes.map(({ steps }) => steps.length)).toEqual([40, 40]);
    expect(calls.filter(rereads).length).toBeGreaterThan(0);
    expect(calls.filter(rereads).length).toBeLessThan(12);
  });
});

describe('the cache', () => {
  const ask = (chat, ...messages) => chat.reply({ ...HELLO, messages, maxTokens: 50 });
  const assistant = (content) => ({ role: 'assistant', content });

  it('reads one token of a prompt that it holds, also after one that was too long', async () => {
    const { chat, calls } = await startChat({ context: 100 });
    const first = await ask(chat, user('Hello'));
    await expect(ask(chat, user('x'.repeat(100)))).rejects.toThrow(ContextOverflow);
    expect(await ask(chat, user('Hello'))).toBe(first);
    expect(checked(calls).map(({ prefilled }) => prefilled)).toEqual([calls[0].length, 1]);
  });

  it('counts what it holds towards the context', async () => {
    const { chat } = await startChat({ context: 100 });
    await ask(chat, user('x'.repeat(40)));
    await expect(ask(chat, user('x'.repeat(90)))).rejects.toThrow(ContextOverflow);
  });

  it('takes the room that it lacks from the speaker who has waited longest', async () => {
    const { chat, calls } = await startChat({ context: 256 });
    for (const name of 'ABCBA') await ask(chat, system(name), user('x'.repeat(55)));
    const [{ length }, , , second, first] = checked(calls);
    expect(second.prefilled).toBe(1);
    expect(first.prefilled).toBeGreaterThan(1);
    expect(first.prefilled).toBeLessThan(length / 2);
  });

  it('holds the right prompt whoever speaks, when their prompts do not fit together', async () => {
    const { chat, calls } = await startChat({ context: 200 });
    const random = new Random('speakers');
    for (let i = 0; i < 150; i++) {
      const text = 'x'.repeat(random.between(0, 100)) + random.pick(['y', 'z']).repeat(random.between(1, 50));
      await ask(chat, system(random.pick([...'ABCDE'])), user(text));
    }
    // A failure would have been tried again in a new worker.
    expect(checked(calls).length).toBe(150);
    expect(calls.length).toBe(150);
  });

  it.each([
    ['a recurrent state', {}, { id: 'Qwen3.5-0.8B-q4f32_1-MLC' }],
    [
      'a sliding window',
      { overrides: { context_window_size: -1, sliding_window_size: 512, attention_sink_size: 4 } },
      {},
    ],
  ])('is left to WebLLM with %s, and kept while a conversation goes on', async (_, options, model) => {
    const { chat, calls } = await startChat(options, model);
    // This history ends in the last reply, but does not go on from the last conversation.
    const messages = [user('Again'), assistant(await ask(chat, user('Hello'))), user('Hello')];
    for (let i = 0; i < 3; i++) messages.push(assistant(await ask(chat, ...messages)), user('Hello'));
    const whole = calls.map(({ prefilled, length }) => prefilled === length);
    expect(whole).toEqual([true, true, false, false]);
  });
});
