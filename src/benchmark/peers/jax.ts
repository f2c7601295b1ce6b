/** jax-js, with the gradient and the update under `jit`. An array is used up by each call, unless it is passed as `.ref`. */
import { blockUntilReady, defaultDevice, init, jit, nn, numpy as np, tree, valueAndGrad } from '@jax-js/jax';
import { chunk, range } from '../../core/arrays.ts';
import { WeightLayout } from '../../models/architecture.ts';
import type { Shape } from '../../models/model.ts';
import { parseBaseConfig } from '../../models/pretrained/base-config.ts';
import { ropeAngles } from '../../models/rope.ts';
import {
  CHECKED,
  measure,
  OPTIMIZER,
  tokenRows,
  weightsOf,
  type Peer,
  type Trial,
  type WorkloadNamed,
} from '../work.ts';

type Tensors = Record<string, np.Array>;
type Inputs = Record<'ids' | 'targets' | 'cos' | 'sin', np.Array>;

/** More at a time overflow Wasm's 4 GiB, and fewer are slower. */
const CPU_SEQUENCES = 16;

function matmul({ size, repeats }: WorkloadNamed<'matmul'>): Trial {
  const [a, b] = ['a', 'b'].map((name) => np.array(weightsOf(name, size * size), { shape: [size, size] }));
  const product = jit((x: np.Array, y: np.Array) => np.matmul(x, y));
  return {
    async step() {
      const products = await blockUntilReady(range(repeats).map(() => product(a.ref, b.ref)));
      const cells = await products.pop()!.slice(0, [0, CHECKED.cells]).data();
      tree.dispose(products);
      return [...cells];
    },
    close: () => (tree.dispose([a, b]), product.dispose()),
  };
}

function lossOf(
  { layers, heads, headSize, width, vocabulary, normEpsilon }: Shape,
  weights: Tensors,
  inputs: Inputs,
): np.Array {
  const weight = (name: string): np.Array => weights[`model.${name}.weight`].ref;
  const norm = (x: np.Array, name: string): np.Array =>
    x.ref.div(np.sqrt(np.square(x).mean(-1, { keepdims: true }).add(normEpsilon))).mul(weight(name));
  const linear = (x: np.Array, name: string): np.Array => np.dot(x, weight(name).transpose());
  function rotated(x: np.Array): np.Array {
    const [low, high] = np.split(x, 2, -1);
    const { cos, sin } = inputs;
    return np.concatenate(
      [low.ref.mul(cos.ref).sub(high.ref.mul(sin.ref)), high.mul(cos.ref).add(low.mul(sin.ref))],
      -1,
    );
  }
  const [sequences, tokens] = inputs.ids.shape;
  let x = np.take(weight('embed_tokens'), inputs.ids.ref.reshape([-1]), 0);
  for (const layer of range(layers).map((i) => `layers.${i}`)) {
    const seen = norm(x.ref, `${layer}.input_layernorm`);
    const [q, k, v] = ['q', 'k', 'v'].map((part) =>
      linear(seen.ref, `${layer}.self_attn.${part}_proj`).reshape([sequences, tokens, heads, headSize]),
    );
    seen.dispose();
    const attended = nn.dotProductAttention(rotated(q), rotated(k), v, { isCausal: true }).reshape([-1, width]);
    x = x.add(linear(attended, `${layer}.self_attn.o_proj`));
    const normed = norm(x.ref, `${layer}.post_attention_layernorm`);
    x = x.add(
      linear(
        nn.silu(linear(normed.ref, `${layer}.mlp.gate_proj`)).mul(linear(normed, `${layer}.mlp.up_proj`)),
        `${layer}.mlp.down_proj`,
      ),
    );
  }
  const logprobs = nn.logSoftmax(linear(norm(x, 'norm'), 'embed_tokens'));
  const loss = logprobs
    .mul(nn.oneHot(inputs.targets.ref, vocabulary).reshape([-1, vocabulary]))
    .sum()
    .mul(-1 / (sequences * tokens));
  tree.dispose([weights, inputs]);
  return loss;
}

function training(work: WorkloadNamed<'train-tiny'>, atOnce: number): Trial {
  const { learningRate, beta1, beta2 } = OPTIMIZER;
  const config = parseBaseConfig(work.model, 'The benchmark');
  const shape = { ...config.shape, context: work.tokens };
  const each = (make: (name: string, length: number) => Float32Array<ArrayBuffer>): Tensors =>
    Object.fromEntries(
      new WeightLayout(shape).named.map(({ name, shape: sides, length }) => [
        name,
        np.array(make(name, length), { shape: sides }),
      ]),
    );
  const zeros = (): Tensors => each((_, length) => new Float32Array(length));
  const angles = new Float32Array(ropeAngles(shape, config.rope));
  const batches = chunk(tokenRows(work, work.tokens + 1), Math.min(atOnce, work.sequences)).map((rows): Inputs => {
    const [ids, targets] = [0, 1].map((shift) =>
      np.array(new Int32Array(rows.flatMap((row) => row.slice(shift, shift + work.tokens))), {
        shape: [rows.length, work.tokens],
        dtype: np.int32,
      }),
    );
    const [cos, sin] = np.split(np.array(angles, { shape: [work.tokens, 1, shape.headSize] }), 2, -1);
    return { ids, targets, cos, sin };
  });

  const gather = jit((weights: Tensors, given: Inputs, total: np.Array, sums: Tensors) => {
    const [loss, gradients] = valueAndGrad((own: Tensors) => lossOf(shape, own, given).div(batches.length))(weights);
    return {
      total: total.add(loss),
      sums: tree.map((a: np.Array, b: np.Array) => a.add(b), sums, gradients) as Tensors,
    };
  });
  const update = jit(
    (weights: Tensors, first: Tensors, second: Tensors, gradients: Tensors, corrections: np.Array[]) => {
      const next: Tensors[] = [{}, {}, {}];
      for (const [name, gradient] of Object.entries(gradients)) {
        const mean = (next[1][name] = first[name].mul(beta1).add(gradient.ref.mul(1 - beta1)));
        const square = (next[2][name] = second[name].mul(beta2).add(np.square(gradient).mul(1 - beta2)));
        const step = mean.ref.div(corrections[0].ref).div(np.sqrt(square.ref.div(corrections[1].ref)).add(1e-8));
        next[0][name] = weights[name].sub(step.mul(learningRate));
      }
      tree.dispose(corrections);
      return next;
    },
  );
  const nothing = zeros();
  let state = [each(weightsOf), zeros(), zeros()];
  let steps = 0;
  return {
    async step() {
      steps++;
      let total = np.array(0);
      let sums = tree.ref(nothing);
      // Queued work keeps its memory, so each part is waited for.
      for (const batch of batches) {
        ({ total, sums } = await blockUntilReady(gather(tree.ref(state[0]), tree.ref(batch), total, sums)));
      }
      const corrections = [beta1, beta2].map((beta) => np.array(1 - beta ** steps));
      state = await blockUntilReady(update(state[0], state[1], state[2], sums, corrections));
      return [...(await total.data())];
    },
    close: () => (tree.dispose([state, batches, nothing]), gather.dispose(), update.dispose()),
  };
}

export async function jaxPeer(kind: 'gpu' | 'cpu', leastSeconds: number): Promise<Peer> {
  const backend = kind === 'gpu' ? 'webgpu' : 'wasm';
  if (!(await init(backend)).includes(backend)) throw new Error(`it could not start its ${backend} back end`);
  defaultDevice(backend);
  const hasThreads = typeof SharedArrayBuffer === 'function' && typeof Worker === 'function';
  return {
    name: kind === 'gpu' || hasThreads ? 'jax-js' : 'jax-js, one thread',
    async measure(work) {
      if (work.name === 'matmul') return measure(matmul(work), leastSeconds);
      if (work.name === 'train-tiny') {
        return measure(training(work, kind === 'gpu' ? Infinity : CPU_SEQUENCES), leastSeconds);
      }
    },
  };
}
