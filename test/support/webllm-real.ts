/**
 * WebLLM's real engine, chat pipeline, tokenizer and grammar compiler, on the runtime of webllm-runtime.ts. Node only: the
 * page's tests use webllm-double.ts.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { modelFolder } from './pretrained.ts';
import { runtimeDouble } from './webllm-runtime.ts';
import { CHAT_CONFIG, indexOf } from './webllm.ts';

/** The bundle gives no way to its runtime, so it is evaluated with the two calls that start one turned to us. */
function evaluateBundle() {
  const require = createRequire(import.meta.url);
  const source = readFileSync(require.resolve('@mlc-ai/web-llm'), 'utf8')
    .replace('libExports$2.instantiate(', 'this.appConfig.model_list[0].runtime(')
    .replaceAll('libExports$2.detectGPUDevice()', 'gpu')
    .replace(/^export \{.*/m, 'return { MLCEngine, prebuiltAppConfig, tvm: libExports$2, tokenizers: libExports };');
  const device = { features: new Set(), limits: {}, lost: new Promise(() => undefined) };
  // Where its Wasm modules see a `process`, they ask for Node's modules, which the bundle has left out.
  return compileFunction(`'use strict';${source}`, ['gpu', 'process'])({
    adapterInfo: { description: 'a double' },
    device,
  });
}

const { MLCEngine, prebuiltAppConfig, tvm, tokenizers } = evaluateBundle();

/** The fixtures' tokenizer, with Qwen3's two marks of thought as a token each. */
const TOKENIZER = JSON.parse(readFileSync(join(modelFolder('qwen3'), 'tokenizer.json'), 'utf8'));
const WORDS = Object.keys(TOKENIZER.model.vocab).length;
const MARKS = ['<think>', '</think>'];
TOKENIZER.added_tokens.push(
  ...MARKS.map((content, i) => ({ ...TOKENIZER.added_tokens[0], id: WORDS + i, content, special: false })),
);
const VOCABULARY = WORDS + MARKS.length;
const [START, END] = [1, 2];
const tokenizer = await tokenizers.Tokenizer.fromJSON(new TextEncoder().encode(JSON.stringify(TOKENIZER)).buffer);

export const countTokens = (text) => tokenizer.encode(text).length;
const textOf = (tokens) => tokenizer.decode(Int32Array.from(tokens));

/** What the hub holds for any model. */
export function hubFile(url, tensorBytes) {
  if (url.endsWith('tokenizer.json')) return TOKENIZER;
  if (url.endsWith('tensor-cache.json')) return indexOf(tensorBytes);
  return { ...CHAT_CONFIG, tokenizer_files: ['tokenizer.json'], vocab_size: VOCABULARY };
}

/**
 * The model wants to write `says`, and writes at random where a grammar forbids that. `mishap` is called with `load` or
 * `token`, and may throw or never settle. `calls` has each request, the prompt that the cache held for it, that prompt's
 * length in tokens, and how many of those were prefilled.
 */
export function realLibrary({ context = 4096, says = '<b>Let me see.', mishap = () => undefined, overrides } = {}) {
  const calls = [];
  let isPrefilling;

  function favourite(tokens) {
    const turn = textOf(tokens.slice(tokens.lastIndexOf(START) + 1));
    const written = turn.replace(/^assistant\n(<think>\s*<\/think>\n\n)?/, '');
    return (says.startsWith(written) && tokenizer.encode(says.slice(written.length))[0]) || END;
  }

  function onForward(tokens, held) {
    if (!isPrefilling) return;
    calls.at(-1).prefilled += tokens.length;
    Object.assign(calls.at(-1), { prompt: textOf(held), length: held.length });
  }

  const runtimeOf = (id) => () =>
    runtimeDouble({
      generator: new tvm.LinearCongruentialGenerator(),
      vocabulary: VOCABULARY,
      isRecurrent: id.startsWith('Qwen3.5'),
      favourite,
      onForward,
      load: () => mishap('load'),
      // The pipeline first waits for the device when the prompt has been read, and then for each token.
      sync: () => ((isPrefilling = false), mishap('token')),
    });

  class Watched extends MLCEngine {
    chatCompletion(request) {
      calls.push({ request, prefilled: 0, prompt: '', length: 0 });
      isPrefilling = true;
      return super.chatCompletion(request);
    }
  }

  const records = prebuiltAppConfig.model_list.map((record) => ({
    ...record,
    overrides: { ...record.overrides, context_window_size: context, ...overrides },
    runtime: runtimeOf(record.model_id),
  }));
  return { MLCEngine: Watched, prebuiltAppConfig: { model_list: records }, calls };
}
