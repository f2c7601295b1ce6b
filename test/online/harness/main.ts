/** What webllm.test.ts runs in the browser. */
import { hasModelInCache, MLCEngine } from '@mlc-ai/web-llm';
import { Random } from '../../../src/core/random.ts';
import { readBaseConfig } from '../../../src/models/pretrained/base-config.ts';
import { MergedModel } from '../../../src/models/pretrained/merge.ts';
import { readOptional } from '../../../src/models/pretrained/model-files.ts';
import { readAdapter } from '../../../src/models/pretrained/peft.ts';
import { storeMerged } from '../../../src/models/webllm/cache.ts';
import { WebLlmChat } from '../../../src/models/webllm/webllm-chat.ts';
import { libraryModelOf } from '../../../src/models/webllm/weights.ts';
import { decideByChat } from '../../../src/training/rollout/chat-player.ts';
import { verdictOn } from '../../../src/training/rollout/judges.ts';
import { browserPlatform } from '../../../src/workers/browser-platform.ts';
import { askWebLlm, spawnWebLlm } from '../../../src/workers/webllm-worker.ts';

let record, chat;

window.harness = {
  /** The chosen folder holds both the model and the adapter. */
  async convert() {
    const folders = new Map([['model', [...document.querySelector('input').files]]]);
    const files = browserPlatform({ folders }).locate('model');
    const config = await readBaseConfig(files);
    const merged = await MergedModel.open(files, await readAdapter(files, config.shape));
    const library = await askWebLlm((engine) => engine.recordOf(libraryModelOf(config)));
    record = await storeMerged(merged, await readOptional(files, 'tokenizer.json'), library);
    return hasModelInCache(record.model_id, { model_list: [record] });
  },

  /** Of these candidates for the next token. */
  async logprobs(tokens, candidates) {
    let logits;
    const processor = {
      processLogits: (seen) => ((logits = seen.slice()), seen),
      processSampledToken() {},
      resetState() {},
    };
    const logitProcessorRegistry = new Map([[record.model_id, processor]]);
    const engine = new MLCEngine({ appConfig: { model_list: [record] }, logitProcessorRegistry });
    await engine.reload(record.model_id);
    await engine.forwardTokensAndSample(tokens, true);
    await engine.unload();
    const normaliser = Math.log(logits.reduce((total, logit) => total + Math.exp(logit), 0));
    return candidates.map((token) => logits[token] - normaliser);
  },

  async open(id) {
    chat?.close();
    chat = await WebLlmChat.open(spawnWebLlm, id ?? record, { timeout: 3600, retries: 0 });
  },

  act(text, actions) {
    const manner = { briefing: 'Play.', actions: 'constrained', temperature: 1 };
    return decideByChat({ chat, thinking: 0 }, manner, { texts: [text], actions: [] }, { actions }, new Random(1));
  },

  judge: (episode, criterion) => verdictOn({ chat, thinking: 3 }, episode, criterion),
};
