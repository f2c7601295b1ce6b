/** A real OpenAI-compatible server that you have started, named by GYMLET_CHAT_URL. See docs/development.md. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { ContextOverflow } from '../../src/core/chat.ts';
import { OpenAiChat } from '../../src/models/chat/openai-chat.ts';
import { scratchFolder } from '../support/available.ts';
import { gymlet } from '../support/program.ts';

const { GYMLET_CHAT_URL: url, GYMLET_CHAT_MODEL: model = '', GYMLET_API_KEY: key } = process.env;
const SLOW = { timeout: 600_000 };

const chatWith = (given) => new OpenAiChat({ url, model, timeout: 120, retries: 0 }, { key: given });
const ask = (content, options = {}, chat = chatWith(key)) =>
  chat.reply({ messages: [{ role: 'user', content }], maxTokens: 24, temperature: 0, seed: 1, ...options });

beforeAll(() => expect(url, 'Set GYMLET_CHAT_URL to the address of your server').toBeTruthy());

it('answers freely, and differently for neighbouring seeds', SLOW, async () => {
  expect(await ask('What is the capital of France?')).toContain('Paris');
  const story = (seed) => ask('Tell me a story.', { temperature: 1.5, seed });
  expect(await story(1)).not.toBe(await story(2));
});

it('is held to choices that it would never write', SLOW, async () => {
  const choices = ['say "zq"', 'go to ünit\\7'];
  expect(choices).toContain(await ask('What is the capital of France?', { choices, maxTokens: 1 }));
});

it('reports a conversation that does not fit', SLOW, async () => {
  await expect(ask('one two '.repeat(150_000))).rejects.toBeInstanceOf(ContextOverflow);
});

it.runIf(key)('refuses another key', SLOW, async () => {
  await expect(ask('Hello', {}, chatWith('wrong'))).rejects.toThrow(/refused the key/);
});

it.each(['webllm-policy', 'webllm-critic'])(
  'serves the preset %s, and its key is kept nowhere',
  SLOW,
  async (preset) => {
    const out = join(scratchFolder(), 'run');
    const settings = [
      ...['chat.provider=openai', `chat.url=${url}`, `chat.model=${JSON.stringify(model)}`, 'chat.thinking=16'],
      ...['iterations=1', 'env.maxSteps=3', 'rollout.tasks=1', 'rollout.groupSize=2', 'evaluation.episodes=1'],
    ];
    const flags = settings.flatMap((setting) => ['--set', setting]);
    const { code, stdout, stderr } = await gymlet(['train', '--preset', preset, ...flags, '--out', out]);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(readFileSync(join(out, 'metrics.jsonl'), 'utf8')).episodes).toBe(2);
    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const kept = [stdout, stderr, ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))];
    if (key) expect(kept.filter((text) => text.includes(key))).toEqual([]);
  },
);
