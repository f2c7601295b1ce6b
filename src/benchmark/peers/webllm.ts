/** WebLLM decodes one reply at a time, with its own weights, so its figure is the only one that is not checked. */
import type { ChatModel } from '../../core/chat.ts';
import { messageOf } from '../../core/errors.ts';
import { chatSettings, type ChatSettings } from '../../models/chat/settings.ts';
import { WEBLLM_MODEL, type WebLlmReport } from '../report.ts';
import { measure, type Peer } from '../work.ts';

type Open = (settings: ChatSettings) => Promise<ChatModel>;

const PROMPT = 'In two sentences, why is the sky blue?';
const REPLY_TOKENS = 64;

const openModel = (open: Open): Promise<ChatModel> =>
  open(chatSettings.parse({ provider: 'webllm', model: WEBLLM_MODEL.id }));

/** One reply in full, by which a reader can tell whether the model makes sense on this GPU. */
export async function webLlmReply(open: Open, now = (): number => performance.now()): Promise<WebLlmReport> {
  let chat: ChatModel | undefined;
  try {
    chat = await openModel(open);
    const times: number[] = [];
    const reply = await chat.reply({
      messages: [{ role: 'user', content: PROMPT }],
      maxTokens: REPLY_TOKENS,
      temperature: 0,
      seed: 1,
      onText: () => void times.push(now()),
    });
    const seconds = (times.at(-1)! - times[0]) / 1000;
    return { prompt: PROMPT, reply, tokensPerSecond: seconds > 0 ? (times.length - 1) / seconds : undefined };
  } catch (error) {
    return { reason: messageOf(error) };
  } finally {
    chat?.close();
  }
}

export function webLlmPeer(open: Open): Peer {
  return {
    name: 'WebLLM, unchecked',
    async measure(work) {
      if (work.name !== 'rollout') return;
      const chat = await openModel(open);
      // The template adds about 30 tokens, and each word is one.
      const content = `${'apple '.repeat(Math.max(0, work.tokens - 40))}Write a long story about that.`;
      const maxTokens = work.newTokens;
      let tokens = 0;
      async function step(): Promise<number[]> {
        tokens = 0;
        await chat.reply({
          messages: [{ role: 'user', content }],
          maxTokens,
          temperature: 0,
          seed: 1,
          onText: () => void tokens++,
        });
        return [];
      }
      const { seconds } = await measure({ step, close: () => chat.close() }, 1);
      return { seconds: (seconds * work.sequences * work.newTokens) / Math.max(1, tokens), results: [] };
    },
  };
}
