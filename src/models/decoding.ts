import { RunError } from '../core/errors.ts';
import type { Reply, SampleRequest, Target } from '../core/learner.ts';
import { trieOf, type TrieNode } from './trie.ts';

/** A GPU reads free text back this often, to drop the sequences that have stopped. */
export const FREE_BURST = 8;

/** One reply, while it is being drawn. */
export class Decoding {
  readonly slot: number;
  /** The prompt, and the reply so far. */
  readonly tokens: number[];
  /** The most tokens that can go through the model. */
  readonly longest: number;
  /** Where it stands among its choices. Free text has none. */
  node?: TrieNode;
  isDone = false;

  readonly #targets: Target[] = [];
  /** One for each token of the reply, whether it is drawn or forced. */
  readonly #uniforms: number[] = [];

  constructor(
    private readonly request: SampleRequest,
    context: number,
  ) {
    const { slot, prompt, reply } = request;
    this.slot = slot;
    this.tokens = prompt.slice();
    this.node = 'choices' in reply ? trieOf(reply.choices) : undefined;
    const draws = 'choices' in reply ? this.node!.draws : reply.maxTokens;
    this.longest = prompt.length + draws;
    if (prompt.length === 0 || this.longest > context) {
      throw new RunError(`A prompt of ${prompt.length} tokens and its reply do not fit a context of ${context}.`);
    }
    this.isDone = draws === 0;
    this.#addUniforms(this.burstLength);
    this.takeForced();
  }

  /** How many tokens a device may draw before they are looked at. */
  get burstLength(): number {
    return this.node?.draws ?? Math.min(FREE_BURST, this.longest - this.tokens.length);
  }

  /** For the token that lies `ahead` of the next one. */
  uniformAt(ahead: number): number {
    const written = this.tokens.length - this.request.prompt.length;
    if (written === this.#uniforms.length) this.#addUniforms(this.burstLength);
    return this.#uniforms[written + ahead];
  }

  accept(token: number, logprob: number): void {
    const { node, request } = this;
    const position = this.tokens.push(token) - 1;
    if (node) {
      if (node.tokens.length > 1) this.#targets.push({ position, allowed: node.tokens, logprob });
      this.node = node.children[node.tokens.indexOf(token)];
      this.isDone = this.node.draws === 0;
    } else if ('stop' in request.reply) {
      this.#targets.push({ position, logprob });
      this.isDone = request.reply.stop.includes(token) || this.tokens.length === this.longest;
    }
  }

  /** Moves on to the next fork, or to the end. */
  takeForced(): void {
    while (this.node?.tokens.length === 1) {
      this.tokens.push(this.node.tokens[0]);
      this.node = this.node.children[0];
    }
  }

  reply(): Reply {
    const tokens = this.tokens.slice(this.request.prompt.length);
    return this.node
      ? { choice: this.node.choice, tokens, targets: this.#targets }
      : { tokens, targets: this.#targets };
  }

  /** A whole burst's at a time, so that a seed gives the same episode however a device divides the work. */
  #addUniforms(count: number): void {
    for (let i = 0; i < count; i++) this.#uniforms.push(this.request.random.uniform());
  }
}
