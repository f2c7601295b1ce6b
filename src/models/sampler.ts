import { flattenLists, range } from '../core/arrays.ts';
import { notFinite, RunError } from '../core/errors.ts';
import type { Reply, Sampler, SampleRequest } from '../core/learner.ts';
import { Arena, MAX_TENSOR_BYTES, slice, type Device } from '../kernels/device.ts';
import type { Tensor } from '../kernels/signatures.ts';
import { linear } from './operations.ts';
import { widthsOf, type Model, type Network, type Shape } from './model.ts';
import { commonPrefix, dividePasses, pack, type Member, type PassLimits } from './passes.ts';
import { infer } from './transformer.ts';
import { TrieTable } from './trie.ts';

/** New prompt tokens per pass, which bounds the activations. */
export const PREFILL_TOKENS = 4096;
/** Free text is read back this often, to drop the sequences that have stopped. */
const FREE_BURST = 8;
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

/** A request that is being decoded. */
interface Job {
  request: SampleRequest;
  root: number;
  /** The most tokens to draw in all. */
  limit: number;
  drawn: number[];
  logprobs: number[];
}

function stopIndex({ request: { reply }, drawn }: Job): number {
  return 'stop' in reply ? drawn.findIndex((token) => reply.stop.includes(token)) : -1;
}

function burstLength({ request, limit, drawn }: Job): number {
  return 'stop' in request.reply ? Math.min(FREE_BURST, limit - drawn.length) : limit;
}

function replyOf(job: Job, tries: TrieTable): Reply {
  const start = job.request.prompt.length;
  const tokens = job.drawn.slice(0, stopIndex(job) + 1 || undefined);
  const reply: Reply =
    job.root === TrieTable.FREE
      ? { tokens, targets: tokens.map((_, i) => ({ position: start + i })) }
      : tries.walk(job.root, tokens, start);
  for (const target of reply.targets) target.logprob = job.logprobs[target.position - start];
  return reply;
}

/** Decodes many sequences together. Drawn tokens feed the next pass on the device, so a reply costs one read-back. */
export class BatchSampler implements Sampler {
  readonly #memory: Arena;
  readonly #caches: Tensor[];
  /** The tokens whose keys and values each slot holds. */
  readonly #held: number[][];

  constructor(
    private readonly device: Device,
    private readonly model: Model,
    slots: number,
    private readonly limits: PassLimits,
  ) {
    this.#memory = new Arena(device);
    this.#caches = model.layers.map(() => this.#memory.empty(slots * cacheElements(model.shape)));
    this.#held = range(slots).map(() => []);
  }

  async sample(requests: readonly SampleRequest[], temperature: number): Promise<Reply[]> {
    const tries = new TrieTable();
    const jobs = requests.map((request) => this.#plan(request, tries));
    const unfinished = (job: Job): boolean => job.drawn.length < job.limit && stopIndex(job) < 0;
    for (let active = jobs.filter(unfinished); active.length; active = active.filter(unfinished)) {
      // Longest first, so that the sequences still drawing are always the first rows.
      const passes = dividePasses(
        active.toSorted((a, b) => burstLength(b) - burstLength(a)),
        this.limits,
        (job) => this.#uncached(job).length,
        (previous, job) => this.#sharedBy(previous, job),
      );
      for (const members of passes) await this.#burst(members, tries, Math.max(temperature, GREEDY_TEMPERATURE));
    }
    return jobs.map((job) => replyOf(job, tries));
  }

  close(): void {
    this.#memory.release();
  }

  #plan(request: SampleRequest, tries: TrieTable): Job {
    const { reply, prompt, slot } = request;
    const { root, draws } =
      'choices' in reply ? tries.add(reply.choices) : { root: TrieTable.FREE, draws: reply.maxTokens };
    const { context } = this.model.shape;
    if (prompt.length === 0 || prompt.length + draws > context) {
      throw new RunError(`A prompt of ${prompt.length} tokens and its reply do not fit a context of ${context}.`);
    }
    // The prompt's last token always goes through the model, for its logits.
    const held = this.#held[slot];
    let shared = 0;
    while (shared < prompt.length - 1 && held[shared] === prompt[shared]) shared++;
    held.length = shared;
    return { request, root, limit: draws, drawn: [], logprobs: [] };
  }

  #uncached({ request: { prompt, slot }, drawn }: Job): number[] {
    const held = this.#held[slot].length;
    return [...prompt.slice(held), ...drawn.slice(Math.max(0, held - prompt.length))];
  }

  /** Of the tokens that neither has cached yet. */
  #sharedBy(previous: Job, job: Job): number {
    const [cachedBefore, cached] = [previous, job].map(({ request }) => this.#held[request.slot].length);
    const [before, tokens] = [previous, job].map(({ request, drawn }) => [...request.prompt, ...drawn]);
    return cachedBefore === cached ? Math.max(0, commonPrefix(before, tokens) - cached) : 0;
  }

  async #burst(members: readonly Member<Job>[], tries: TrieTable, temperature: number): Promise<void> {
    const jobs = members.map(({ item }) => item);
    const lengths = jobs.map(burstLength);
    const results = await Arena.scoped(this.device, (arena) =>
      this.device.readBytes(...this.#drawTokens(arena, members, lengths, tries, temperature)),
    );

    for (let depth = 0; depth < lengths[0]; depth++) {
      const logprobs = new Float32Array(results[2 * depth + 1]);
      new Int32Array(results[2 * depth]).forEach((token, i) => {
        if (!Number.isFinite(logprobs[i])) throw notFinite("The model's output");
        jobs[i].drawn.push(token);
        jobs[i].logprobs.push(logprobs[i]);
        if (depth + 1 < lengths[i]) this.#held[jobs[i].request.slot].push(token);
      });
    }
  }

  /** Returns the tokens and the log-probabilities of each depth in turn. */
  #drawTokens(
    arena: Arena,
    members: readonly Member<Job>[],
    lengths: readonly number[],
    tries: TrieTable,
    temperature: number,
  ): Tensor[] {
    const { device, model } = this;
    const { context, vocabulary } = model.shape;
    const jobs = members.map(({ item }) => item);
    const edges = flattenLists(tries.tokens);
    const walk = {
      starts: arena.ints(edges.starts),
      allowed: arena.ints(edges.items),
      children: arena.ints(flattenLists(tries.children).items),
      nodes: arena.ints(jobs.map(({ root }) => root)),
    };
    const fresh = jobs.map((job) => this.#uncached(job));
    const heldBefore = jobs.map(({ request }) => this.#held[request.slot].length);
    jobs.forEach(({ request }, i) => this.#held[request.slot].push(...fresh[i]));

    const results: Tensor[] = [];
    let ids = arena.ints(flattenLists(members.map(({ shared }, i) => fresh[i].slice(shared))).items);
    for (let depth = 0; depth < lengths[0]; depth++) {
      const drawing = jobs.filter((_, i) => depth < lengths[i]);
      const rows = drawing.length;
      const segments = drawing.map(({ request }, i) => {
        const length = depth === 0 ? fresh[i].length : 1;
        const tokens = heldBefore[i] + fresh[i].length + depth - length;
        const shared = depth === 0 ? members[i].shared : 0;
        return { length, shared, wanted: [length - 1], cached: { firstRow: request.slot * context, tokens } };
      });
      const tokens = arena.empty(rows);
      const draws = arena.floats(drawing.map(({ request }) => request.random.uniform()));
      Arena.scoped(device, (scratch) => {
        const input = depth === 0 ? ids : slice(ids, 0, rows);
        const hidden = infer(scratch, model, input, pack(scratch, segments), this.#caches);
        const logits = linear(scratch, hidden, model.head).out;
        device.run('sampleToken', { ...walk, logits, tokens, draws, rows, vocabulary, temperature });
      });
      results.push(tokens, draws);
      ids = tokens;
    }
    return results;
  }
}
