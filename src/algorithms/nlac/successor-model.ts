/** The successor model's prompt is the policy's own, then the action, and then a cue. */
import type { Decision } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Sampler } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { TrieTable } from '../../models/trie.ts';
import { writtenReply, type Question } from '../../prompting/prompter.ts';
import type { Speaker } from '../../training/rollout/rollouts.ts';
import type { Situation, Trail } from './replay.ts';
import type { Future, Imagination, Prospect, Query } from './roles.ts';
import { fitted, fork, inWaves, sampleEach } from './sampling.ts';

/** How one kind of model writes a description. */
export interface Dialect {
  /** What follows an action's tokens, to ask for its future. */
  cue(action: readonly number[]): number[];
  /** By `wonIn`. */
  endings: number[][];
  stop: number[];
  storyTokens: number;
  encode(story: string): number[];
  decode(tokens: readonly number[]): string;
}

const LEAST_STATE_TOKENS = 8;

export class TokenImagination implements Imagination {
  readonly #questions = new WeakMap<Trail, Question[]>();
  readonly #endings = new TrieTable();
  /** For a successor prompt. */
  readonly #room: number;

  constructor(
    private readonly speaker: Speaker,
    private readonly dialect: Dialect,
    private readonly temperature: number,
  ) {
    const { context } = speaker.learner;
    const description = Math.max(...dialect.endings.map(({ length }) => length)) + dialect.storyTokens;
    this.#room = context - description;
    const needed = description + 2 * dialect.cue([]).length + LEAST_STATE_TOKENS;
    if (context < needed) {
      throw new InputError(
        `NLAC needs a context of ${needed} tokens, and it is ${context}. Train with a larger context.`,
      );
    }
  }

  imagine(queries: readonly Query[], count: number, random: Random, copy?: string): Promise<Prospect[]> {
    return inWaves(this.speaker.learner, queries, (sampler, wave) => this.#imagine(sampler, wave, count, random), copy);
  }

  async act(situations: readonly Situation[], boldness: number, random: Random): Promise<Decision[]> {
    const questions = situations.map((situation) => this.#question(situation));
    const replies = await sampleEach(this.speaker.learner, questions, boldness * this.temperature, random);
    return replies.map((reply, i) => questions[i].decisionOf(reply));
  }

  successorRow(situation: Situation, wonIn: number, story?: string): ReturnType<Imagination['successorRow']> {
    const { endings, stop, storyTokens, encode } = this.dialect;
    const prompt = this.#successorPrompt(situation, situation.trail.decisions[situation.t]);
    const { tokens, targets } = this.#endings.walk(this.#endings.add(endings).root, endings[wonIn], prompt.length);
    const words = story === undefined ? [] : [...encode(story).slice(0, storyTokens - 1), stop[0]];
    const told = writtenReply(words, prompt.length + tokens.length);
    return { tokens: [...prompt, ...tokens, ...words], targets, story: told.targets };
  }

  /** The very prompt that the policy plays from, which holds no critique. */
  policyRow(situation: Situation, { action, thought }: Decision): ReturnType<Imagination['policyRow']> {
    const { prompt, replyFor } = this.#question(situation);
    const { tokens, targets } = replyFor(action, thought);
    return { tokens: [...prompt, ...tokens], targets };
  }

  #question({ trail, t }: Situation): Question {
    if (!this.#questions.has(trail)) {
      const { learner, prompter } = this.speaker;
      const transcript = prompter.begin(learner.context);
      const questions = trail.decisions.map(({ action, thought }, i) => {
        const live = prompter.ask(transcript, { text: trail.seen[i], actions: trail.offered[i] });
        const question = { ...live, prompt: [...live.prompt] };
        transcript.answer(live.replyFor(action, thought));
        return question;
      });
      this.#questions.set(trail, questions);
    }
    return this.#questions.get(trail)![t];
  }

  #successorPrompt(situation: Situation, decision: Decision): readonly number[] {
    const { tokens } = this.policyRow(situation, decision);
    return fitted([...tokens, ...this.dialect.cue(tokens)], this.#room);
  }

  /** Each query keeps its slot, so its state is read once. */
  async #imagine(sampler: Sampler, queries: Query[], count: number, source: Random): Promise<Prospect[]> {
    const { endings, stop, storyTokens: maxTokens, decode } = this.dialect;
    const jobs = queries.map((query, slot) => ({ ...query, slot, random: fork(source), futures: [] as Future[] }));

    const undecided = jobs.filter(({ decision }) => !decision);
    const requests = undecided.map(({ situation, slot, random }) => ({ ...this.#question(situation), slot, random }));
    (await sampler.sample(requests, this.temperature)).forEach((reply, i) => {
      undecided[i].decision = requests[i].decisionOf(reply);
    });

    const prompts = jobs.map(({ situation, decision }) => this.#successorPrompt(situation, decision!));
    for (let k = 0; k < count; k++) {
      const ends = await sampler.sample(
        jobs.map(({ slot, random }) => ({ slot, random, prompt: prompts[slot], reply: { choices: endings } })),
        1,
      );
      ends.forEach(({ choice }, slot) => jobs[slot].futures.push({ wonIn: choice!, story: '' }));
      const telling = jobs.filter(({ stories }) => k < stories);
      const stories = await sampler.sample(
        telling.map(({ slot, random }) => ({
          slot,
          random,
          prompt: [...prompts[slot], ...ends[slot].tokens],
          reply: { stop, maxTokens },
        })),
        1,
      );
      stories.forEach(({ tokens }, i) => {
        telling[i].futures[k].story = decode(tokens.filter((token) => !stop.includes(token))).trim();
      });
    }
    return jobs.map(({ situation, decision, futures }) => ({ situation, decision: decision!, futures }));
  }
}
