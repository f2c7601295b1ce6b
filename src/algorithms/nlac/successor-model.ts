/** The successor model's prompt is the policy's own, then the action, and then a cue. */
import type { Decision } from '../../core/episode.ts';
import { InputError } from '../../core/errors.ts';
import type { Sampler } from '../../core/learner.ts';
import type { Random } from '../../core/random.ts';
import { chosenReply } from '../../models/trie.ts';
import { writtenReply, type Actor, type Question } from '../../prompting/prompter.ts';
import type { ReplayEpisode, Situation } from './replay.ts';
import type { Future, Prospect, Query, SuccessorModel } from './roles.ts';
import { fitted, fork, inWaves, sampleEach } from './sampling.ts';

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

  imagine(queries: readonly Query[], count: number, random: Random, copy?: string): Promise<Prospect[]> {
    return inWaves(this.actor.learner, queries, (sampler, wave) => this.#imagine(sampler, wave, count, random), copy);
  }

  async act(situations: readonly Situation[], boldness: number, random: Random): Promise<Decision[]> {
    const questions = situations.map((situation) => this.#question(situation));
    const replies = await sampleEach(this.actor.learner, questions, boldness * this.temperature, random);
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

  /** Each query keeps its slot, so its state is read once. */
  async #imagine(sampler: Sampler, queries: Query[], count: number, source: Random): Promise<Prospect[]> {
    const { endings, stop, storyTokens: maxTokens, decode } = this.format;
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
