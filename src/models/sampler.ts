import { chunk, flattenLists, sum } from '../core/arrays.ts';
import { notFinite } from '../core/errors.ts';
import type { Reply, Sampler, SampleRequest } from '../core/learner.ts';
import { Arena, MAX_TENSOR_BYTES, slice, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { Decoding } from './decoding.ts';
import { headFor, logitRows } from './head.ts';
import { widthsOf, type Model, type Network, type Shape } from './model.ts';
import { pack, passRows, type Segment } from './passes.ts';
import { PrefixTree } from './prefix-tree.ts';
import { nextLogits } from './transformer.ts';
import { trieTable } from './trie.ts';

/** New prompt tokens per pass, which bounds the activations. */
export const PREFILL_TOKENS = 4096;
/** Stands for temperature 0. The kernels divide by it, and at this one only a tie is left to chance. */
const GREEDY_TEMPERATURE = 1e-5;

/** Of one slot in one layer. */
export const cacheElements = (shape: Shape): number => shape.context * 2 * widthsOf(shape).kvWidth;

/** Each layer's cache is one tensor, and so are the logits of all slots. */
export function maxSlots({ shape, cacheBytes }: Pick<Network, 'shape' | 'cacheBytes'>): number {
  const perLayer = Math.min(cacheBytes / shape.layers, MAX_TENSOR_BYTES);
  const slots = Math.min(perLayer / cacheElements(shape), MAX_TENSOR_BYTES / shape.vocabulary) / 4;
  return Math.max(1, Math.floor(slots));
}

/** Replies that draw together, and what their first pass computes. */
class Burst {
  readonly replies: Decoding[] = [];
  readonly segments: Segment[] = [];
  /** The token of each row. */
  readonly ids: number[] = [];
  /** For each reply, the row of its last token. */
  readonly asked: number[] = [];
  /** From a row of the cache to the row of the pass that fills it. */
  readonly filled = new Map<number, number>();
}

/**
 * Decodes many sequences together. Where a read-back is slow, drawn tokens feed the next pass on the device, so that a
 * reply costs one. Elsewhere each token is looked at, and only what is new and still undecided goes through the model.
 */
export class BatchSampler implements Sampler {
  readonly #memory: Arena;
  readonly #caches: Tensor[];
  readonly #tree: PrefixTree;
  readonly #passRows: number;
  readonly #passReplies: number;

  constructor(
    private readonly device: Device,
    private readonly model: Model,
    slots: number,
  ) {
    const { shape } = model;
    this.#memory = new Arena(device);
    this.#caches = model.layers.map(() => this.#memory.empty(slots * cacheElements(shape)));
    this.#tree = new PrefixTree(slots * shape.context);
    this.#passRows = passRows(shape, PREFILL_TOKENS);
    this.#passReplies = Math.max(slots, logitRows(shape.vocabulary));
  }

  /** A large model would read all its weights once for each call. */
  get overlaps(): boolean {
    return this.device.worksInBackground && this.model.flatWeights !== undefined;
  }

  async sample(requests: readonly SampleRequest[], temperature: number): Promise<Reply[]> {
    const replies = requests.map((request) => new Decoding(request, this.model.shape.context));
    const unfinished = ({ isDone }: Decoding): boolean => !isDone;
    for (const batch of chunk(replies.filter(unfinished), this.#tree.capacity, ({ longest }) => longest)) {
      this.#makeRoom(batch);
      for (let active = batch; active.length; active = active.filter(unfinished)) {
        await this.#advance(active, Math.max(temperature, GREEDY_TEMPERATURE));
      }
    }
    return replies.map((decoding) => decoding.reply());
  }

  close(): void {
    this.#memory.release();
  }

  #makeRoom(batch: readonly Decoding[]): void {
    const tree = this.#tree;
    const held = ({ slot, tokens }: Decoding): number => tree.follow(slot, tokens, tokens.length - 1).length;
    const missing = sum(batch.map((reply) => reply.longest - held(reply)));
    if (tree.rowsInUse + missing > tree.capacity) tree.keepOnly(new Set(batch.map(({ slot }) => slot)));
  }

  #drawsAtOnce(reply: Decoding): number {
    return this.device.readsAtOnce ? 1 : reply.burstLength;
  }

  /** Each reply draws at least one token. */
  async #advance(active: readonly Decoding[], temperature: number): Promise<void> {
    let burst = new Burst();
    // Longest first, so that the sequences still drawing are always the first rows.
    for (const reply of active.toSorted((a, b) => this.#drawsAtOnce(b) - this.#drawsAtOnce(a))) {
      const { slot, tokens } = reply;
      const path = this.#tree.follow(slot, tokens, tokens.length - 1);
      const isFull = burst.ids.length + tokens.length - path.length > this.#passRows;
      if (burst.replies.length === this.#passReplies || (isFull && burst.replies.length > 0)) {
        await this.#draw(burst, temperature);
        burst = new Burst();
      }
      this.#join(burst, reply, path);
    }
    await this.#draw(burst, temperature);
  }

  #join({ replies, segments, ids, asked, filled }: Burst, reply: Decoding, path: number[]): void {
    const tree = this.#tree;
    const { tokens } = reply;
    // The cache holds no logits, so the last token is shared only with a reply of the same pass.
    const twin = path.length === tokens.length - 1 ? tree.rowAfter(path, tokens[path.length]) : undefined;
    if (twin !== undefined && filled.has(twin)) tree.hold(path, twin);
    const fresh = tokens.length - path.length;
    while (path.length < tokens.length) {
      const token = tokens[path.length];
      filled.set(tree.append(path, token), ids.push(token) - 1);
    }
    replies.push(reply);
    segments.push({ keyRows: path, fresh });
    asked.push(filled.get(path[path.length - 1])!);
  }

  async #draw(burst: Burst, temperature: number): Promise<void> {
    const lengths = burst.replies.map((reply) => this.#drawsAtOnce(reply));
    const bytes = await Arena.scoped(this.device, (arena) =>
      this.device.readBytes(...this.#drawTokens(arena, burst, lengths, temperature)),
    );
    const tokens = bytes.slice(0, lengths[0]).map((buffer) => new Int32Array(buffer));
    const logprobs = bytes.slice(lengths[0]).map((buffer) => new Float32Array(buffer));

    burst.replies.forEach((reply, i) => {
      for (let depth = 0; depth < lengths[i] && !reply.isDone; depth++) {
        if (!Number.isFinite(logprobs[depth][i])) throw notFinite("The model's output");
        reply.accept(tokens[depth][i], logprobs[depth][i]);
      }
      reply.takeForced();
      if (lengths[i] === 1) return;
      const fedBack = tokens.slice(0, lengths[i] - 1).map((drawn) => drawn[i]);
      this.#tree.name(this.#tree.pathOf(reply.slot), fedBack);
    });
  }

  /** Returns the tokens of each depth, and then the log-probabilities of each. */
  #drawTokens(arena: Arena, burst: Burst, lengths: readonly number[], temperature: number): Tensor[] {
    const { device, model } = this;
    const starts = burst.replies.map(({ node }) => node);
    const table = trieTable(starts, lengths[0]);
    const { head, columns } = headFor(arena, model, starts.every(Boolean) ? table.allowed : undefined);
    const lists = flattenLists(columns ?? table.allowed);
    const walk = {
      starts: arena.ints(lists.starts),
      allowed: arena.ints(lists.items),
      edges: arena.ints(table.edges),
      nodes: arena.ints(table.nodes),
      vocabulary: head.outputs,
      temperature,
    };

    const drawn: Tensor[] = [];
    const logprobs: Tensor[] = [];
    for (let depth = 0; depth < lengths[0]; depth++) {
      const drawing = burst.replies.filter((_, i) => depth < lengths[i]);
      const rows = drawing.length;
      const tokens = arena.empty(rows);
      const draws = arena.floats(drawing.map((reply) => reply.uniformAt(depth)));
      Arena.scoped(device, (scratch) => {
        const ids = depth === 0 ? burst.ids : slice(drawn[depth - 1], 0, rows);
        const { segments, asked } = depth === 0 ? burst : this.#oneMoreRow(drawing);
        const packing = pack(scratch, segments, asked);
        const logits = nextLogits(scratch, model, ids, packing, this.#caches, head);
        device.run('sampleToken', { ...walk, logits, sources: scratch.ints(packing.outputs), tokens, draws, rows });
      });
      drawn.push(tokens);
      logprobs.push(draws);
    }
    return [...drawn, ...logprobs];
  }

  /** For tokens that only the device knows. */
  #oneMoreRow(replies: readonly Decoding[]): Pick<Burst, 'segments' | 'asked'> {
    const paths = replies.map(({ slot }) => this.#tree.pathOf(slot));
    for (const path of paths) this.#tree.append(path);
    return { segments: paths.map((keyRows) => ({ keyRows, fresh: 1 })), asked: paths.map((_, row) => row) };
  }
}
