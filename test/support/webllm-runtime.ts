/**
 * Stands in for a compiled model library of WebLLM's and its weights: the forward pass, the sampling kernels and the paged
 * KV cache, with the checks of TVM's own.
 */
import { sum } from '../../src/core/arrays.ts';

const PAGE = 16;

class Tensor {
  constructor(shape, values = []) {
    Object.assign(this, { shape, values });
  }
  copyFrom(source) {
    this.values = Array.from(source instanceof Tensor ? source.values : source);
    return this;
  }
  view = (shape) => new Tensor(shape, this.values);
  toArray = () => this.values;
  dispose() {}
}

const tuple = (...items) => ({ get: (i) => items[i] });

function check(holds, message) {
  if (!holds) throw new Error(message);
}

/** A bare number would cross to the runtime as a float. */
function integer(scalar) {
  check(/^int/.test(scalar.dtype), 'Expected an integer.');
  return scalar.value;
}

function cacheFunctions() {
  function sequence(cache, id) {
    check(cache.sequences.has(id), `The sequence ${id} cannot be found in KV cache.`);
    return cache.sequences.get(id);
  }
  return {
    kv_state_clear: (cache) => cache.sequences.clear(),
    kv_state_add_sequence(cache, id) {
      check(!cache.sequences.has(integer(id)), 'The sequence is already in the KV cache.');
      cache.sequences.set(integer(id), []);
    },
    kv_state_remove_sequence: (cache, id) => (sequence(cache, integer(id)), cache.sequences.delete(integer(id))),
    kv_state_popn(cache, id, count) {
      const tokens = sequence(cache, integer(id));
      check(cache.canPop && integer(count) >= 0 && integer(count) <= tokens.length, 'It cannot be rolled back so far.');
      tokens.length -= integer(count);
    },
    kv_state_begin_forward(cache, [id], [length]) {
      cache.current = sequence(cache, id);
      const lengths = [...cache.sequences].map(([other, tokens]) => tokens.length + (other === id ? length : 0));
      check(sum(lengths.map((tokens) => Math.ceil(tokens / PAGE))) <= cache.pages, 'The KV cache is full.');
    },
    kv_state_end_forward() {},
    attention_kv_cache_enable_sliding_window_for_seq: (cache) => void (cache.canPop = false),
  };
}

const SAMPLING = {
  apply_bitmask_inplace({ values }, _, mask) {
    for (let token = 0; token < values.length; token++) {
      if (!((mask.values[token >> 5] >> (token & 31)) & 1)) values[token] = -Infinity;
    }
  },
  apply_penalty_inplace: () => check(false, 'The model’s own penalties were applied.'),
  apply_logit_bias_inplace: () => check(false, 'A bias was applied.'),
  softmax_with_temperature({ shape, values }, temperature) {
    const top = values.reduce((a, b) => Math.max(a, b));
    const weights = values.map((logit) => Math.exp((logit - top) / temperature.values[0]));
    const total = sum(weights);
    return new Tensor(
      shape,
      weights.map((weight) => weight / total),
    );
  },
  // With every token in the draw, their order does not matter.
  argsort_probs: (probabilities) => tuple(probabilities),
  sample_with_top_p({ values }, _order, uniform, _rows, topP) {
    check(topP.values[0] === 1, 'The model’s own top_p was applied.');
    let left = uniform.values[0];
    return [values.findIndex((probability) => (left -= probability) < 0)];
  },
};

/** `favourite` gives the token that the model wants after these, and `onForward` hears each pass. */
export function runtimeDouble({ generator, vocabulary, favourite, isRecurrent, onForward, load, sync }) {
  function forward(embeddings, cache) {
    cache.current.push(...embeddings.values);
    onForward(embeddings.values, cache.current);
    const logits = Array(vocabulary).fill(0);
    logits[favourite(cache.current)] = 100;
    return tuple(new Tensor([1, 1, vocabulary], logits));
  }
  const batchForward = (embeddings, ...rest) =>
    forward(
      embeddings,
      rest.find(({ sequences }) => sequences),
    );
  const newCache = (pages, canPop) => ({ sequences: new Map(), pages, canPop });
  const library = {
    ...SAMPLING,
    _metadata: () =>
      JSON.stringify({ params: [], prefill_chunk_size: 256, kv_state_kind: isRecurrent ? 'hybrid' : 'kv_cache' }),
    embed: (tokens) => tokens,
    prefill: forward,
    decode: forward,
    batch_prefill: batchForward,
    batch_decode: batchForward,
    create_tir_paged_kv_cache: (_, [capacity]) => newCache(Math.ceil(capacity / PAGE), !isRecurrent),
    create_rnn_state: () => newCache(Infinity, false),
  };
  const builtins = cacheFunctions();
  let scopes = 0;
  const inScope = (value) => (
    check(scopes > 0, 'Must call beginScope to use functions that return TVM objects.'),
    value
  );
  return {
    beginScope: () => scopes++,
    endScope: () => scopes--,
    detachFromCurrentScope: inScope,
    attachToCurrentScope: inScope,
    makeShapeTuple: inScope,
    getGlobalFunc: (name) => inScope(builtins[name.replace('vm.builtin.', '')]),
    scalar: (value, dtype) => ({ value, dtype }),
    empty: (shape) => inScope(new Tensor(shape)),
    setSeed: (seed) => generator.setSeed(seed),
    uniform: (shape) => new Tensor(shape, [generator.randomFloat()]),
    cpu() {},
    webgpu: () => ({ sync }),
    initWebGPU() {},
    registerInitProgressCallback() {},
    fetchTensorCache: load,
    getParamsFromCacheByName: () => [],
    createVirtualMachine: () => ({ getFunction: (name) => library[name], getInternalModule() {} }),
    asyncLoadWebGPUPipelines() {},
  };
}
