/**
 * Makes WebLLM prefill only what follows the start that a prompt shares with the last one under the same system message.
 * Its own rule needs the last conversation to go on to the letter, and an agent's never does: the list of actions and the
 * thought leave the history. This reaches into its pipeline, which is why its release is pinned.
 */
import type { MLCEngine } from '@mlc-ai/web-llm';
import { HeldPrompts } from './held-prompts.ts';

type RuntimeFunction = (...args: unknown[]) => void;

/** The private parts of WebLLM's LLMChatPipeline that are used here. */
interface Pipeline {
  tvm: {
    beginScope(): void;
    endScope(): void;
    detachFromCurrentScope<T>(value: T): T;
    getGlobalFunc(name: string): RuntimeFunction;
    makeShapeTuple(shape: number[]): unknown;
    scalar(value: number, type: 'int32' | 'int64'): unknown;
  };
  conversation: { override_system_message?: string };
  kvCache: unknown;
  rnnState?: unknown;
  artifact?: unknown;
  contextWindowSize: number;
  slidingWindowSize: number;
  filledKVCacheLength: number;
  fKVCacheAddSequence: RuntimeFunction;
  fKVCacheRemoveSequence: RuntimeFunction;
  fKVCacheBeginForward: RuntimeFunction;
  resetKVCache(): void;
  getInputData(): Promise<[parts: number[][], length: number, ...rest: unknown[]]>;
  embedAndForward(parts: number[][], length: number): Promise<unknown>;
}

function heldBy(pipeline: Pipeline): HeldPrompts {
  const { tvm, kvCache } = pipeline;
  tvm.beginScope();
  const pop = tvm.detachFromCurrentScope(tvm.getGlobalFunc('vm.builtin.kv_state_popn'));
  tvm.endScope();
  return new HeldPrompts({
    capacity: pipeline.contextWindowSize,
    add: (id) => pipeline.fKVCacheAddSequence(kvCache, tvm.scalar(id, 'int64')),
    remove: (id) => pipeline.fKVCacheRemoveSequence(kvCache, tvm.scalar(id, 'int64')),
    pop: (id, count) => pop(kvCache, tvm.scalar(id, 'int64'), tvm.scalar(count, 'int32')),
  });
}

/** False where WebLLM's own rule stays. `usage.prompt_tokens` counts only the tokens that were prefilled, under either. */
export function reusePrefixes(engine: MLCEngine, id: string): boolean {
  const pipeline = (engine['loadedModelIdToPipeline'] as Map<string, Pipeline>).get(id)!;
  // A recurrent state or a sliding window cannot be taken back, and a model with a manifest is prefilled by other code.
  if (pipeline.rnnState || pipeline.slidingWindowSize !== -1 || pipeline.artifact) return false;

  const held = heldBy(pipeline);
  const wholePrompt = pipeline.getInputData.bind(pipeline);
  const forward = pipeline.embedAndForward.bind(pipeline);
  const beginForward = pipeline.fKVCacheBeginForward;

  pipeline.resetKVCache = () => undefined;
  pipeline.getInputData = async () => {
    // With an empty cache WebLLM writes out the whole conversation, and checks that it fits. With a full one it would also
    // leave out the token that ends the last reply.
    pipeline.filledKVCacheLength = 0;
    const [parts, , ...rest] = await wholePrompt();
    const prompt = parts.flat();
    const kept = held.rewind(pipeline.conversation.override_system_message ?? '', prompt);
    pipeline.filledKVCacheLength = kept;
    return [[prompt.slice(kept)], prompt.length - kept, ...rest];
  };
  pipeline.embedAndForward = (parts, length) => {
    held.append(parts.flat());
    return forward(parts, length);
  };
  pipeline.fKVCacheBeginForward = (cache, _ids, lengths) =>
    beginForward(cache, pipeline.tvm.makeShapeTuple([held.currentId]), lengths);
  return true;
}
