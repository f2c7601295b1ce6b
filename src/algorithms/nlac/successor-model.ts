/** The successor model's prompt is the policy's own, then the action, and then a cue. */
import { chunk, range } from '../../core/arrays.ts';
import type { Decision } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Sampler } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { chosenReply } from '../../models/trie.ts';
import { writtenReply, type Actor, type Question } from '../../prompting/prompter.ts';
import type { ReplayEpisode, Situation } from './replay.ts';
import type { Future, Prospect, Query, SuccessorModel } from './roles.ts';
import { fitted, fork, inWaves, sampleEach } from '../../prompting/sampling.ts';

/** How one kind of model writes a description. */
export interface FutureFormat {
  /** What follows an action's tokens, to ask for its future. */
  cue(action: readonly number[]): number[];
  /** By `wonIn`. */
  endings: number[][];
  stop: number[];
  storyTokens: number;
  encode(story: string): number[];
  decode(tokens: readonly number[]): string;
  inSentences(story: string): string;
}

const LEAST_STATE_TOKENS = 8;

export class TokenSuccessorModel implements SuccessorModel {
  readonly #questions = new WeakMap<ReplayEpisode, Question[]>();
  /** For a successor prompt. */
  readonly #room: number;

  constructor(
    private readonly actor: Actor,
    private readonly format: FutureFormat,
    private readonly temperature: number,
  ) {
    const { context } = actor.learner;
    const description = Math.max(...format.endings.map(({ length }) => length)) + format.storyTokens;
    this.#room = context - description;
    const needed = description + 2 * format.cue([]).length + LEAST_STATE_TOKENS;
    if (context < needed) {
      throw new InputError(
        `NLAC needs a context of ${needed} tokens, and it is ${context}. Train with a larger context.`,
      );
    }
  }

  imagine(queries: readonly Query[], count: number, random: Random, copy: string): Promise<Prospect[]> {
    return inWaves(this.actor.learner, queries, (sampler, wave) => this.#imagine(sampler, wave, count, random), copy);
  }

  async act(situations: readonly Situation[], boldness: number, random: Random, copy?: string): Promise<Decision[]> {
    const questions = situations.map((situation) => this.#question(situation));
    const replies = await sampleEach(this.actor.learner, questions, boldness * this.temperature, random, copy);
    return replies.map((reply, i) => questions[i].decisionOf(reply));
  }

  successorRow(situation: Situation, wonIn: number, story?: string): ReturnType<SuccessorModel['successorRow']> {
    const { endings, stop, storyTokens, encode } = this.format;
    const prompt = this.#successorPrompt(situation, situation.episode.decisions[situation.t]);
    const { tokens, targets } = chosenReply(endings, wonIn, prompt.length);
    const words = story === undefined ? [] : [...encode(story).slice(0, storyTokens - 1), stop[0]];
    const told = writtenReply(words, prompt.length + tokens.length);
    return { tokens: [...prompt, ...tokens, ...words], targets, story: told.targets };
  }

  /** The very prompt that the policy plays from, which holds no critique. */
  policyRow(situation: Situation, { action, thought }: Decision): ReturnType<SuccessorModel['policyRow']> {
    const { prompt, replyFor } = this.#question(situation);
    const { tokens, targets } = replyFor(action, thought);
    return { tokens: [...prompt, ...tokens], targets };
  }

  #question({ episode, t }: Situation): Question {
    if (!this.#questions.has(episode)) {
      const { learner, prompter } = this.actor;
      const transcript = prompter.begin(learner.context);
      const questions = episode.decisions.map(({ action, thought }, i) => {
        const live = prompter.ask(transcript, { text: episode.seen[i], actions: episode.offered[i] });
        const question = { ...live, prompt: [...live.prompt] };
        transcript.answer(live.replyFor(action, thought));
        return question;
      });
      this.#questions.set(episode, questions);
    }
    return this.#questions.get(episode)![t];
  }

  #successorPrompt(situation: Situation, decision: Decision): readonly number[] {
    const { tokens } = this.policyRow(situation, decision);
    return fitted([...tokens, ...this.format.cue(tokens)], this.#room);
  }

  /** A query's futures share their prompt, which the sampler reads once. */
  async #imagine(sampler: Sampler, queries: Query[], count: number, random: Random): Promise<Prospect[]> {
    const { endings, stop, storyTokens: maxTokens, decode, inSentences } = this.format;
    const draws = queries.flatMap(({ situation, decision, stories }, i) => {
      const prompt = this.#successorPrompt(situation, decision);
      return range(count).map((k) => ({ slot: i * count + k, prompt, random: fork(random), isTold: k < stories }));
    });
    const reply = { choices: endings };
    const ends = await sampler.sample(
      draws.map((draw) => ({ ...draw, reply })),
      1,
    );
    const futures = ends.map(({ choice }): Future => ({ wonIn: choice!, story: '', told: '' }));
    const telling = draws
      .filter(({ isTold }) => isTold)
      .map((draw) => ({ ...draw, prompt: [...draw.prompt, ...ends[draw.slot].tokens], reply: { stop, maxTokens } }));
    (await sampler.sample(telling, 1)).forEach(({ tokens }, i) => {
      const story = decode(tokens.filter((token) => !stop.includes(token))).trim();
      Object.assign(futures[telling[i].slot], { story, told: inSentences(story) });
    });
    return chunk(futures, count).map((own, i) => ({ ...queries[i], futures: own }));
  }
}
