/** WebLLM decodes one reply at a time, with its own weights, so its figure is the only one that is not checked. */
import type { ChatModel } from '../../core/chat.ts';
import { chatSettings, type ChatSettings } from '../../models/chat/settings.ts';
import { measure, type Peer } from '../work.ts';

const MODEL = 'SmolLM2-135M-Instruct-q0f32-MLC';

export function webLlmPeer(open: (settings: ChatSettings) => Promise<ChatModel>): Peer {
  return {
    name: 'WebLLM, unchecked',
    async measure(work) {
      if (work.name !== 'rollout') return;
      const chat = await open(chatSettings.parse({ provider: 'webllm', model: MODEL }));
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
